"""Keeps an uploaded ZIP in the database in pieces, as that is all that web and worker share."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import IO

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from taskbook.db import UNSYNCHRONISED, Database
from taskbook.errors import WrongState
from taskbook.sheets.limits import MEGABYTE
from taskbook.tables import Import, UploadPart

PART_BYTES = 4 * MEGABYTE
# What `Import.data` holds while its file is in parts.
IN_PARTS = b""


def store(db: Database, import_id: int, file: IO[bytes]) -> None:
    """Store a file, in short transactions so that terminals need not wait."""
    file.seek(0)
    waits = select(Import.id).where(Import.id == import_id, Import.data.is_not(None))
    for position, data in enumerate(iter(lambda: file.read(PART_BYTES), b"")):
        with db.write() as tx:
            if tx.scalar(waits.with_for_update()) is None:
                raise WrongState("The upload was discarded meanwhile. Choose the file again.")
            tx.execute(insert(UploadPart).values(import_id=import_id, position=position, data=data))


def exist(tx: Session, import_id: int) -> bool:
    return (
        tx.scalar(select(UploadPart.position).filter_by(import_id=import_id).limit(1)) is not None
    )


@contextmanager
def joined(db: Database, import_id: int) -> Iterator[IO[bytes]]:
    """Give the upload as a file that has no name, so that not even a crash leaves it behind."""
    parts = select(UploadPart.data).filter_by(import_id=import_id)
    with tempfile.TemporaryFile() as file:
        for position in count():
            with db.read() as tx:
                data = tx.scalar(parts.filter_by(position=position))
            if data is None:
                break
            file.write(data)
        yield file


def clear(tx: Session) -> None:
    """Delete the parts of every import that has let go of its file."""
    tx.flush()
    is_over = select(Import.id).where(Import.id == UploadPart.import_id, Import.data.is_(None))
    tx.execute(delete(UploadPart).where(is_over.exists()), execution_options=UNSYNCHRONISED)
