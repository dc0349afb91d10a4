"""Reading a spreadsheet as a list of subjects."""

from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple

import pydantic

from taskbook.errors import Invalid, printable
from taskbook.messages import Message
from taskbook.services.subjects import editing, register
from taskbook.sheets import filling, remembered, rows
from taskbook.sheets.hints import DateOrder, DecimalMark, Hints
from taskbook.sheets.reading import Reading
from taskbook.sheets.table import BadCell, SheetColumn, Table
from taskbook.spec import Field, Values
from taskbook.spec.fields.families import TextField
from taskbook.spec.text import Line, folded, single_spaced
from taskbook.tables import Book

USUAL_NAME_COLUMNS = ("subject", "id", "code")
USUAL_DISPLAY_COLUMNS = ("display name", "display_name", "label", "full name", "name")
NO_COLUMN = "-"

_EmptyIsNone = pydantic.BeforeValidator(lambda text: None if text == "" else text)


class ListChoices(pydantic.BaseModel):
    """What an admin says of a list. Whatever is empty is left to the file to show."""

    name_column: Line = ""
    display_column: Line = ""  # Or `NO_COLUMN`.
    retire_missing: bool = False
    restore_retired: bool = False
    sheet: Line = ""
    encoding: Line = ""
    decimal: Annotated[DecimalMark | None, _EmptyIsNone] = None
    dates: Annotated[DateOrder | None, _EmptyIsNone] = None
    header: Annotated[Annotated[int, pydantic.Field(ge=0)] | None, _EmptyIsNone] = None
    keep_rows: list[int] = []

    def hints(self, book: Book) -> Hints:
        """Return how to read the file. Its cells are read like the book's, but not its layout."""
        told = Hints(
            decimal=self.decimal,
            dates=self.dates,
            sheet=self.sheet or None,
            encoding=self.encoding or None,
            header=self.header,
            keep_rows=tuple(self.keep_rows),
        )
        usual = remembered.with_usual(told, book.reading).usual
        return replace(told, usual=usual and replace(usual, sheet=None, header=None))


class ListedRow(NamedTuple):
    number: int
    name: str
    display_name: str | None  # None if the file has no such column.
    values: Values  # None for an empty cell.


@dataclass(frozen=True)
class ReadList:
    """A file's subjects by folded name, and what was made of its columns."""

    rows: dict[str, ListedRow]
    name_column: str
    display_column: str | None
    fields: dict[str, Field]  # By the name of the column that fills each.
    unused_columns: list[str]
    messages: list[Message]


class _Text(TextField):
    """Reads a column of names for which the book has no field."""


def read(table: Table, book: Book, choices: ListChoices) -> ReadList:
    """Return the subjects in a table, or refuse the first cell that does not fit."""
    if not table.rows:
        raise Invalid("The file has no rows below its header.")
    editing.check_size(len(table.rows))
    messages = list(table.messages)

    def cells(column: SheetColumn, field: Field) -> list[object]:
        filled = filling.fill(Reading(table, column, field.key), field, lenient=False, order=None)
        messages.extend(filled.reading.messages)
        return filled.values

    def texts(column: SheetColumn, field: Field | None = None) -> list[str]:
        values = cells(column, field or _Text(key="name", type="text"))
        return [single_spaced(str(value or "")) for value in values]

    name_column = _name_column(table, book, choices)
    others = replace(table, columns=[each for each in table.columns if each is not name_column])
    fixable = register.fixable_fields(book.spec)
    matched = rows.match(others, fixable)
    fields = {matched[field.key].name: field for field in fixable if field.key in matched}
    values = {field.key: cells(matched[field.key], field) for field in fields.values()}
    display_column = _display_column(others, choices)
    display_names = texts(display_column) if display_column else None

    listed: dict[str, ListedRow] = {}
    for position, name in enumerate(texts(name_column, book.spec.subject_field)):
        row = ListedRow(
            table.rows[position],
            name,
            display_names[position] if display_names else None,
            {key: column[position] for key, column in values.items()},
        )
        _check_name(row, listed.setdefault(folded(name), row), name_column)
    unused = [
        column.name
        for column in others.columns
        if column.name not in fields and column is not display_column
    ]
    display_name = display_column.name if display_column else None
    return ReadList(listed, name_column.name, display_name, fields, unused, messages)


def _check_name(row: ListedRow, first: ListedRow, column: SheetColumn) -> None:
    """Refuse a row with no name, or one that contradicts the `first` row of its name."""
    if not row.name:
        cause = "The subject has no name. Fill it in, or delete the row."
        raise BadCell(row.number, column.name, "required", cause, column.sheet)
    if (row.display_name, row.values) != (first.display_name, first.values):
        cause = f'"{printable(row.name)}" is also in row {first.number}, with other values.'
        raise BadCell(row.number, column.name, "repeated", f"{cause} Keep one.", column.sheet)


def _name_column(table: Table, book: Book, choices: ListChoices) -> SheetColumn:
    if choices.name_column:
        return _chosen(table, choices.name_column)
    field = book.spec.subject_field
    names = (field.key, field.name) if field else ()
    return table.column(*names) or table.column(*USUAL_NAME_COLUMNS) or table.columns[0]


def _display_column(table: Table, choices: ListChoices) -> SheetColumn | None:
    if choices.display_column == NO_COLUMN:
        return None
    if choices.display_column:
        return _chosen(table, choices.display_column)
    return table.column(*USUAL_DISPLAY_COLUMNS)


def _chosen(table: Table, name: str) -> SheetColumn:
    if column := table.column(name):
        return column
    raise Invalid(f'The file has no column "{name}", or it is chosen twice. Choose another.')
