"""A file dropped in the browser: a worker reads it, the user checks the preview, and it loads."""

import os
import re
import tempfile
import unicodedata
from collections.abc import Collection
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from pathlib import PurePath
from typing import IO

from sqlalchemy import ColumnElement, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import Refusal, TooLarge, WrongState
from taskbook.messages.imports import UploadDiscarded
from taskbook.services.books import books, importing
from taskbook.services.jobs import pieces, queue, registry
from taskbook.services.jobs.registry import Lane
from taskbook.services.transfer.imports import endings, loading, planning, previews, staging, turns
from taskbook.services.transfer.imports.choices import Choices, hints_for
from taskbook.services.transfer.imports.lining_up import CopyOrNew
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.previews import Preview
from taskbook.sheets import archives, limits, members
from taskbook.sheets.decoding import UnknownEncoding
from taskbook.sheets.level_folders import FolderColumns
from taskbook.sheets.table import Table
from taskbook.tables import Book, Import, ImportStatus, User

JOB = "import"
KEPT_UNCONFIRMED = timedelta(days=1)
LONGEST_PROPOSED_SLUG = 50
PICTURES_BETWEEN_REPORTS = 50


def receive(
    db: Database,
    user: User,
    book: Book | None,
    file_name: str,
    file: IO[bytes],
    skipped: Collection[str] = (),
) -> int:
    """Keep a file for a worker to read, and return its import's id. With no book, it makes one."""
    size = file.seek(0, os.SEEK_END)
    is_zip = members.is_archive(file, file_name)
    if is_zip:
        limits.check_size(size, limits.MAX_UPLOADED_ZIP_BYTES, "The ZIP is")
        members.of_zip(file)  # Only for its refusal, before anything is stored.
    else:
        limits.check_size(size)
    # As no book's, since an erasure in any book may have to delete it.
    upload_id = pieces.write(db, file, book_id=None)
    title = PurePath(file_name).stem.replace("_", " ")
    choices = Choices(slug=book.slug if book else _slug_for(title), title=title)
    choices.kinds = dict.fromkeys(skipped, "skip")
    upload = Import(
        book_id=book.id if book else None,
        user_id=user.id,
        file_name=file_name,
        upload_id=upload_id,
        is_zip=is_zip,
        status=ImportStatus.READING,
        choices=choices.model_dump(mode="json"),
    )
    with db.write() as tx:
        discard(tx, Import.created_at < clock.now() - KEPT_UNCONFIRMED)
        pieces.keep(tx, upload_id)
        tx.add(upload)
        tx.flush()
        queue.add(tx, JOB, upload.id)
    return upload.id


def _slug_for(title: str) -> str:
    """Return a short name to propose for a new book.

    >>> _slug_for("Soil survey (2025)"), _slug_for("Café études"), _slug_for("Почва")
    ('soil-survey-2025', 'cafe-etudes', 'book')
    """
    without_accents = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title.casefold()))
    words = re.findall("[a-z0-9]+", without_accents)
    return "-".join(words)[:LONGEST_PROPOSED_SLUG] or "book"


def discard(tx: Session, which: ColumnElement[bool]) -> None:
    """Forget files that were uploaded but not imported."""
    turns.fail(tx, which & Import.upload_id.is_not(None), UploadDiscarded())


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
    """Preview an upload, or load it if it is confirmed. Go on with it if an earlier try died."""
    with db.read() as tx:
        upload = tx.get_one(Import, import_id)
    if upload.status in loading.UNDER_WAY and upload.upload_id:
        try:
            _read(db, upload, upload.upload_id)
        except TooLarge as refusal:
            # No choice in a preview could mend it, so the file is not kept.
            with db.write() as tx:
                loading.mark_failed(tx, import_id, loading.cause_of(refusal))
    endings.end(db, import_id)


def _read(db: Database, upload: Import, upload_id: int) -> None:
    """Store a preview, or accept a confirmed file. A refusal leads back to the preview."""
    with db.read() as tx:
        book = tx.get(Book, upload.book_id) if upload.book_id else None
        choices = Choices.model_validate(upload.choices)
        hints = hints_for(book, choices)
        spec = books.whole_spec(tx, book) if book else None
    if book:
        importing.complete(db, book.id)
    preview = Preview()
    try:
        with ExitStack() as stack:
            # A file with no name, so that not even a crash leaves it behind.
            file = stack.enter_context(tempfile.TemporaryFile())
            with db.read() as tx:
                file.writelines(pieces.read(tx, upload_id))
            if upload.is_zip:
                columns = FolderColumns.of(book.spec if book else None)
                table = stack.enter_context(archives.open_zip(file, hints, columns))
            else:
                table = archives.read_sheet(file, hints)
            if book and spec:
                preview = previews.of_book(table, choices, book, spec)
            else:
                preview = previews.of_new_book(table, choices)
            plan = _plan(db, table, book, choices, upload.file_name)
            plan = loading.with_pictures(db, plan, table, partial(_show_progress, db, upload))
            preview = previews.of_plan(table, plan)
            if upload.status is ImportStatus.RUNNING:
                loading.accept(db, upload.id, plan)
                return
        with db.read() as tx:
            previews.add_summary(preview, loading.dry_run(tx, plan))
    except CopyOrNew as question:
        preview.doubt = question.doubt
    except UnknownEncoding as question:
        preview.code_pages = question.samples
    except TooLarge:
        raise
    except Refusal as refusal:
        preview.problem = loading.cause_of(refusal)
    staging.clear(db, upload.id)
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
