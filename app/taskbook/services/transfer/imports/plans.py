"""A file's cells as values of its book's fields, read and checked before anything is written."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from taskbook.messages import Message
from taskbook.services.transfer import stamps
from taskbook.services.transfer.imports.choices import (
    Choices,
    Reading,
)
from taskbook.services.transfer.imports.enclosures import Enclosures
from taskbook.services.transfer.imports.pictures import Pictures
from taskbook.sheets.rows import CheckedRows
from taskbook.sheets.table import LeftOut
from taskbook.spec import Spec
from taskbook.tables import Book, Contents, Source


@dataclass(frozen=True)
class Plan:
    """A file's checked rows, and the book that they will go into."""

    choices: Choices  # With those that the book remembers.
    file_name: str
    book: Book | None  # None if the file makes a new book.
    spec: Spec  # The book's spec once the file is in.
    contents: Contents
    rows: CheckedRows
    left_out: Sequence[LeftOut]
    notes: list[Message]  # What was assumed, left out or widened.
    reading: Reading  # What the book will remember.
    reference_column: str | None = None
    names_subjects: bool = False  # It has results whose `references` are their records' subjects.
    pictures: Pictures = dataclasses.field(default_factory=Pictures)
    enclosures: Enclosures = dataclasses.field(default_factory=Enclosures)

    @cached_property
    def photo_inputs(self) -> list[str]:
        """The keys of the file's parameters if all of them are photos, or else none."""
        keys = [parameter.key for parameter in self.spec.parameters]
        has_others = any(
            key in self.rows.columns and key not in self.pictures.names for key in keys
        )
        return [] if has_others else [key for key in keys if key in self.pictures.names]

    @cached_property
    def references(self) -> Sequence[str | None]:
        return self.rows.references or [None] * len(self.rows.numbers)

    @cached_property
    def counters(self) -> set[str]:
        """The keys of the columns that only count the rows, and so may be numbered afresh."""
        if self.contents is not Contents.RECORDS:
            return set()
        return {
            field.key
            for field in self.spec.context
            if field is not self.spec.subject_field
            and _counts_rows(self.rows.columns.get(field.key))
        }

    def widens(self, book: Book) -> bool:
        """Return True if the file needs a new version of the book."""
        return self.spec.model_dump() != book.spec.model_dump()

    def text_of(self, key: str, position: int) -> str | None:
        """Return a cell's own text, if a rule made its number."""
        return self.rows.as_written.get(key, {}).get(position)

    def source_of(self, key: str, position: int) -> Source:
        """Return where a target's value came from: a fact, unless our export says otherwise."""
        return self._sources[key][position] if self.rows.exported else Source.FACT

    @cached_property
    def _sources(self) -> dict[str, list[Source]]:
        exported, columns = self.rows.exported, self.rows.columns
        if exported is None:
            return {}
        return {
            key: stamps.sources(key, columns[key], exported.stamps, stated)
            for key, stated in exported.sources.items()
            if key in columns
        }


def _counts_rows(texts: Sequence[object] | None) -> bool:
    if not texts or texts[0] not in ("0", "1"):
        return False
    return all(text == str(number) for number, text in enumerate(texts, int(str(texts[0]))))


def range_key(target_key: str) -> str:
    """Return a snapshot's key for a target's low and high, which no field can have."""
    return f"{target_key}\nrange"
