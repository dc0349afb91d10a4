"""What the user says about a file, and what its book remembers of that for later files."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from taskbook.messages import Message
from taskbook.messages.imports import ColumnLeftOut, ColumnMapped
from taskbook.sheets import remembered, rows
from taskbook.sheets.hints import ColumnHints, Hints
from taskbook.sheets.inference import ColumnChoices, ColumnKind
from taskbook.sheets.table import Table
from taskbook.spec import Spec
from taskbook.spec.text import Line, single_spaced
from taskbook.tables import Book


class Choices(ColumnChoices):
    """What the user has said about a file. Whatever is left out is remembered, or inferred."""

    slug: Line
    title: Line = ""
    replies: bool | None = None  # For a new book's policy. None if nobody has been asked.
    targets: list[str] = []
    series: str = ""  # The column to forecast over time, in place of targets.
    hints: Hints = Hints()
    file_is: Literal["new", "copy"] | None = None  # A new batch, or a copy of an earlier file.
    percent: Literal["whole", "fraction"] | None = None  # For a book's fields that have no unit.

    @property
    def of_columns(self) -> ColumnChoices:
        return ColumnChoices(**self.model_dump(include=set(ColumnChoices.model_fields)))


class Reading(BaseModel):
    """How a book's files are read. It is stored, so its shape is a format."""

    hints: Hints = Hints()
    kinds: dict[str, ColumnKind] = {}  # Of columns that no field reads: left out, or the reference.
    fields: dict[str, str] = {}  # The key of the field that reads a column of another name.

    @classmethod
    def of(cls, book: Book | None) -> "Reading":
        return cls.model_validate((book and book.reading) or {})


def hints_for(book: Book | None, choices: Choices) -> Hints:
    """Return the user's hints, backed by those that the book remembers."""
    hints = choices.hints
    if book is None:
        return hints
    if choices.percent:
        told = ColumnHints(percent=choices.percent)
        hints = replace(hints, columns=dict.fromkeys(book.spec.roles, told))
    return remembered.with_usual(hints, book.reading)


def with_remembered(
    choices: Choices, table: Table, book: Book, spec: Spec
) -> tuple[Choices, list[Message]]:
    """Add what the book remembers of the columns that no field reads, and say what that was."""
    mapped = remembered.with_mapped(choices, book.reading, table, spec.fields)
    fields, kinds = mapped.fields, dict(choices.kinds)
    titles = {field.key: field.name for field in spec.fields}
    notes: list[Message] = [
        ColumnMapped(column=name, field=titles[key])
        for name, key in fields.items()
        if name not in choices.fields
    ]
    spoken_for = {
        *kinds,
        *(column.name for column in rows.match(table, spec.fields, mapped).values()),
    }
    for name, kind in Reading.of(book).kinds.items():
        if (column := table.column(name)) and column.name not in spoken_for:
            kinds[column.name] = kind
            if kind == "skip":
                notes.append(ColumnLeftOut(column=column.name))
    return choices.model_copy(update={"kinds": kinds, "fields": fields}), notes


def to_remember(
    book: Book | None,
    table: Table,
    usual: Hints,
    kinds: dict[str, ColumnKind],
    fields: dict[str, str],
) -> Reading:
    """Return how the book's files are read, once this one is in."""
    before = Reading.of(book)
    hints = replace(
        usual,
        sheet=table.hints.sheet or usual.sheet,
        header=usual.header if table.hints.header is None else table.hints.header,
        encoding=table.encoding or usual.encoding,
    )
    return Reading(
        hints=hints,
        kinds={name: kind for name, kind in before.kinds.items() if name not in fields} | kinds,
        fields={name: key for name, key in before.fields.items() if name not in kinds} | fields,
    )


def split_list(text: str) -> list[str]:
    """Return the items of a typed list. One that holds a comma is in quotation marks.

    >>> split_list('none, mild, "severe, urgent"'), split_list("")
    (['none', 'mild', 'severe, urgent'], [])
    """
    return [item.strip() for item in next(csv.reader([single_spaced(text)], skipinitialspace=True))]


def join_list(items: Sequence[str]) -> str:
    """Undo `split_list`."""
    quoted = ('"' + item.replace('"', '""') + '"' for item in items)
    return ", ".join(
        item if item and not {",", '"'} & set(item) else safe
        for item, safe in zip(items, quoted, strict=True)
    )
