"""Reads a file as a table of named columns, whose cells have no meaning yet."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import filterfalse

from taskbook.errors import Invalid
from taskbook.messages import Message
from taskbook.messages.layout import OneSheetRead, UsualSheet
from taskbook.sheets import decoding, delimited, headings, layout, limits, notation, workbook
from taskbook.sheets.album import Album
from taskbook.sheets.grid import Grid, filled_positions, in_sheet, quoted, with_merges_filled
from taskbook.sheets.header_row import NoHeader
from taskbook.sheets.hints import Hints
from taskbook.sheets.layout import TableLayout
from taskbook.sheets.members import Member
from taskbook.sheets.text import text_of
from taskbook.sheets.workbook import Cell
from taskbook.spec.text import folded, single_spaced


class BadCell(Invalid):
    """A file is refused for one of its cells. `code` names the fault, as a `BadValue`'s does."""

    def __init__(
        self, row: int, column: str, code: str, message: str, sheet: str | None = None
    ) -> None:
        super().__init__(in_sheet(sheet, f'Row {row}, column "{column}": {message}'))
        self.row = row
        self.column = column
        self.code = code
        self.sheet = sheet


@dataclass(frozen=True)
class SheetColumn:
    """A column of a file. Readers work on `distinct`, so a repeated cell is read only once."""

    name: str
    cells: Sequence[Cell]
    rows: Sequence[int]  # Each cell's row number, as a spreadsheet shows it.
    distinct: dict[Cell, str]  # Each different cell with its tidied text, in order of appearance.
    title: str = ""  # What further header rows call it, such as a survey's question.
    unit: str = ""  # From a row of units.
    sheet: str | None = None

    @cached_property
    def plain_numbers(self) -> dict[Cell, float]:
        """The number in each different cell that `float` reads."""
        return notation.plain_numbers(self.distinct)

    @cached_property
    def other_texts(self) -> dict[Cell, str]:
        """The rest of `distinct`."""
        numbers = self.plain_numbers
        return {
            cell: self.distinct[cell] for cell in filterfalse(numbers.__contains__, self.distinct)
        }

    def refusal(
        self,
        cell: Cell,
        code: str,
        cause: str,
        remedy: str = "Correct the cell, or leave it empty.",
    ) -> BadCell:
        """Return the error to raise for a cell, which names the first row that holds it."""
        row = self.rows[self.cells.index(cell)]
        return BadCell(row, self.name, code, f"{cause} {remedy}", self.sheet)


@dataclass(frozen=True)
class LeftOut:
    """A row of a file that is not read as data."""

    row: int
    reason: Message


@dataclass(frozen=True)
class Table:
    """The columns of a file, and what was assumed or left out in finding them."""

    columns: list[SheetColumn]
    rows: Sequence[int]  # The number of each row of data, as a spreadsheet shows it.
    separator: str | None  # None for a workbook.
    hints: Hints
    messages: list[Message]
    left_out: Sequence[LeftOut] = ()
    sheet: str | None = None  # The sheet that was read. None for a text file.
    sheets: Sequence[str] = ()  # Every sheet that could be chosen.
    encoding: str | None = None  # The code page. None for Unicode, or a workbook.
    header_row: int = 1  # 0 if there is none.
    # What to ask before a book is made, if only a book's fields could confirm the header.
    header_question: NoHeader | None = None
    data: bytes = field(default=b"", repr=False)  # The file, for `echo` to give its cells back.
    album: Album | None = None  # The pictures that came with it, if any did.
    parts: Sequence["Table"] = ()  # The sheets of its repeats.
    files: Sequence[Member] = ()  # All else that was in its ZIP or folder.

    def column(self, *names: str) -> SheetColumn | None:
        """Find a column by any of these names: exactly if possible, else ignoring case."""
        exact, loose = self._by_name
        found = [*map(exact.get, names), *map(loose.get, map(folded, names))]
        return next(filter(None, found), None)

    @cached_property
    def _by_name(self) -> tuple[dict[str, SheetColumn], dict[str, SheetColumn]]:
        """The first column of each name: as it is spelt, and folded."""
        last_first = self.columns[::-1]
        exact = {column.name: column for column in last_first}
        return exact, {folded(column.name): column for column in last_first}

    def has_pictures_for(self, column_name: str) -> bool:
        """Return True if a column names pictures that came with the table."""
        return self.album is not None and column_name in self.album.columns


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the collector, which would walk a table's many lists again and again for nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@dataclass(frozen=True)
class _Opened:
    """A file as a grid, and what it took to read it so."""

    grid: Grid
    messages: list[Message]
    separator: str | None = None
    encoding: str | None = None
    sheets: Sequence[str] = ()
    parts: Sequence[Table] = ()


@_without_garbage_collection()
def read(data: bytes, hints: Hints | None = None) -> Table:
    """Return the table in a CSV, TSV, XLSX, XLS or ODS file, or refuse the file."""
    hints = hints or Hints()
    limits.check_size(len(data))
    opened = _open_workbook(data, hints) if workbook.is_workbook(data) else _open_text(data, hints)
    found = layout.find(opened.grid, hints)
    if found.shifted_row:
        raise _shifted(opened.grid, found.shifted_row, len(found.headings))
    return Table(
        columns=_columns(found),
        rows=found.body.numbers,
        separator=opened.separator,
        hints=hints,
        messages=[*opened.messages, *found.messages],
        left_out=[LeftOut(row, found.left_out[row]) for row in sorted(found.left_out)],
        sheet=opened.grid.sheet,
        sheets=opened.sheets,
        encoding=opened.encoding,
        header_row=found.header_row,
        header_question=found.header_question,
        data=data,
        parts=opened.parts,
    )


def read_part(data: bytes, name: str, hints: Hints) -> Table:
    """Return the rows of a repeat, from a text file."""
    return _part(_open_text(data, hints).grid.rows, name, hints)


def _part(rows: Sequence[Sequence[Cell]], name: str, hints: Hints) -> Table:
    """Return a sheet that a program wrote: a header, and below it only data, if anything."""
    header = rows[0]
    limits.check_shape(len(rows) - 1, len(header))
    body = {number: row for number, row in enumerate(rows[1:], 2) if any(map(text_of, row))}
    numbers = list(body)
    columns: dict[str, SheetColumn] = {}
    for position, heading in enumerate(header):
        cells = [row[position] if position < len(row) else "" for row in body.values()]
        distinct = {cell: text_of(cell) for cell in cells}
        unique = headings.numbered(single_spaced(text_of(heading)), columns)
        columns[unique] = SheetColumn(unique, cells, numbers, distinct, sheet=name)
    return Table(list(columns.values()), numbers, None, hints, [], sheet=name)


def _open_text(data: bytes, hints: Hints) -> _Opened:
    decoded = decoding.decode(data, hints)
    split = delimited.read(decoded.text)
    return _Opened(Grid(split.rows), decoded.messages, split.separator, decoded.encoding)


def _open_workbook(data: bytes, hints: Hints) -> _Opened:
    usual = hints.usual.sheet if hints.usual else None
    sheet = workbook.read(workbook.Request(data, hints.sheet, usual))
    messages: list[Message] = []
    if others := [name for name in sheet.names if name != sheet.name]:
        messages.append(OneSheetRead(sheet=sheet.name, others=others))
        if not hints.sheet and usual and folded(usual) == folded(sheet.name):
            messages.append(UsualSheet(sheet=sheet.name))
    grid = Grid(with_merges_filled(sheet.rows, sheet.merges), sheet.name, sheet.merges)
    parts = [_part(rows, name, hints) for name, rows in sheet.repeats.items()]
    return _Opened(grid, messages, sheets=sheet.names, parts=parts)


def _columns(found: TableLayout) -> list[SheetColumn]:
    """Return the table's columns. One with no name is called by its letter, or dropped if empty."""
    body = found.body
    names = {heading.name for heading in found.headings}
    columns = []
    for position, heading in enumerate(found.headings):
        cells: Sequence[Cell] = [""] * len(body.numbers)
        distinct: dict[Cell, str] = {"": ""}
        if position < len(body.columns):
            cells, distinct = list(body.columns[position]), body.distinct[position]
        if heading.name or any(distinct.values()):
            name = heading.name or headings.numbered(headings.by_letter(position), names)
            columns.append(
                SheetColumn(
                    name,
                    cells,
                    body.numbers,
                    distinct,
                    heading.title,
                    heading.unit,
                    body.grid.sheet,
                )
            )
    return columns


def _shifted(grid: Grid, row: int, width: int) -> BadCell:
    texts = grid.texts(row)
    position = width + filled_positions(texts[width:])[0]
    return BadCell(
        row,
        headings.by_letter(position),
        "beyond_header",
        f'"{quoted(texts[position])}" lies beyond the last named column. '
        "Name the column, or put quotation marks round any cell that holds the separator.",
    )
