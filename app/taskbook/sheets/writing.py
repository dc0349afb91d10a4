"""Writes tables in which text stays text: a spreadsheet never runs a cell as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from tempfile import TemporaryDirectory
from types import NoneType
from typing import IO, Any, NamedTuple

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from taskbook.errors import TooLarge
from taskbook.spec.numbers import plain

OutputRow = Sequence[Any]
# A workbook's sheets after the first, each with its name.
FurtherSheets = Sequence[tuple[str, Iterable[OutputRow]]]

# Text that already starts with guards gets one more, so that reading removes exactly ours.
NEEDS_GUARD = re.compile(r"'*[=+\-@\t\r]")
# Finds, in texts that each follow a new line, whether any might need one.
MAY_NEED_GUARD = re.compile(r"\n['=+\-@\t\r]")
NEGATIVE = re.compile(r"-[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?%?")
FORMULA_SIGNS = ("=", "+", "-", "@")
# A number with its sign and perhaps a unit, or signs alone. Neither can compute or call anything.
SIGNED = re.compile(
    r"[-+] ?[$€£₽¥]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?"
    r"([%$€£₽¥]|°[CF]?|(?<=\s)[^\W\d]+(/[^\W\d]+)?)?\s*"
    r"|[-+]+\s*|[=@]"
)
XLSX_ROWS = 2**20
NOT_IN_A_SHEET_NAME = re.compile(r"[\[\]:*?/\\\x00-\x1f]")
LONGEST_SHEET_NAME = 31
WIDTH_OF_A_TIMESTAMP = 18  # In characters. A narrower column would show it as "####".
CELLS_IN_A_CHUNK = 20_000
MOST_ROWS_IN_A_CHUNK = 1000

# What a full export adds to a book's own columns.
RECORD_COLUMNS = (
    "record_id",
    "record_status",
    "record_entered_at",
    "record_entered_by",
    "record_terminal",
    "record_subject",
    "record_reference",
    "record_version",
    "record_stamp",
)
FLAGS_COLUMN = "record_flags"  # Follows them, if any record is flagged.
ABOUT_TARGET = re.compile(r".* \((source|labels|weight|model's answer)\)")


def describes_record(name: str) -> bool:
    """Return True if an export adds a column of this name, so that it is no field's."""
    if name in (*RECORD_COLUMNS, FLAGS_COLUMN, "record_in_scoring_fifth"):
        return True
    return ABOUT_TARGET.fullmatch(name) is not None


class OwnCell(NamedTuple):
    """A cell of a user's file, to be written back as it was."""

    text: str  # For CSV.
    value: Any  # For a workbook.
    number_format: str | int | None = None


@dataclass(frozen=True)
class Style:
    """How a table is written, where it follows a user's file."""

    separator: str = ","
    names_separator: bool = False  # In a first line, for Excel.
    decimal_comma: bool = False
    sheet: str | None = None
    merges: Sequence[Sequence[int]] = ()  # Top, left, bottom and right.
    is_users_own: bool = False  # If so, the first row need not be the header.


OUR_STYLE = Style()


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula.

    >>> guarded("=2+3"), unguarded(guarded("'=2+3")), guarded("clay"), guarded("-4.5")
    ("'=2+3", "'=2+3", 'clay', '-4.5')
    """
    return "'" + text if NEEDS_GUARD.match(text) and not NEGATIVE.fullmatch(text) else text


def unguarded(text: str) -> str:
    """Undo `guarded`."""
    return text[1:] if text.startswith("'") and NEEDS_GUARD.match(text) else text


def _inert(text: str) -> str:
    """Return a user's own text unaltered, unless a spreadsheet could run it.

    >>> [_inert(text) for text in ("-1 200,50 €", "+5", "-", "'=2+3", "-2+3", " @A1")]
    ['-1 200,50 €', '+5', '-', "'=2+3", "'-2+3", "'@A1"]
    """
    start = text.lstrip()
    return "'" + start if start.startswith(FORMULA_SIGNS) and not SIGNED.fullmatch(start) else text


def csv_chunks(rows: Iterable[OutputRow], style: Style = OUR_STYLE) -> Iterator[str]:
    """Yield the rows as CSV text, a piece at a time, so that a large table can be streamed."""
    if style.names_separator:
        yield f"sep={style.separator}\r\n"
    remaining = iter(rows)
    for first in remaining:
        more = min(MOST_ROWS_IN_A_CHUNK, CELLS_IN_A_CHUNK // (len(first) + 1))
        chunk = [first, *islice(remaining, more)]
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=style.separator).writerows(_csv_rows(chunk, style))
        yield buffer.getvalue()


def _csv_rows(rows: Sequence[OutputRow], style: Style) -> Iterable[OutputRow]:
    """Return `_csv_cell` of every cell. Rows of one length go by columns, which is quicker."""
    if not rows[0] or len(set(map(len, rows))) > 1:
        return ([_csv_cell(value, style) for value in row] for row in rows)
    return zip(*(_csv_column(cells, style) for cells in zip(*rows, strict=True)), strict=True)


def _csv_column(cells: Sequence[Any], style: Style) -> Sequence[Any]:
    types = set(map(type, cells)) - {NoneType}
    if types <= {int, float} and not style.decimal_comma:
        # `csv` writes a number as `plain` does, unless it is a whole float.
        return [
            plain(cell) if type(cell) is float and cell.is_integer() else cell for cell in cells
        ]
    if types == {str} and not MAY_NEED_GUARD.search("\n" + "\n".join(filter(None, cells))):
        return cells
    return [_csv_cell(cell, style) for cell in cells]


def _csv_cell(value: Any, style: Style) -> Any:
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, float):
        return plain(value).replace(".", ",") if style.decimal_comma else plain(value)
    if isinstance(value, OwnCell):
        return _inert(value.text)
    return str(value).upper() if isinstance(value, bool) else value


def write(
    rows: Iterable[OutputRow],
    file: IO[bytes],
    xlsx: bool,
    style: Style = OUR_STYLE,
    further: FurtherSheets = (),
) -> None:
    """Write the rows as a workbook, which may have `further` sheets, or else as CSV."""
    if xlsx:
        _write_workbook(rows, further, file, style)
        return
    for chunk in csv_file(rows, style):
        file.write(chunk)


def csv_file(rows: Iterable[OutputRow], style: Style = OUR_STYLE) -> Iterator[bytes]:
    """Yield a CSV file's bytes, a piece at a time."""
    # The byte-order mark is how Excel knows that the file is UTF-8.
    yield "\ufeff".encode()
    for chunk in csv_chunks(rows, style):
        yield chunk.encode()


def _write_workbook(
    first: Iterable[OutputRow], further: FurtherSheets, file: IO[bytes], style: Style
) -> None:
    """Write the sheets. With no room, raise `OSError`, and leave none of XlsxWriter's files."""
    with TemporaryDirectory(prefix="taskbook-") as folder:
        try:
            with xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder}) as workbook:
                for name, rows in [(style.sheet, first), *further]:
                    _write_sheet(workbook, _free_name(workbook, name), rows, style)
        except FileCreateError as error:
            raise OSError(*error.args[0].args) from error


class _EveryDigit(float):
    """XlsxWriter formats 16 digits. A number that needs 17 would come back as a correction."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0").upper()


def _write_sheet(
    workbook: xlsxwriter.Workbook, name: str | None, rows: Iterable[OutputRow], style: Style
) -> None:
    sheet = workbook.add_worksheet(name)
    if not style.is_users_own:
        sheet.freeze_panes(1, 0)
    # `merge_range` would write to later rows, and so close the current one too early.
    sheet.merge.extend(map(list, style.merges))
    cell_format = cache(lambda code: code and workbook.add_format({"num_format": code}))
    for position, row in enumerate(rows):
        if position >= XLSX_ROWS:
            raise TooLarge(f"A workbook holds at most {XLSX_ROWS:,} rows. Export CSV instead.")
        if position == 0 and style.is_users_own:
            sheet.set_column(0, len(row) - 1, WIDTH_OF_A_TIMESTAMP)
        for column, cell in enumerate(row):
            value, shown_as = cell, None
            if isinstance(cell, OwnCell):
                value, shown_as = cell.value, cell_format(cell.number_format)
            elif isinstance(cell, str) and cell.startswith("'"):
                # A text cell needs no guard, but reading would strip what looks like one.
                value = guarded(cell)
            if value is None or value == "":
                continue
            if type(value) is float:
                sheet.write_number(position, column, _EveryDigit(value), shown_as)
                continue
            write_cell = sheet.write_string if isinstance(value, str) else sheet.write
            write_cell(position, column, value, shown_as)


def _free_name(workbook: xlsxwriter.Workbook, wanted: str | None) -> str | None:
    """Return a name for the next sheet. One that is taken gets the sheet's number before it."""
    taken = [sheet.name.lower() for sheet in workbook.worksheets()]
    name = _sheet_name(wanted)
    return _sheet_name(f"{len(taken) + 1} {name}") if name and name.lower() in taken else name


def _sheet_name(name: str | None) -> str | None:
    """Return as much of a name as XLSX allows, which is less than ODS does."""
    return NOT_IN_A_SHEET_NAME.sub(" ", name or "")[:LONGEST_SHEET_NAME].strip(" '") or None
