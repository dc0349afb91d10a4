"""Sends a table as a file."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from threading import Semaphore
from typing import IO, Literal

from fastapi import Response
from fastapi.responses import StreamingResponse

from taskbook.db import Database
from taskbook.errors import Unavailable
from taskbook.services.books.access import Visit
from taskbook.services.transfer import exports, form_exports, zip_exports
from taskbook.sheets import writing
from taskbook.sheets.writing import OUR_STYLE, FurtherSheets, OutputRow, Style
from taskbook.web.giving_way import giving_way

Format = Literal["csv", "xlsx"]
ExportFormat = Literal["csv", "xlsx", "zip"]
MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}
CHUNK_BYTES = 2**16
BYTES_KEPT_IN_MEMORY = 2**22
EXPORTS_AT_ONCE = 2

# Further exports wait, as each takes a connection and a share of the process from terminals.
exporting = Semaphore(EXPORTS_AT_ONCE)


class NoRoom(Unavailable):
    """A temporary file could not be written."""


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
    file = tempfile.SpooledTemporaryFile(BYTES_KEPT_IN_MEMORY)  # noqa: SIM115
    with _needing_room(), giving_way():
        writing.write(rows, file, xlsx=format == "xlsx", style=style, further=further)
        file.flush()
    return _streamed(_chunks(file), name, format)


def export(db: Database, visit: Visit, plain: bool, format: ExportFormat) -> Response:
    """Return a book's records as a download. A ZIP has its files, and is sent as it is made."""
    book = visit.book
    reader = exports.reader_in(visit)
    exports.note(db, visit, format)
    if format == "zip":
        chunks = zip_exports.chunks(db, book, plain, reader)
        with exporting, _needing_room(), giving_way():
            first = next(chunks)
        return _streamed(chain([first], chunks), book.slug, format)
    try:
        with exporting, db.read() as tx:
            rows, repeats = exports.sheets(tx, book, plain, format == "xlsx", reader)
            return table(rows, book.slug, format, further=repeats)
    except NoRoom:
        if format != "csv":
            raise

    def without_a_file() -> Iterator[bytes]:
        with db.read() as tx:
            yield from writing.csv_file(exports.rows(tx, book, plain, reader=reader))

    return _streamed(without_a_file(), book.slug, format)


@contextmanager
def _needing_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NoRoom(
            "The server cannot write this file, as its disk may be full. "
            "A book's export as CSV needs no room."
        ) from error


def _streamed(chunks: Iterator[bytes], name: str, format: ExportFormat) -> Response:
    headers = attachment(f"{name}.{format}")
    return StreamingResponse(chunks, headers=headers, media_type=MEDIA_TYPES[format])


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
