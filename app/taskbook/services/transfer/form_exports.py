"""A book's form as an XLSForm, for ODK Central, KoboToolbox or another Taskbook."""

import io
from pathlib import PurePosixPath
from typing import Literal
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy.orm import Session

from taskbook.forms import writing
from taskbook.services.books import form_files
from taskbook.services.transfer.form_imports import standing
from taskbook.tables import Book


def xlsform(tx: Session, book: Book) -> tuple[bytes, Literal["xlsx", "zip"]]:
    """Return the published version's workbook, in a ZIP with its attachments if it has any."""
    workbook = writing.workbook(book.spec, _heading(tx, book))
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


def _heading(tx: Session, book: Book) -> writing.Heading:
    """Keep an imported form's id, so that its old server takes this for its next version."""
    if imported := standing.last_import(tx, book):
        form = standing.xform_of(tx, imported)
        return writing.Heading(book.title, form.form_id, f"{form.form_version}-{book.version}")
    return writing.Heading(book.title, book.slug, str(book.version))
