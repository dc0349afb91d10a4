"""What every kind of field can do. Code outside `spec` calls these, and never asks for the kind."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, cast

import pydantic

from taskbook.errors import printable
from taskbook.methods.arrays import Floats
from taskbook.spec.cells import CellReader, CellValues
from taskbook.spec.columns import ModelColumn
from taskbook.spec.declaration import OPTIONAL, Declaration
from taskbook.spec.levels import MAX_LEVELS, Source
from taskbook.spec.logic import FormItem, Trigger
from taskbook.spec.text import Expression, Line, Lines, Name, Paragraph, Paragraphs

SHOWN_IN_TABLE = 60

SqlType = Literal["text", "number", "boolean"]


class BadValue(ValueError):
    """A value that its field refuses. `code` is stable, so a terminal can word it itself."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Condition(Declaration):
    """Holds when the earlier field `key` has one of `levels`."""

    key: Name
    levels: list[bool | Name] = pydantic.Field(min_length=1, max_length=MAX_LEVELS)


@dataclass(frozen=True)
class Control:
    """How a page of the server asks for a value. A terminal's control is in its JS module."""

    widget: Literal["line", "paragraph", "select", "ticks", "hidden"] = "line"
    placeholder: str = ""  # For ticks, the text that stands for none of them.
    input_mode: str = ""
    takes_a_number: bool = False  # The page then asks about an unclear one before it is sent.


class Field(FormItem, ABC):
    """One thing that a book asks about a case. A kind must define only `type` and `check`.

    As with `titles`, the plural of a text's name holds its translations.
    """

    type: str
    help: Paragraph = ""
    helps: Paragraphs = {}
    required: bool = False
    section: Line = ""
    sections: Lines = {}
    carry_over: bool = False
    shown_if: Condition | None = None

    # Logic, as `spec/logic.py` describes it.
    constraint: Annotated[Expression, OPTIONAL] = ""  # In it, "." is the field's own value.
    constraint_message: Annotated[Paragraph, OPTIONAL] = ""
    constraint_messages: Paragraphs = {}
    required_if: Annotated[Expression, OPTIONAL] = ""
    required_message: Annotated[Paragraph, OPTIONAL] = ""
    required_messages: Paragraphs = {}
    calculation: Annotated[Expression, OPTIONAL] = ""  # Its value, which nobody then enters.
    default: Annotated[Expression, OPTIONAL] = ""  # Worked out once, for a new record or row.
    triggers: Annotated[list[Trigger], OPTIONAL] = []
    # What the device fills in by itself.
    automatic: Annotated[
        Literal["", "start", "end", "today", "device", "user", "place"], OPTIONAL
    ] = ""
    read_only: Annotated[bool, OPTIONAL] = False
    hidden: Annotated[bool, OPTIONAL] = False  # It has a value, but the form does not show it.
    appearance: Annotated[Line, OPTIONAL] = ""  # As an XLSForm has it.
    picture: Annotated[Line, OPTIONAL] = ""  # The attachment that is shown with it.
    fact_for: Annotated[Line, OPTIONAL] = ""  # The target of which its value is a fact.
    made_from: Annotated[Line, OPTIONAL] = ""  # The retired field whose values it took over.

    # The type of its column in the book's SQL view, by which the table also sorts and filters.
    sql_type: ClassVar[SqlType] = "text"
    # True if a stored value is the digest of a file that is kept beside the record.
    names_a_file: ClassVar[bool] = False
    # False if the table of records is better off without a column for it.
    fits_the_table: ClassVar[bool] = True
    holds_a_value: ClassVar[bool] = True
    # True if a value is a list of levels, so that a filter or a rule asks whether it has one.
    holds_several: ClassVar[bool] = False
    # True if a filter's value is the start of the stored ones that it means, as a month is of days.
    is_filtered_by_start: ClassVar[bool] = False
    # True if a value is a latitude and a longitude.
    is_a_place: ClassVar[bool] = False
    # True if a stored value is the name of one of the record's files.
    is_a_download: ClassVar[bool] = False

    @property
    def why_no_input(self) -> str | None:
        """Why a model cannot read it, as the end of a sentence, or None if it can."""
        return "a model cannot read this kind of value"

    @property
    def inner_fields(self) -> "Sequence[Field]":
        """The fields of each row, if its value is a list of rows."""
        return ()

    @property
    def is_answered(self) -> bool:
        """Whether a person gives its value, rather than the form or the device."""
        return not (self.calculation or self.automatic or self.hidden)

    # Checking

    def applies(self, values: Mapping[str, Any]) -> bool:
        """Return True if the field is asked about a case with these values."""
        return self.shown_if is None or values.get(self.shown_if.key) in self.shown_if.levels

    @abstractmethod
    def check(self, value: object) -> Any:
        """Return the value as it is stored, or raise `BadValue`."""

    def check_leniently(self, value: object) -> Any:
        """Like `check`, but take any value of its kind, whatever its limits and levels."""
        return self.check(value)

    def is_same(self, first: Any, second: Any) -> bool:
        """Return True if two values, or gaps, say the same."""
        return bool(first == second)

    def split_file(self, value: Any) -> tuple[Any, bytes | None]:
        """Return what the record keeps of a checked value, and the file that came inside it."""
        return value, None

    @property
    def options(self) -> dict[Any, str]:
        """Each possible value with its title. Empty unless the values can be listed."""
        return {}

    @property
    def level_titles(self) -> dict[Any, str]:
        """Like `options`, but also for a kind whose value is a list of levels."""
        return self.options

    @cached_property
    def distinct_titles(self) -> dict[Any, str]:
        """Like `options`, but a title that several levels share is followed by the level's key."""
        uses = Counter(self.options.values())
        return {
            level: f"{title} ({level})" if uses[title] > 1 else title
            for level, title in self.options.items()
        }

    # Forms

    @property
    def label(self) -> str:
        """The text above its control."""
        return self.name

    @property
    def control(self) -> Control:
        return Control()

    def parse(self, text: str) -> Any:
        """Return what typed text stands for, still to be checked."""
        return text

    def as_typed(self, value: Any) -> str:
        """Return the text that `parse` reads as this value."""
        return self.show(value)

    def parse_filter(self, text: str) -> Any:
        """Return the value of `sql_type` that the table's filter compares the column with."""
        return text

    @cached_property
    def ranks(self) -> dict[Any, int]:
        """The place of each of its `options` when the table is sorted by it."""
        in_order = self.options if self.is_ordered else sorted(self.options, key=self._sorts_as)
        return {level: rank for rank, level in enumerate(in_order)}

    def _sorts_as(self, level: Any) -> str:
        return self.options[level].casefold()

    @property
    def is_ordered(self) -> bool:
        """True if its `options` run from the least to the greatest."""
        return False

    # ODK

    def to_xml(self, value: Any) -> str:
        """Return a stored value as a submission has it, and as expressions see it."""
        return self.as_typed(value)

    def from_xml(self, text: str) -> Any:
        """Return what such text stands for, still to be checked. The text is not empty."""
        return self.parse(text)

    # Display

    @property
    def translations(self) -> list[dict[str, str]]:
        return [
            *super().translations,
            self.helps,
            self.sections,
            self.constraint_messages,
            self.required_messages,
        ]

    @property
    def long_list(self) -> Source | None:
        """The list that alone has its values' titles, as it is too long to be declared."""
        return None

    def with_titles(self, titles: Mapping[str, str], value: Any) -> Self:
        """Return a field that shows this value by the titles from its `long_list`."""
        return self

    def show(self, value: Any) -> str:
        """Return a stored value in words."""
        return str(value)

    def show_in_table(self, value: Any) -> str:
        """Like `show`, but short."""
        return printable(self.show(value), SHOWN_IN_TABLE)

    def describe(self) -> str:
        """Say in a few words what values it takes."""
        return self.type

    # Spreadsheets

    def to_cell(self, value: Any) -> str | float | bool:
        """Return a stored value as an export writes it, and as `read_cells` reads it back."""
        return self.as_typed(value)

    def read_cells(self, cells: CellReader) -> CellValues:
        """Return what each different cell of a column stands for, still to be checked."""
        return cells.parsed(self.parse)

    def takes_unchanged(self, values: Sequence[Any]) -> bool:
        """Return True if `check` would pass all these values of `read_cells` as they are."""
        return False

    def widened(self, values: Sequence[Any]) -> Self:
        """Return a field like this one whose limits or levels also take these values."""
        return self

    # Versions

    def including(self, older: Self) -> Self:
        """Return a field that can also show the values stored under an older version of it."""
        return self

    def forbidden_change(self, older: Self) -> str | None:
        """Say why it cannot follow `older`, if that would change what stored values mean."""
        return None

    def describe_change(self, older: Self) -> str | None:
        """Finish a sentence that starts with its name: what the change means for old records."""
        return None

    def changed(self, **changes: Any) -> Self:
        """Return a checked copy with some attributes replaced."""
        return self.model_validate(self.model_dump() | changes)

    def constructed(self, **changes: Any) -> Self:
        """Like `changed`, but unchecked: all versions together may break the limits of one."""
        attributes = {name: getattr(self, name) for name in type(self).model_fields}
        return cast(Self, self.model_construct(**attributes | changes))


class EncodableField(Field):
    """A field that a model can read, so that a book may make it a parameter."""

    required: bool = True

    @property
    def why_no_input(self) -> str | None:
        return None

    @property
    @abstractmethod
    def columns(self) -> list[ModelColumn]:
        """The model columns that stand for its value."""

    @abstractmethod
    def to_columns(self, values: Sequence[Any]) -> Floats:
        """Return the codes of stored values, as (values, columns). None gives NaNs."""

    def check_asked(self, value: object) -> Any:
        """Like `check`, for a case to answer, which may lie outside what entry allows."""
        return self.check(value)

    def check_leniently(self, value: object) -> Any:
        return self.check_asked(value)

    def unread(self, value: Any) -> list[str]:
        """Return the parts of an asked value that `to_columns` passes over."""
        return []


KINDS: list[type[Field]] = []
KindOfField = TypeVar("KindOfField", bound=type[Field])


def kind(field_class: KindOfField) -> KindOfField:
    """Let books declare fields of this class, by the name in its `type`."""
    KINDS.append(field_class)
    return field_class
