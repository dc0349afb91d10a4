"""Sends a table as a file."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Literal

from fastapi import Response
from fastapi.responses import StreamingResponse

from taskbook.db import Database
from taskbook.services.books.access import Visit
from taskbook.services.transfer import exports, form_exports, zip_exports
from taskbook.sheets import writing
from taskbook.sheets.writing import OUR_STYLE, FurtherSheets, OutputRow, Style

Format = Literal["csv", "xlsx"]
ExportFormat = Literal["csv", "xlsx", "zip"]
MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}
CHUNK_BYTES = 2**16


def attachment(name: str) -> dict[str, str]:
    """Return the header that saves a response as a file. `name` must never be a user's text."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def table(
    rows: Iterable[OutputRow],
    name: str,
    format: Format,
    style: Style = OUR_STYLE,
    further: FurtherSheets = (),
) -> Response:
    """Return the rows as a download.

    They go to a temporary file first, so that a slow download holds no transaction.
    """
    file = tempfile.TemporaryFile()  # noqa: SIM115
    writing.write(rows, file, xlsx=format == "xlsx", style=style, further=further)
    headers = attachment(f"{name}.{format}")
    return StreamingResponse(_chunks(file), headers=headers, media_type=MEDIA_TYPES[format])


def export(db: Database, visit: Visit, plain: bool, format: ExportFormat) -> Response:
    """Return a book's records as a download. A ZIP has its files, and is sent as it is made."""
    slug = visit.book.slug
    if format != "zip":
        with exports.download(db, visit, plain, format) as (rows, repeats):
            return table(rows, slug, format, further=repeats)
    exports.note(db, visit, format)
    chunks = zip_exports.chunks(db, visit.book, plain)
    return StreamingResponse(
        chunks, headers=attachment(f"{slug}.zip"), media_type="application/zip"
    )


def xlsform(db: Database, visit: Visit) -> Response:
    """Return a book's form as a download."""
    with db.read() as tx:
        data, format = form_exports.xlsform(tx, visit.book)
    headers = attachment(f"{visit.book.slug}-form.{format}")
    return Response(data, headers=headers, media_type=MEDIA_TYPES[format])


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")
