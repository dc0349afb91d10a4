"""Reads one sheet of an XLSX, XLS or ODS file.

A few bytes can declare a billion cells, and the reader aborts its process when memory runs out.
So `worksheets` does the reading in a child process, with a cap on memory and time.
"""

import io
import pickle
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from typing import Any, NamedTuple

from taskbook.errors import Invalid, Refusal, TooLarge
from taskbook.sheets import limits

ZIP_SIGNATURE = b"PK\x03\x04"  # XLSX and ODS
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
MAX_SECONDS = 120
# KoboToolbox, ODK and our exports put the rows of a repeat on a sheet with one of these columns.
POINTS_TO_A_PARENT = {"_parent_index", "_parent_table_name", "PARENT_KEY", "record_row"}

# Only a workbook tells numbers from text. Its dates, flags and percentages are given as text.
Cell = str | float
# A format's code, such as "0.0%", or the number of one that is built into Excel.
NumberFormat = str | int


class Merge(NamedTuple):
    """A block of merged cells, by the positions of its first and last rows and columns."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Request:
    """What to read of a workbook."""

    data: bytes
    sheet: str | None = None  # It must be there.
    usual_sheet: str | None = None  # It is read if it is there.
    as_stored: bool = False  # Give each cell as a pair of its own value and its format.


@dataclass(frozen=True)
class Worksheet:
    name: str
    names: list[str]  # Every sheet that could have been chosen.
    rows: list[list[Any]]  # Of `Cell`, unless they were asked for as stored.
    merges: list[Merge]
    repeats: dict[str, list[list[Any]]]  # The rows of each other sheet that points to a parent.


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP_SIGNATURE, XLS_SIGNATURE))


def read(request: Request) -> Worksheet:
    """Return the sheet that is asked for, or else the one that holds the main table."""
    if request.data.startswith(ZIP_SIGNATURE):
        _check_archive(request.data)
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "taskbook.sheets.worksheets"],
            input=pickle.dumps(request),
            capture_output=True,
            timeout=MAX_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError:
        raise TooLarge(
            "The workbook is damaged, or its used range is too large to read. "
            "Delete any stray cells far from the table, or save it as CSV."
        ) from None
    reply: Worksheet | Refusal = pickle.loads(child.stdout)
    if isinstance(reply, Refusal):
        raise reply
    return reply


def _check_archive(data: bytes) -> None:
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except zipfile.BadZipFile:
        raise Invalid("The workbook is damaged or cut short. Save it again.") from None
    if not any(part.filename.lower().startswith(("xl", "content.xml")) for part in parts):
        raise Invalid("This is an archive or a document, not a workbook. Save it as XLSX or CSV.")
    size = sum(part.file_size for part in parts)
    limits.check_size(size, limits.MAX_UNPACKED_BYTES, "Unpacked, the workbook is")
