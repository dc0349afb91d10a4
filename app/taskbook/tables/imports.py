"""Imports, and what the book remembers of the files that they read."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.tables.base import Base, BookId, Document, Id, ImportId, Now, RecordId, UserId
from taskbook.tables.pieces import LargeValueId
from taskbook.tables.types import Scalar


class ImportStatus(StrEnum):
    READING = "reading"
    PREVIEWED = "previewed"
    RUNNING = "running"
    FINISHING = "finishing"  # It has begun to show, and can no longer fail.
    FINISHED = "finished"
    FAILED = "failed"
    UNDOING = "undoing"
    UNDONE = "undone"


class Contents(StrEnum):
    """What a file holds."""

    RECORDS = "records"
    RESULTS = "results"  # For records that are named by their references.
    EXPORT = "export"  # Our own, with each record's id.


class Import(Base):
    """One spreadsheet on its way into a book, and what became of it."""

    __tablename__ = "imports"

    id: Mapped[Id]
    book_id: Mapped[BookId | None]  # None until a new book has been made of the file.
    user_id: Mapped[UserId | None]
    file_name: Mapped[str]
    status: Mapped[ImportStatus]
    upload_id: Mapped[LargeValueId | None]  # Only while an uploaded file waits to be loaded.
    is_zip: Mapped[bool | None]
    choices: Mapped[Document | None]
    preview: Mapped[Document | None]
    # If it has failed, this is 0 once all that it staged is deleted.
    rows: Mapped[int] = mapped_column(default=0)
    staged: Mapped[int] = mapped_column(default=0)
    messages: Mapped[list[Message]] = mapped_column(default=list)
    # For Undo: the version of the spec that it published, and `Book.reading` as it left it.
    made_version: Mapped[int | None]
    reading: Mapped[Document | None]
    created_at: Mapped[Now]
    # While it is finishing: its steps, how many are done, and when they were worked out.
    journal_id: Mapped[LargeValueId | None]
    steps_done: Mapped[int] = mapped_column(default=0, server_default="0")
    compared_at: Mapped[datetime | None]
    worked_at: Mapped[datetime | None]  # When it was last finishing or undoing.
    undo: Mapped[Document | None]
    settling: Mapped[Document | None]  # Of all its conflicts at once, which has a journal too.


class StoredSnapshot(Base):
    """What an import's file said in each cell, so that a later copy shows what was edited."""

    __tablename__ = "import_snapshots"

    import_id: Mapped[ImportId] = mapped_column(primary_key=True)
    contents: Mapped[Contents]
    # Both are safetensors. The first is small, and says whether the second is worth reading.
    rows_id: Mapped[LargeValueId]
    cells_id: Mapped[LargeValueId]


class CellConflict(Base):
    """A cell that both a file and the book have changed. It waits for an admin to choose."""

    __tablename__ = "cell_conflicts"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    import_id: Mapped[ImportId] = mapped_column(primary_key=True, index=True)
    row: Mapped[int]
    value: Mapped[Any] = mapped_column(Scalar, nullable=True)  # The file's. None is a gap.


class ErasedRow(Base):
    """A digest of an erased record's row, which keeps a file from bringing the record back."""

    __tablename__ = "erased_rows"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    digest: Mapped[int] = mapped_column(primary_key=True)
