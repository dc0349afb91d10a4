"""XLSX, XLS and ODS files as rows of cells.

A few bytes can declare a billion cells, and the reader aborts its process when memory runs out.
So this module runs itself as a child, with a cap on memory and time.
"""

import datetime
import io
import marshal
import subprocess
import sys
import zipfile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from taskbook.errors import Invalid, Refusal, TooLarge
from taskbook.sheets import limits

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MEMORY_BYTES = 2 * 2**30
SECONDS = 120

Cell = str | float
Sheets = dict[str, list[list[Cell]]]


def read(data: bytes) -> Sheets:
    """Return each visible sheet that has any cell."""
    if data.startswith(SIGNATURES[0]):
        try:
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        except zipfile.BadZipFile:
            raise Invalid("The workbook is damaged or cut short. Save it again.") from None
        limits.check_size(unpacked, limits.MAX_UNPACKED_BYTES, "Unpacked, the workbook is")
    try:
        command = [sys.executable, "-P", "-m", __name__]
        child = subprocess.run(
            command, input=data, capture_output=True, timeout=SECONDS, check=True
        )
    except subprocess.SubprocessError:
        raise TooLarge(
            "The workbook is damaged, or its used range is too large to read. "
            "Delete any stray cells far from the table, or save it as CSV."
        ) from None
    found: Sheets | str = marshal.loads(child.stdout)
    if isinstance(found, str):
        raise Invalid(found)
    return found


def _sheets(data: bytes) -> Sheets:
    # The reader gives merged cells only for these two formats.
    has_merges = not data.startswith(SIGNATURES[0]) or b"xl/workbook.xml" in data
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets, cells = {}, 0
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=has_merges)
            if sheet.end:
                height, width = sheet.end[0] + 1, sheet.end[1] + 1
                cells += height * width
                limits.check_shape(max(height - 1, cells // width - 1), width)
                sheets[about.name] = _rows(sheet, has_merges)
    return sheets


def _rows(sheet: CalamineSheet, has_merges: bool) -> list[list[Cell]]:
    read = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_cell(cell) for cell in row] for row in read]
    # A cell merged downward speaks for each of its rows.
    for (top, left), (bottom, right) in (has_merges and sheet.merged_cell_ranges) or []:
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) else []:
            row[left] = rows[top][left]
    return rows


def _cell(cell: object) -> Cell:
    match cell:
        case CellError():
            return cell.value
        case bool():
            return str(cell).upper()
        case int() | float():
            return float(cell)
        case datetime.date() | datetime.time():
            return cell.isoformat()
    return str(cell)


def _main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    found: Sheets | str
    try:
        found = _sheets(sys.stdin.buffer.read())
    except Refusal as refusal:
        found = str(refusal)
    except CalamineError as error:
        found = f"The workbook cannot be read ({error}). Remove any password or stray cells."
    sys.stdout.buffer.write(marshal.dumps(found))


if __name__ == "__main__":
    _main()
