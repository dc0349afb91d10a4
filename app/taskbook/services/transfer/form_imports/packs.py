"""Sorts the files that an admin gives, loose or in a ZIP, into a form and its attachments."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from taskbook.errors import Invalid, printable
from taskbook.forms.reading import limits, workbooks
from taskbook.sheets import members

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls")
# An attached list may be XML too, so an XForm is known by its root.
XFORM_START = re.compile(rb"<(\w+:)?html[\s>]")

# A file's name and its bytes.
File = tuple[str, bytes]


@dataclass(frozen=True)
class Pack:
    """A form, if there is one, and the other files by name."""

    form: File | None
    files: dict[str, bytes]

    def required_form(self) -> File:
        if self.form is None:
            raise Invalid("There is no form here. Give an XLSForm (XLSX or XLS) or an XForm (XML).")
        limits.check_size(len(self.form[1]), limits.MAX_FORM_BYTES, "The form is")
        return self.form


def unpack(given: Iterable[File]) -> Pack:
    """Return the form and the other files. Folders in a ZIP do not count, as in Collect."""
    forms = []
    files: dict[str, bytes] = {}
    total = 0
    for number, (name, data) in enumerate(_opened(given), start=1):
        total += len(data)
        limits.check_count(number, limits.MAX_FILES, "files")
        limits.check_size(total, limits.MAX_TOTAL_BYTES, "Together, the files are")
        _check_one(name, len(data))
        if _is_form(name, data):
            forms.append((name, data))
        elif files.setdefault(name, data) != data:
            raise Invalid(f'Two different files are named "{printable(name)}". Keep one.')
    if len(forms) > 1:
        names = " and ".join(f'"{printable(name)}"' for name, _ in forms[:2])
        raise Invalid(f"Both {names} may be the form. Give only one, and its lists as CSV.")
    return Pack(forms[0] if forms else None, files)


def _opened(given: Iterable[File]) -> Iterator[File]:
    for name, data in given:
        file = io.BytesIO(data)
        if not members.is_archive(file, name):
            yield unicodedata.normalize("NFC", name), data
            continue
        for member in members.of_zip(file):
            _check_one(member.path, member.size)
            try:
                yield member.parts[-1], member.read()
            except members.Unreadable:
                raise Invalid(f'"{printable(member.path)}" in the ZIP is damaged.') from None


def _check_one(name: str, size: int) -> None:
    limits.check_size(size, limits.MAX_ATTACHMENT_BYTES, f'"{printable(name)}" is')


def _is_form(name: str, data: bytes) -> bool:
    ending = PurePosixPath(name).suffix.lower()
    if ending in WORKBOOK_ENDINGS or (not ending and workbooks.is_workbook(data)):
        return True
    # Without the zeros, the start of UTF-16 reads as ASCII.
    start = data[:20_000].replace(b"\0", b"")
    return ending in (".xml", ".xhtml", "") and bool(XFORM_START.search(start))
