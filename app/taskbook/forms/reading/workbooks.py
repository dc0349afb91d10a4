"""Has pyxform make an XLSForm into an XForm, and words its refusals."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from taskbook.errors import Invalid, Refusal, printable
from taskbook.forms.reading import limits
from taskbook.spec.text import single_spaced

XLSX_START = b"PK\x03\x04"
XLS_START = b"\xd0\xcf\x11\xe0"
LONGEST_CAUSE = 600
ROW = re.compile(r"\[row : (\d+)\]")
QUOTED = re.compile(r"""\$\{([^}]+)\}|'([^'\s]+)'|"([^"\s]+)\"""")
# The columns that may be followed by "::" and a language or an attribute.
COLUMNS_WITH_PARTS = re.compile(
    r"label|hint|guidance_hint|(constraint|required)[_ ]message|media|(big-)?image|audio|video"
    r"|bind|body|control|instance|attribute",
    re.IGNORECASE,
)

Rows = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Converted:
    """An XForm, with the files that its workbook held and pyxform's warnings."""

    xml: bytes
    files: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def is_workbook(data: bytes) -> bool:
    return data.startswith((XLSX_START, XLS_START))


def convert(data: bytes, fallback_id: str) -> Converted:
    """Return a workbook's XForm, or refuse it. It gets `fallback_id` if it declares no id."""
    from pyxform.errors import PyXFormError
    from pyxform.xls2xform import convert

    sheets = _read_sheets(data) | {"fallback_form_name": fallback_id}
    try:
        # pyxform changes the rows that it is given, and a refusal needs them as they were.
        result = convert({name: _copy(sheet) for name, sheet in sheets.items()}, validate=False)
    except PyXFormError as error:
        raise Invalid(f"The form has a fault. {_with_rows(str(error), sheets)}") from None
    except Exception as error:  # It checks a form only in part, and then fails in any way.
        cause = next(_odd_columns(sheets, str(error)), None) or (
            f'pyxform, which reads XLSForms, failed with "{printable(str(error))}". Look for a '
            "column or a type that is not standard XLSForm, or give the form as an XForm."
        )
        raise Invalid(f"The form cannot be converted. {cause}") from None
    files = {"itemsets.csv": result.itemsets.encode()} if result.itemsets else {}
    return Converted(result.xform.encode(), files, list(map(_worded, result.warnings)))


def _read_sheets(data: bytes) -> dict[str, Any]:
    """Return the workbook's sheets and their headings, as pyxform takes them."""
    from pyxform.errors import PyXFormError
    from pyxform.xls2json_backends import get_xlsform

    is_xlsx = data.startswith(XLSX_START)
    try:
        if is_xlsx:
            _check_packing(data)
        with warnings.catch_warnings(action="ignore"):  # openpyxl's, about styles.
            workbook = get_xlsform(data, file_type=".xlsx" if is_xlsx else ".xls")
    except Refusal:
        raise
    except Exception as error:  # Each library fails on a damaged file in ways of its own.
        if isinstance(error, PyXFormError) and "not recognized" not in str(error):
            raise Invalid(f"The form has a fault. {_worded(str(error))}") from None
        raise Invalid(
            "This workbook cannot be read. It may be damaged, have a password, or have a number "
            "for a heading. Save it again as XLSX."
        ) from None
    if not any("type" in map(str.lower, row) for row in workbook.survey or ()):
        raise Invalid(
            'This is not an XLSForm: it has no sheet "survey" with questions under "type" and '
            '"name". A table of records is imported as a spreadsheet instead.'
        )
    limits.check_count(len(workbook.survey), limits.MAX_SURVEY_ROWS, 'rows on the sheet "survey"')
    limits.check_count(len(workbook.choices or ()), limits.MAX_CHOICE_ROWS, "rows of choices")
    return asdict(workbook)


def _check_packing(data: bytes) -> None:
    parts = ZipFile(io.BytesIO(data)).infolist()
    if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
        raise Invalid("The workbook is packed in an unusual way. Save it again as XLSX.")
    size = sum(part.file_size for part in parts)
    limits.check_size(size, limits.MAX_UNPACKED_BYTES, "Unpacked, the workbook is")


def _copy(sheet: Any) -> Any:
    if isinstance(sheet, list):
        return [dict(row) if isinstance(row, dict) else row for row in sheet]
    return sheet


def _worded(message: str) -> str:
    """Return one of pyxform's messages on one line.

    >>> _worded("[row : 4] Unknown type.")
    'Row 4: Unknown type.'
    """
    return printable(single_spaced(ROW.sub(r"Row \1:", message)), LONGEST_CAUSE)


def _with_rows(message: str, sheets: Mapping[str, Any]) -> str:
    """Word a refusal. If it names no row, add those that hold the first thing that it quotes."""
    if not ROW.search(message):
        for quoted in QUOTED.finditer(message):
            name = quoted[quoted.lastindex or 0]
            for sheet in ("survey", "choices"):
                if rows := _rows_naming(name, sheets[sheet] or ()):
                    where = f'See row {", ".join(map(str, rows[:5]))} of the sheet "{sheet}".'
                    return f"{_worded(message).rstrip('.')}. {where}"
    return _worded(message)


def _rows_naming(name: str, rows: Rows) -> list[int]:
    """Return the numbers of the rows in which a cell is this name, or refers to it."""
    return [
        number
        for number, row in enumerate(rows, start=2)
        if any(cell == name or f"${{{name}}}" in str(cell) for cell in row.values())
    ]


def _odd_columns(sheets: Mapping[str, Any], error: str) -> Iterator[str]:
    """Describe each filled column with a part that the error quotes, or that it may not have."""
    for sheet in ("survey", "choices", "settings"):
        rows: Rows = sheets[sheet] or ()
        for number, row in enumerate(rows, start=2):
            for heading in row:
                base, *parts = (part.strip() for part in heading.split("::"))
                is_quoted = any(f"'{part}'" in error for part in parts)
                if parts and (is_quoted or not COLUMNS_WITH_PARTS.fullmatch(base)):
                    yield (
                        f'Row {number} of the sheet "{sheet}" fills the column '
                        f'"{printable(heading)}", which pyxform cannot convert. Remove that '
                        "column, or give the form as an XForm."
                    )
