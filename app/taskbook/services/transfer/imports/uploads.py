"""A file dropped in the browser: a worker reads it, the user checks the preview, and it loads."""

import os
import re
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from pathlib import PurePath
from typing import IO

from sqlalchemy import ColumnElement, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import Refusal, Unavailable, WrongState
from taskbook.messages.imports import UploadDiscarded
from taskbook.services.books import books
from taskbook.services.jobs import queue, registry
from taskbook.services.jobs.registry import Lane
from taskbook.services.transfer.imports import loading, planning, previews, upload_parts
from taskbook.services.transfer.imports.choices import Choices, hints_for
from taskbook.services.transfer.imports.lining_up import CopyOrNew
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.previews import Preview
from taskbook.sheets import archives, limits, members
from taskbook.sheets.decoding import UnknownEncoding
from taskbook.sheets.level_folders import FolderColumns
from taskbook.sheets.table import Table
from taskbook.sheets.table import read as read_table
from taskbook.tables import Book, Import, ImportStatus, User

JOB = "import"
KEPT_UNCONFIRMED = timedelta(days=1)
LONGEST_PROPOSED_SLUG = 50
PICTURES_BETWEEN_REPORTS = 50


def receive(db: Database, user: User, book: Book | None, file_name: str, file: IO[bytes]) -> int:
    """Keep a file for a worker to read, and return its import's id. With no book, it makes one."""
    size = file.seek(0, os.SEEK_END)
    if not members.is_archive(file, file_name):
        limits.check_size(size)
        file.seek(0)
        with db.write() as tx:
            import_id = _add(tx, user, book, file_name, file.read())
            queue.add(tx, JOB, import_id)
        return import_id

    limits.check_size(size, limits.MAX_UPLOADED_ZIP_BYTES, "The ZIP is")
    members.of_zip(file)  # Only for its refusal, before anything is stored.
    with db.write() as tx:
        import_id = _add(tx, user, book, file_name, upload_parts.IN_PARTS)
    try:
        upload_parts.store(db, import_id, file)
        with db.write() as tx:
            queue.add(tx, JOB, import_id)
    except Unavailable:
        # Its parts may be what has filled the disk.
        with db.write() as tx:
            discard(tx, Import.id == import_id)
        raise
    return import_id


def _add(tx: Session, user: User, book: Book | None, file_name: str, data: bytes) -> int:
    discard(tx, Import.created_at < clock.now() - KEPT_UNCONFIRMED)
    title = PurePath(file_name).stem.replace("_", " ")
    choices = Choices(slug=book.slug if book else _slug_for(title), title=title)
    upload = Import(
        book_id=book.id if book else None,
        user_id=user.id,
        file_name=file_name,
        data=data,
        status=ImportStatus.READING,
        choices=choices.model_dump(mode="json"),
    )
    tx.add(upload)
    tx.flush()
    return upload.id


def _slug_for(title: str) -> str:
    """Return a short name to propose for a new book.

    >>> _slug_for("Soil survey (2025)"), _slug_for("Почва")
    ('soil-survey-2025', 'book')
    """
    words = re.findall("[a-z0-9]+", title.lower())
    return "-".join(words)[:LONGEST_PROPOSED_SLUG] or "book"


def discard(tx: Session, which: ColumnElement[bool]) -> None:
    """Forget files that were uploaded but not imported."""
    tx.execute(
        update(Import)
        .where(which, Import.data.is_not(None))
        .values(status=ImportStatus.FAILED, data=None, preview=None, messages=[UploadDiscarded()])
    )
    upload_parts.clear(tx)


def choose(tx: Session, import_id: int, choices: Choices, load: bool) -> None:
    """Have a previewed file read again with these choices, and with `load` imported too."""
    upload = tx.get_one(Import, import_id, with_for_update=True)
    if upload.status is not ImportStatus.PREVIEWED:
        raise WrongState("This file is being read, or has been dealt with.")
    now, before = choices.hints, Choices.model_validate(upload.choices).hints
    if (now.sheet, now.header, now.encoding) != (before.sheet, before.header, before.encoding):
        # The file then has other columns, which the user has yet to see.
        choices = Choices(slug=choices.slug, title=choices.title, hints=now)
        load = False
    upload.choices = choices.model_dump(mode="json")
    upload.status = ImportStatus.RUNNING if load else ImportStatus.READING
    queue.add(tx, JOB, import_id)


@registry.register(JOB, Lane.IMPORT, on_failure=loading.mark_failed)
def process(db: Database, import_id: int) -> None:
    """Preview an upload, or load it if it is confirmed. Any refusal leads back to the preview."""
    with db.read() as tx:
        upload = tx.get_one(Import, import_id)
        if upload.status not in loading.UNDER_WAY or upload.data is None:
            return
        book = tx.get(Book, upload.book_id) if upload.book_id else None
        choices = Choices.model_validate(upload.choices)
        hints = hints_for(book, choices)
        spec = books.whole_spec(tx, book) if book else None
        is_zip = upload_parts.exist(tx, import_id)
    preview = Preview()
    try:
        with ExitStack() as stack:
            if is_zip:
                file = stack.enter_context(upload_parts.joined(db, import_id))
                columns = FolderColumns.of(book.spec if book else None)
                table = stack.enter_context(archives.open_zip(file, hints, columns))
            else:
                table = read_table(upload.data, hints)
            if book and spec:
                preview = previews.of_book(table, choices, book, spec)
            else:
                preview = previews.of_new_book(table, choices)
            plan = _plan(db, table, book, choices, upload.file_name)
            plan = loading.with_pictures(db, plan, table, partial(_show_progress, db, upload))
            preview = previews.of_plan(table, plan)
            if upload.status is ImportStatus.RUNNING:
                loading.load(db, import_id, plan)
                return
        with db.read() as tx:
            previews.add_summary(preview, loading.dry_run(tx, plan))
    except CopyOrNew as question:
        preview.doubt = question.doubt
    except UnknownEncoding as question:
        preview.code_pages = question.samples
    except Refusal as refusal:
        preview.problem = loading.cause_of(refusal)
    _store_preview(db, upload, preview)


def _plan(db: Database, table: Table, book: Book | None, choices: Choices, file_name: str) -> Plan:
    with db.read() as tx:
        if book is None and books.find(tx, choices.slug):
            raise WrongState(
                f'There is already a book "{choices.slug}". Choose another short name.'
            )
        return planning.make(tx, table, choices, file_name)


def _show_progress(db: Database, upload: Import, done: int, total: int) -> None:
    """Say on the import's page how many pictures are read, and stop if it has been discarded."""
    if done % PICTURES_BETWEEN_REPORTS:
        return
    with db.write() as tx:
        unchanged = update(Import).filter_by(id=upload.id, status=upload.status)
        document = Preview(pictures_read=(done, total)).model_dump(mode="json")
        if tx.scalar(unchanged.values(preview=document).returning(Import.id)) is None:
            raise WrongState("The upload was discarded meanwhile.")


def _store_preview(db: Database, upload: Import, preview: Preview) -> None:
    """Store the preview, unless the upload was discarded or taken over while it was read."""
    with db.write() as tx:
        unchanged = update(Import).filter_by(id=upload.id, status=upload.status)
        document = preview.model_dump(mode="json")
        tx.execute(
            unchanged.values(status=ImportStatus.PREVIEWED, preview=document, rows=0, staged=0)
        )


def cancel(tx: Session, import_id: int) -> None:
    """Forget an upload that has not been confirmed."""
    discard(tx, (Import.id == import_id) & (Import.status != ImportStatus.RUNNING))
