"""Taking back a finished import, so that the book is as if its file had never come."""

from collections import defaultdict
from contextlib import suppress

from sqlalchemy import (
    ColumnElement,
    SQLColumnExpression,
    delete,
    exists,
    func,
    literal,
    select,
    update,
)
from sqlalchemy.orm import Session

from taskbook.db import UNSYNCHRONISED, slices
from taskbook.errors import WrongState
from taskbook.messages.audit import Action
from taskbook.messages.imports import ImportUndone
from taskbook.services.books import books, usable
from taskbook.services.editing import drafts
from taskbook.services.events import audit, changes
from taskbook.services.labels import waiting
from taskbook.services.labels import writer as label_writer
from taskbook.services.records import unread_photos
from taskbook.services.transfer.imports import handing_over, reverting, snapshots, turns
from taskbook.services.transfer.imports.choices import Reading
from taskbook.services.transfer.imports.handing_over import Heirs
from taskbook.services.transfer.imports.snapshots import NO_RECORD
from taskbook.tables import (
    Book,
    CellConflict,
    Import,
    ImportStatus,
    Label,
    Record,
    RecordStatus,
    Revision,
    User,
    WaitingFact,
)


def undo(tx: Session, user: User, import_id: int) -> ImportUndone:
    """Take back an import's records, updates and facts, but for those that a later file gave too.

    Its records are withdrawn with all that they hold, and importing it again brings them back.
    """
    import_ = tx.get_one(Import, import_id)
    if import_.book_id is None:
        raise WrongState("Only a finished import can be undone.")
    book = books.locked(tx, tx.get_one(Book, import_.book_id))
    # Before the import's row, to which whoever is moving one of its results must still refer.
    waiting.lock(tx, book)
    tx.refresh(import_, with_for_update=True)
    if import_.status is not ImportStatus.FINISHED:
        raise WrongState("Only a finished import can be undone.")
    import_.status = ImportStatus.UNDONE
    turns.stop_others(tx, book)

    files = snapshots.stored(tx, book)
    heirs = Heirs(import_id, files)
    withdrawn, kept = _withdraw_records(tx, book, import_id, heirs)
    results = _take_back_facts(tx, book, import_id, heirs)
    reverted = reverting.revert(tx, user, book, import_id, files)
    tx.execute(delete(CellConflict).filter_by(import_id=import_id))
    unread_photos.forget_unused(tx, book, keep_asked=True)
    _narrow_spec(tx, user, book, import_)
    _forget_reading(tx, book)
    waiting.match(tx, book)
    changes.note(tx, book.id)
    audit.log(tx, user, Action.IMPORT_UNDONE, book.id, file=import_.file_name)
    return ImportUndone(withdrawn=withdrawn, kept=kept, reverted=reverted, results=results)


def _withdraw_records(tx: Session, book: Book, import_id: int, heirs: Heirs) -> tuple[int, int]:
    """Withdraw the import's records, and return how many went and how many have heirs."""
    are_its = (Record.book_id == book.id) & (Record.import_id == import_id)
    record_ids = tx.scalars(select(Record.id).where(are_its)).all()
    shown = select(func.count()).where(are_its, usable.in_book(book))
    shown_before = tx.execute(shown).scalar_one()
    handing_over.give(tx, Record, record_ids, heirs.of_records(record_ids))
    withdrawn = tx.execute(shown).scalar_one()
    withdrawal = update(Record).values(
        status=RecordStatus.WITHDRAWN, status_before_undo=Record.status
    )
    tx.execute(withdrawal.where(are_its), execution_options=UNSYNCHRONISED)
    for part in slices(tx.scalars(select(Record.id).where(are_its)).all()):
        waiting.release(tx, book, dict.fromkeys(part))
    return withdrawn, shown_before - withdrawn


def _take_back_facts(tx: Session, book: Book, import_id: int, heirs: Heirs) -> int:
    """Retract the import's labels on others' records and its waiting results, and count them."""
    others = select(Record.id).where(
        Record.book_id == book.id, Record.import_id.is_distinct_from(import_id)
    )
    its_labels = (Label.import_id == import_id) & ~Label.retracted & Label.record_id.in_(others)
    its_results = (WaitingFact.book_id == book.id) & (WaitingFact.import_id == import_id)
    _hand_over(tx, Label, Label.record_id, its_labels, heirs)
    _hand_over(tx, WaitingFact, literal(NO_RECORD), its_results, heirs)
    counts = [
        tx.execute(select(func.count()).where(its)).scalar_one()
        for its in (its_labels, its_results)
    ]
    label_writer.retract(tx, book, its_labels)
    tx.execute(delete(WaitingFact).where(its_results))
    return sum(counts)


def _hand_over(
    tx: Session,
    table: type[Label | WaitingFact],
    record_id: SQLColumnExpression[int],
    which: ColumnElement[bool],
    heirs: Heirs,
) -> None:
    """Give each of these facts or waiting results to a later import that has it too."""
    by_target = defaultdict(list)
    rows = select(table.target, table.id, record_id, table.reference, table.value).where(which)
    for target, *row in tx.execute(rows):
        by_target[target].append(row)
    for target, its_rows in by_target.items():
        ids, record_ids, references, values = zip(*its_rows, strict=True)
        handing_over.give(tx, table, ids, heirs.of_facts(target, record_ids, references, values))


def _narrow_spec(tx: Session, user: User, book: Book, import_: Import) -> None:
    """Take back the limits and levels that the import added, unless anything may rest on them."""
    if not book.inferred or import_.made_version != book.version:
        return
    in_use = (
        exists().where(
            Import.book_id == book.id,
            Import.id > import_.id,
            Import.status == ImportStatus.FINISHED,
        )
        | exists().where(
            usable.in_book(book), usable.CURRENT_REVISION, Revision.version == book.version
        )
        | exists().where(
            usable.in_book(book),
            Label.record_id == Record.id,
            Label.created_at > import_.created_at,
            ~Label.retracted,
        )
    )
    if not tx.scalar(select(in_use)) and (earlier := books.spec_at(tx, book, book.version - 1)):
        # The book's policy may name a new level by now.
        with suppress(WrongState):
            drafts.add_version(tx, user, book, earlier)


def _forget_reading(tx: Session, book: Book) -> None:
    """Go back to reading files as the last standing import did, which may have been the fault."""
    standing = select(Import.reading).filter_by(book_id=book.id, status=ImportStatus.FINISHED)
    last = tx.scalar(standing.order_by(Import.id.desc()).limit(1))
    # The columns that were left out of a new book still have no field.
    book.reading = last or Reading(kinds=Reading.of(book).kinds).model_dump(mode="json")
