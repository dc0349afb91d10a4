"""The child process of `workbook`: chooses a sheet, and reads its cells with their formats."""

import io
import pickle
import re
import sys
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from taskbook.errors import Invalid, Refusal, TooLarge, printable
from taskbook.sheets import formats, limits, styles
from taskbook.sheets.workbook import POINTS_TO_A_PARENT, Merge, Request, Worksheet

MAX_MEMORY_BYTES = 2 * 2**30
ROWS_SAMPLED = 200
NAME_OF_NOTES = re.compile(
    r"(read ?me|notes?|about|info|instructions?|legend|key|code ?book|(data )?dictionary"
    r"|meta ?data|(change ?)?log|lookups?|lists|choices|notizen|hinweise|notas|leyenda|légende"
    r"|lisez-moi|uwagi|opis|примечани[ея]|описание|инструкция|справочники?)\W*\d*",
    re.IGNORECASE,
)


def read(request: Request) -> Worksheet:
    """Return the sheet that `workbook.read` promises."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(request.data))
    sheets = _filled_sheets(workbook, request)
    name = _chosen(sheets, request, workbook.sheet_names)
    rows: list[list[Any]] = sheets[name].to_python(skip_empty_area=False, preserve_errors=True)
    wanted = (lambda _: True) if request.as_stored else formats.changes_meaning
    looks = styles.read(request.data, name, len(rows), len(rows[0]), wanted)
    merges = looks.merges
    if styles.calamine_gives_merges(request.data):
        merges = [Merge(*first, *last) for first, last in sheets[name].merged_cell_ranges or []]
    for position, row in enumerate(rows):
        row_formats = looks.formats.get(position, {})
        if request.as_stored:
            row[:] = [(_value(cell), row_formats.get(column)) for column, cell in enumerate(row)]
            continue
        row[:] = [
            cell if type(cell) in (str, float) else formats.as_cell(_value(cell)) for cell in row
        ]
        for column, number_format in row_formats.items():
            row[column] = formats.as_cell(row[column], number_format)
    repeats = {
        other: [[formats.as_cell(_value(cell)) for cell in row] for row in sheet.to_python()]
        for other, sheet in sheets.items()
        if other != name and not request.as_stored and _is_repeat(sheet)
    }
    return Worksheet(name, list(sheets), rows, merges, repeats)


def _is_repeat(sheet: CalamineSheet) -> bool:
    return any(cell in POINTS_TO_A_PARENT for cell in sheet.to_python(nrows=1)[0])


def _value(cell: object) -> object:
    return cell.value if isinstance(cell, CellError) else cell


def _filled_sheets(workbook: CalamineWorkbook, request: Request) -> dict[str, CalamineSheet]:
    """Return the sheets that have any cell, by name. A hidden one must be asked for."""
    asked_for = {name.casefold() for name in (request.sheet, request.usual_sheet) if name}
    with_merges = styles.calamine_gives_merges(request.data)
    sheets = {}
    cells_so_far = 0
    for metadata in workbook.sheets_metadata:
        name = metadata.name
        is_shown = metadata.visible == SheetVisibleEnum.Visible or name.casefold() in asked_for
        if metadata.typ != SheetTypeEnum.WorkSheet or not is_shown:
            continue
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=with_merges)
        if not sheet.end:
            continue
        height, width = (last + 1 for last in sheet.end)
        # The limit on cells holds for all sheets together. The header does not count.
        cells_so_far += height * width
        try:
            limits.check_shape(cells_so_far // width - 1, width)
        except TooLarge as refusal:
            raise TooLarge(
                f'The sheet "{printable(name)}" reaches row {height:,} and column {width:,}. '
                f"{refusal} Or delete any stray cells far from the table."
            ) from None
        sheets[name] = sheet
    return sheets


def _chosen(sheets: Mapping[str, CalamineSheet], request: Request, all_names: list[str]) -> str:
    by_folded = {name.casefold(): name for name in sheets}
    if request.sheet and request.sheet.casefold() not in by_folded:
        if request.sheet in all_names:
            raise Invalid(f'The sheet "{printable(request.sheet)}" is empty.')
        listed = ", ".join(map(printable, sheets))
        raise Invalid(f'There is no sheet "{printable(request.sheet)}", only: {listed}.')
    if not sheets:
        raise Invalid("The workbook is empty, or its cells are all on hidden sheets.")
    if named := by_folded.get((request.sheet or request.usual_sheet or "").casefold()):
        return named
    return max(sheets, key=lambda name: _claim_to_be_main(sheets[name]))


def _claim_to_be_main(sheet: CalamineSheet) -> tuple[bool, bool, bool, float]:
    """Rank a sheet: a table before prose, a main one before notes and repeats, then by size."""
    top = sheet.to_python(nrows=ROWS_SAMPLED)
    widths = [len(row) - row.count("") for row in top]
    is_table = sum(width > 1 for width in widths) > 1
    is_notes = NAME_OF_NOTES.fullmatch(sheet.name.strip(" _")) is not None
    return is_table, not is_notes, not _is_repeat(sheet), sum(widths) * sheet.height / len(top)


def _main() -> None:
    """Read a request from standard input, and write its sheet or a refusal."""
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    reply: Worksheet | Refusal
    try:
        reply = read(pickle.load(sys.stdin.buffer))
    except Refusal as refusal:
        reply = refusal
    except PasswordError:
        reply = Invalid("The workbook has a password. Save a copy without one.")
    except (CalamineError, ExpatError, ParseError) as error:
        reply = Invalid(
            f"The workbook cannot be read ({printable(str(error))}). "
            "Delete any stray cells far from the table, and save it again."
        )
    pickle.dump(reply, sys.stdout.buffer)


if __name__ == "__main__":
    _main()
