"""Which records a table, report or map is of. The names and values are those in its address."""

from datetime import date
from enum import StrEnum
from itertools import zip_longest
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, Field

from taskbook.spec.policy import Day
from taskbook.spec.text import Line

# A column is named by this and a field's key, or is one of `OwnColumn`.
OF_A_FIELD = "value:"
MOST_FILTERS = 20
MOST_COLUMNS = 300

OptionalDay = Annotated[Day | None, BeforeValidator(lambda typed: typed or None)]
IdOrAny = Annotated[int, Field(ge=0, lt=2**63)]  # 0 stands for any.
ColumnName = Annotated[str, Field(max_length=300)]
Standing = Literal[
    "all",
    "observed",
    "settled",
    "unsettled",
    "kept",
    "conflicts",
    "flagged",
    "excluded",
    "withdrawn",
]


class OwnColumn(StrEnum):
    """A column that is not a field's."""

    ERROR = "error"
    TERMINAL = "terminal"
    LABELLERS = "labellers"
    LABELLED_AT = "labelled"


class Test(StrEnum):
    IS = "is"
    IS_NOT = "is not"
    AT_LEAST = "at least"
    AT_MOST = "at most"
    CONTAINS = "contains"
    IS_EMPTY = "is empty"
    IS_FILLED = "is not empty"

    @property
    def takes_a_value(self) -> bool:
        return self not in (Test.IS_EMPTY, Test.IS_FILLED)


class Filter(NamedTuple):
    """Compares the field with the key `column` to a typed value."""

    column: str
    test: Test
    value: str


class Selection(BaseModel):
    """The records that pass every filter."""

    search: Line = ""
    show: Standing = "all"
    terminal: IdOrAny = 0
    since: OptionalDay = None
    until: OptionalDay = None
    labeller: IdOrAny = 0
    labelled_since: OptionalDay = None
    labelled_until: OptionalDay = None
    # Side by side, these three make the `filters`.
    column: Annotated[list[Line], Field(max_length=MOST_FILTERS)] = []
    test: Annotated[list[Test], Field(max_length=MOST_FILTERS)] = []
    value: Annotated[list[Line], Field(max_length=MOST_FILTERS)] = []
    finding: Line = ""  # One of the health page's. The caller finds its records.

    @property
    def filters(self) -> list[Filter]:
        """Those that are filled in."""
        typed = (
            Filter(column or "", test or Test.IS, value or "")
            for column, test, value in zip_longest(self.column, self.test, self.value)
        )
        return [
            each for each in typed if each.column and (each.value or not each.test.takes_a_value)
        ]

    def with_filters(self, filters: list[Filter]) -> Self:
        lists = {name: [getattr(each, name) for each in filters] for name in Filter._fields}
        return self.model_copy(update=lists)

    def within_days(self, first: date, last: date) -> Self:
        """Return the part of it that lies in these days."""
        days = {"since": max(first, self.since or first), "until": min(last, self.until or last)}
        return self.model_copy(update=days)

    @property
    def arguments(self) -> dict[str, Any]:
        """What its address must hold."""
        return self.with_filters(self.filters).model_dump(mode="json", exclude_defaults=True)

    @property
    def narrowing(self) -> dict[str, Any]:
        """Like `arguments`, but only those that choose records. It is empty for the whole book."""
        arguments = self.arguments
        return {name: arguments[name] for name in Selection.model_fields if name in arguments}


class TableQuery(Selection):
    """A selection, with the order and the columns in which it is listed."""

    page: Annotated[int, Field(ge=1, le=100_000)] = 1
    sort: ColumnName = "entered"  # Or "error", or a field's column.
    ascending: bool = False
    shown: Annotated[list[ColumnName], Field(max_length=MOST_COLUMNS)] = []  # Empty for the usual.

    def with_key(self, old: str, new: str) -> Self:
        """Return it with one field in the place of another."""
        renamed = {OF_A_FIELD + old: OF_A_FIELD + new}
        changes = {
            "column": [new if key == old else key for key in self.column],
            "sort": renamed.get(self.sort, self.sort),
            "shown": [renamed.get(name, name) for name in self.shown],
        }
        return self.model_copy(update=changes)
