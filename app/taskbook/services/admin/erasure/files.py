"""A subject in uploads that were never confirmed, and in what is kept of imports."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.messages import Message
from taskbook.messages.erasure import NotesErased, UploadErased
from taskbook.services.admin.erasure import searching
from taskbook.services.admin.erasure.names import Names, is_distinctive
from taskbook.services.admin.erasure.traces import Traces, of_records
from taskbook.services.books import usable
from taskbook.services.jobs import pieces, queue
from taskbook.services.transfer.imports import uploads
from taskbook.services.transfer.imports.choices import Reading
from taskbook.tables import (
    Book,
    CellConflict,
    Import,
    ImportStatus,
    Label,
    PhotoOrigin,
    Record,
    Revision,
    WaitingFact,
)


@dataclass(frozen=True)
class SearchedUploads:
    """The ids of the server's unconfirmed uploads, by whether they hold the subject."""

    holding: list[int]
    doubtful: list[int]
    clean: list[int]


def search_uploads(tx: Session, book: Book, traces: Traces) -> SearchedUploads:
    """Search every book's unconfirmed uploads, and those that have no book yet."""
    uuids = of_records(tx, select(Record.uuid), Record.id, traces.erased_ids)
    names = traces.names
    # Only a file for this book can mean the subject by a record's id, or by a reference such as 7.
    names_here = Names([*names.names, *traces.references, *map(str, uuids)])
    by_outcome: dict[bool | None, list[int]] = {True: [], None: [], False: []}
    for upload in _unconfirmed(tx, book):
        wanted = names_here if upload.book_id == book.id else names
        holds = None  # Nobody can search pictures.
        if upload.upload_id and not upload.is_zip:
            holds = searching.holds(pieces.whole(tx, upload.upload_id), wanted)
        by_outcome[_names_it(upload, names) or holds].append(upload.id)
    return SearchedUploads(by_outcome[True], by_outcome[None], by_outcome[False])


def _unconfirmed(tx: Session, book: Book) -> Sequence[Import]:
    """Return the imports that still have their file, but for those that another book is loading."""
    with_file = select(Import).where(Import.upload_id.is_not(None)).order_by(Import.id)
    return [
        upload
        for upload in tx.scalars(with_file)
        if upload.status is not ImportStatus.RUNNING or upload.book_id in (None, book.id)
    ]


def naming_imports(tx: Session, book: Book, names: Names) -> list[Import]:
    """Return the book's imports, and any failed ones, whose name or notes name the subject."""
    searched = (Import.book_id == book.id) | (Import.status == ImportStatus.FAILED)
    return [row for row in tx.scalars(select(Import).where(searched)) if _names_it(row, names)]


def _names_it(row: Import, names: Names) -> bool:
    messages = [message.model_dump(mode="json") for message in row.messages]
    return names.are_in([row.file_name, row.choices, row.preview, messages])


def sources(tx: Session, traces: Traces, waiting_ids: Sequence[int]) -> set[int | None]:
    """Return the ids of the imports that brought any cell of the subject."""
    record_ids = [*traces.erased_ids, *traces.corrected]
    found = set(of_records(tx, select(Record.import_id), Record.id, record_ids))
    for model in (Revision, Label, CellConflict):
        found.update(of_records(tx, select(model.import_id), model.record_id, record_ids))
    found.update(of_records(tx, select(WaitingFact.import_id), WaitingFact.id, waiting_ids))
    return found


def erase(
    tx: Session,
    book: Book,
    names: Names,
    source_ids: Collection[int | None],
    clean_upload_ids: Collection[int],
) -> None:
    """Discard the uploads that are not known to be clean, and blank what imports say of it."""
    for upload in _unconfirmed(tx, book):
        if upload.id not in clean_upload_ids:
            _discard(tx, upload, names)
        elif upload.book_id == book.id and upload.status is not ImportStatus.RUNNING:
            _preview_again(tx, upload)
    naming = naming_imports(tx, book, names)
    for row in {*naming, *tx.scalars(select(Import).filter_by(book_id=book.id))}:
        # A refusal may quote a cell of the subject without naming it.
        if row in naming or row.id in source_ids or row.status is ImportStatus.FAILED:
            _blank(row, names)
    _forget_file_names(tx, book, names)


def discard_unconfirmed(tx: Session) -> None:
    """Discard every upload that still has its file, in any book."""
    for upload in tx.scalars(select(Import).where(Import.upload_id.is_not(None))).all():
        _discard(tx, upload, Names([]))


def _forget_file_names(tx: Session, book: Book, names: Names) -> None:
    """Forget what other records' photos were called, where that names the subject."""
    if not any(map(is_distinctive, names.names)):
        return
    in_book = usable.of_book(PhotoOrigin.record_id, book)
    called = tx.scalars(select(PhotoOrigin.name).where(in_book))
    if naming := [name for name in called if names.are_in([name, name.replace("_", " ")])]:
        forgetting = delete(PhotoOrigin).where(in_book, db.one_of(tx, PhotoOrigin.name, naming))
        tx.connection().execute(forgetting)


def forget_readings(tx: Session, book: Book, names: Names) -> None:
    """Forget the sheets and columns that are named after the subject, as ways to read files."""
    if not any(map(is_distinctive, names.names)):
        return
    imports = tx.scalars(select(Import).filter_by(book_id=book.id))
    rows: list[Book | Import] = [book, *imports]
    for row in rows:
        old = Reading.model_validate(row.reading or {})
        new = Reading(
            hints=replace(old.hints, sheet=None) if names.are_in(old.hints.sheet) else old.hints,
            kinds={name: kind for name, kind in old.kinds.items() if not names.are_in(name)},
            fields={name: key for name, key in old.fields.items() if not names.are_in(name)},
        )
        if new != old:
            row.reading = new.model_dump(mode="json")


def _discard(tx: Session, upload: Import, names: Names) -> None:
    """Fail an upload, whose job then stores nothing.

    The job is not cancelled: one that is loading holds its row while it waits for the book.
    """
    uploads.discard(tx, Import.id == upload.id)
    tx.refresh(upload)
    upload.messages = [UploadErased()]
    _blank(upload, names)


def _preview_again(tx: Session, upload: Import) -> None:
    """Have a file compared with the book anew, as its preview counts and quotes the book's rows."""
    queue.cancel(tx, uploads.JOB, upload.id)
    upload.status = ImportStatus.READING
    upload.preview = None
    queue.add(tx, uploads.JOB, upload.id)


def _blank(row: Import, names: Names) -> None:
    """Take the names out of an import's file name, and drop all that could quote its cells."""
    row.file_name = names.blank(row.file_name)
    row.preview = None
    if names.are_in(row.choices):
        row.choices = None
    kept = [message for message in row.messages if _only_counts(message)]
    if len(kept) < len(row.messages):
        row.messages = [*(message for message in kept if message != NotesErased()), NotesErased()]


def _only_counts(message: Message) -> bool:
    return all(isinstance(argument, int | None) for _, argument in message)
