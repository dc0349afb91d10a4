"""A book's form as an XLSForm, for ODK Central, KoboToolbox or another Taskbook."""

import io
from pathlib import PurePosixPath
from typing import Literal
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy.orm import Session

from taskbook.forms import writing
from taskbook.services.books import form_files
from taskbook.tables import Book


def xlsform(tx: Session, book: Book) -> tuple[bytes, Literal["xlsx", "zip"]]:
    """Return the published version's workbook, in a ZIP with its attachments if it has any."""
    workbook = writing.workbook(
        book.spec, writing.Heading(book.title, book.slug, str(book.version))
    )
    attached = {
        PurePosixPath(name.replace("\\", "/")).name: data
        for name, digest in book.spec.attachments.items()
        if (data := form_files.read(tx, book, digest)) is not None
    }
    if not attached:
        return workbook, "xlsx"
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, data in (attached | {f"{book.slug}.xlsx": workbook}).items():
            archive.writestr(name, data)
    return file.getvalue(), "zip"
