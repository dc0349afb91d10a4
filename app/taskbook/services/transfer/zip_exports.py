"""A book as a ZIP of one sheet and the files that its cells name, which imports again."""

import io
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO, Any
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from sqlalchemy import Row, select

from taskbook import clock
from taskbook.db import Database
from taskbook.services.books import usable
from taskbook.services.books.access import Visit
from taskbook.services.transfer import exports, held_photos
from taskbook.sheets import writing
from taskbook.sheets.limits import MEGABYTE
from taskbook.spec import jpegs
from taskbook.tables import Book, Record, RecordFile, StoredPhoto

READABLE_FILE = 0o100644 << 16  # A member's mode, where a ZIP keeps it.


class _Outflow(io.RawIOBase):
    """What `zipfile` has written, and has yet to be sent."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        taken = b"".join(self._pieces)
        self._pieces.clear()
        return taken


def chunks(db: Database, book: Book, plain: bool, reader: Visit | None = None) -> Iterator[bytes]:
    """Yield the ZIP a piece at a time. No transaction is open while a piece waits to be taken."""
    outflow = _Outflow()
    with tempfile.TemporaryFile() as sheet, ZipFile(outflow, "w") as archive:
        photos = _write_sheet(db, book, plain, reader, sheet)
        entry = _entry(f"{book.slug}.csv")
        entry.file_size = sheet.tell()  # By which `zipfile` knows whether it needs ZIP64.
        sheet.seek(0)
        with archive.open(entry, "w") as member:
            while piece := sheet.read(MEGABYTE):
                member.write(piece)
                yield outflow.take()
        for path, (record_id, digest) in photos.items():
            with db.read() as tx:
                stored = select(StoredPhoto.jpeg).filter_by(record_id=record_id, digest=digest)
                jpeg = tx.scalar(stored)
            # It may have been erased since the sheet was written.
            if jpeg is not None:
                archive.writestr(_entry(path), jpegs.without_tags(jpeg), compresslevel=0)
                yield outflow.take()
        for record_id, uuid, name in [] if plain else _recordings(db, book):
            with db.read() as tx:
                data = tx.scalar(select(RecordFile.data).filter_by(record_id=record_id, name=name))
            if data is not None:
                path = f"files/{uuid}/{held_photos.safe_file_name(name)}"
                archive.writestr(_entry(path), data, compresslevel=0)
                yield outflow.take()
    yield outflow.take()


def _recordings(db: Database, book: Book) -> Sequence[Row[int, UUID, str]]:
    """Return the name of each recording or document, after its record's id and UUID."""
    listed = select(Record.id, Record.uuid, RecordFile.name).join(RecordFile)
    with db.read() as tx:
        return tx.execute(listed.where(usable.in_book(book)).order_by(Record.id)).all()


def _write_sheet(
    db: Database, book: Book, plain: bool, reader: Visit | None, file: IO[bytes]
) -> dict[str, tuple[int, str]]:
    """Write the sheet, and return the record's id and the digest of each path that it names."""
    photos: dict[str, tuple[int, str]] = {}
    # Windows would unpack paths that differ only in case to one file.
    spellings: dict[str, str] = {}
    with db.read() as tx:
        # A file's name can name a subject, which a plain export does not.
        held = [] if plain else held_photos.of_book(tx, book)
        names = {(photo.record_id, photo.digest): photo.name for photo in held}

        def path_of(record_id: int, digest: str) -> str:
            path = held_photos.export_name(digest, names.get((record_id, digest)))
            path = spellings.setdefault(path.casefold(), path)
            photos.setdefault(path, (record_id, digest))
            return path

        writing.write(exports.rows(tx, book, plain, path_of, reader), file, xlsx=False)
    return photos


def _entry(path: str) -> ZipInfo:
    """Return a member that is deflated, as some programs cannot read any other from a stream."""
    entry = ZipInfo(path, clock.now().timetuple()[:6])
    entry.compress_type = ZIP_DEFLATED
    entry.external_attr = READABLE_FILE
    return entry
