"""A file as people really save it gives the clean file's result, or says why it cannot."""

import datetime
import io
import zipfile

import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from odf import opendocument
from odf import table as ods
from odf import text as ods_text

from taskbook.errors import Refusal, TooLarge
from taskbook.messages import layout as messages
from taskbook.sheets import inference, limits, rows, table, writing
from taskbook.sheets.hints import Hints
from taskbook.sheets.table import BadCell
from tests.support.files import workbook

CLEAN = "kind,ph,sown,yield\nclay,6.5,2025-04-03,1041.5\nsand,5.25,2025-04-20,28\nclay,,,-4.5\n"
CELLS = [
    ["kind", "ph", "sown", "yield"],
    ["clay", 6.5, datetime.date(2025, 4, 3), 1041.5],
    ["sand", 5.25, datetime.date(2025, 4, 20), 28],
    ["clay", None, None, -4.5],
]


def understand(data, targets=(), kinds=None, **hints):
    """Return the book that is proposed for a file, and the file's values by key."""
    sheet = table.read(data.encode() if isinstance(data, str) else data, Hints(**hints))
    chosen = inference.ColumnChoices(kinds=kinds or {})
    proposal = inference.propose(sheet, inference.target_names(sheet, targets), chosen)
    return proposal, rows.read(sheet, proposal.spec).columns


def meaning(data, **options):
    proposal, columns = understand(data, **options)
    return proposal.spec.model_dump(), columns


def fault(refusal):
    return refusal.row, refusal.column, refusal.code


def as_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    date_style = xlwt.easyxf(num_format_str="DD/MM/YY")
    for row, cells in enumerate(CELLS):
        for position, cell in enumerate(cells):
            style = date_style if isinstance(cell, datetime.date) else xlwt.Style.default_style
            sheet.write(row, position, cell, style)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def ods_cell(value):
    if isinstance(value, datetime.date):
        return ods.TableCell(valuetype="date", datevalue=value.isoformat())
    if isinstance(value, int | float):
        return ods.TableCell(valuetype="float", value=value)
    cell = ods.TableCell(valuetype="string")
    cell.addElement(ods_text.P(text=value or ""))
    return cell


def as_ods():
    sheet = ods.Table(name="Data")
    for values in CELLS:
        row = ods.TableRow()
        for value in values:
            row.addElement(ods_cell(value))
        sheet.addElement(row)
    book = opendocument.OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(sheet)
    file = io.BytesIO()
    book.write(file)
    return file.getvalue()


VARIANTS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows lines": CLEAN.replace("\n", "\r\n"),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "Excel's hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "title and empty rows": "Soil, 2025\n\n" + CLEAN.replace("\nsand", "\n,,,\n\nsand") + ",,,\n",
    "stray spaces and case": CLEAN.replace(",", " , ").replace("\nclay ,  ,", "\n CLAY ,  ,"),
    "thousands marks": CLEAN.replace("1041.5", '"1,041.5"'),
    "spaced thousands and a real minus": CLEAN.replace("1041.5", "1\u00a0041.5").replace(
        "-4.5", "−4.5"
    ),
    "words for missing": CLEAN.replace("clay,,,", "clay,n/a,-,"),
    "day first": CLEAN.replace("2025-04-03", "3/4/2025").replace("2025-04-20", "20/04/2025"),
    "month first": CLEAN.replace("2025-04-03", "4/3/25").replace("2025-04-20", "4/20/25"),
    "month names": CLEAN.replace("2025-04-03", "3-Apr-2025").replace(
        "2025-04-20", '"April 20, 2025"'
    ),
    "footers": CLEAN + "Total,11.75,,1065\nSource: the farm\n",
    "XLSX": workbook([["Soil"], [], *CELLS]),
    "XLSX from 1904": workbook(CELLS, date_1904=True),
    "XLS": as_xls(),
    "ODS": as_ods(),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_an_ordinary_file_gives_the_clean_files_result(name):
    assert meaning(VARIANTS[name]) == meaning(CLEAN)


def test_the_clean_file_is_read_exactly():
    assert understand(CLEAN)[1] == {
        "kind": ["clay", "sand", "clay"],
        "ph": [6.5, 5.25, None],
        "sown": ["2025-04-03", "2025-04-20", None],
        "yield": [1041.5, 28, -4.5],
    }


def test_the_largest_sheet_is_read_and_a_message_names_the_others():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("About").write("A1", "A trial")
        book.add_worksheet("Data").write_column("A1", ["ph", 6.5])

    sheet = table.read(file.getvalue())

    assert sheet.messages == [messages.OneSheetRead(sheet="Data", others=["About"])]


def test_a_cell_beyond_the_last_named_column_is_refused():
    with pytest.raises(BadCell) as refused:
        understand("a,b\n1,2\n3,4,5\n6,7\n")

    assert fault(refused.value) == (3, "column C", "beyond_header")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows"),
        (b"1,2\n3,4\n", "no header"),
        (b"<html><table><tr><td>a,b\n1,2", "web page"),
        (b'a,b\n1,2\n"3,4\n5,6\n', "Row 3.*quotation mark"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0", "not a CSV"),
        (workbook(CELLS)[:900], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(data, message):
    with pytest.raises(Refusal, match=message):
        understand(data)


def test_a_workbooks_merged_cells_are_read_and_its_error_cells_are_not_taken_for_gaps():
    def saved_with(last):
        file = io.BytesIO()
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            sheet.write_row("A1", ["site", "y"])
            sheet.merge_range("A2:A4", "north")
            sheet.write_column("B2", [1, 2])
            sheet.write_formula("B4", "=1/C1", value=last)
        return file.getvalue()

    assert understand(saved_with(3))[1] == {"site": ["north"] * 3, "y": [1, 2, 3]}
    with pytest.raises(BadCell, match="#DIV/0!") as refused:
        understand(saved_with("#DIV/0!"))
    assert fault(refused.value) == (4, "y", "not_number")


def test_a_small_workbook_that_declares_a_vast_sheet_is_refused():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "near")
        sheet.write("XFD1048576", "far")

    with pytest.raises(Refusal, match="stray cells"):
        table.read(file.getvalue())


def test_size_limits_hold_for_what_is_compressed_and_what_is_wide(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    file = io.BytesIO(workbook(CELLS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2**20))

    for data in (file.getvalue(), b"a," * 5001 + b"\n1"):
        with pytest.raises(TooLarge):
            table.read(data)


@given(st.text("=+-@' a1", min_size=1).map(str.strip).filter(bool))
def test_any_text_is_inert_in_a_csv_and_reads_back_the_same(text):
    written = "".join(writing.csv_chunks([["note", "n"], [text, 1.0]]))

    assert written.splitlines()[1][0] not in "=+-@" or text.removeprefix("-").isdigit()
    assert list(table.read(written.encode()).columns[0].distinct.values()) == [text]
