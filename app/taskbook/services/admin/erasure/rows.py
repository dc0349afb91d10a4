"""Deleting a subject's records, and the rows about them that are tied to no record."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.admin.erasure.cases import CaseMatcher
from taskbook.services.admin.erasure.scopes import Scope
from taskbook.services.admin.erasure.traces import Traces, renamings
from taskbook.services.answers import held_photos
from taskbook.services.books import usable
from taskbook.services.records import unread_photos
from taskbook.spec.rows import texts_in
from taskbook.spec.text import folded
from taskbook.tables import (
    Base,
    Book,
    CellConflict,
    Conflict,
    Label,
    LoggedAnswer,
    Record,
    RecordFile,
    RecordStatus,
    Revision,
    StoredPhoto,
    WaitingFact,
)

READ_AT_ONCE = 5000


class LooseRows(NamedTuple):
    """The rows about a subject that are tied to none of its records."""

    answer_ids: list[int]
    waiting_ids: list[int]
    # Results that came under its references: the id of each one's record, by the label's.
    strayed: dict[int, int]


def find_loose(tx: Session, scope: Scope, traces: Traces) -> LooseRows:
    late = select(Label.id, Label.record_id, Label.reference).join(Record)
    results = tx.execute(late.where(scope.records, Label.reference.is_not(None)))
    strayed = {
        row.id: row.record_id for row in results if folded(row.reference) in traces.own_references
    }
    return LooseRows(_answers(tx, scope, traces), _waiting(tx, scope.book, traces), strayed)


def _answers(tx: Session, scope: Scope, traces: Traces) -> list[int]:
    """Return the ids of the logged answers about the subject, beside those of its records.

    One that names no subject, and is tied to no record, is known by its reference or its values.
    """
    matcher = CaseMatcher(traces.cases)
    references = traces.references
    logged = select(
        LoggedAnswer.id,
        LoggedAnswer.record_id,
        LoggedAnswer.subject,
        LoggedAnswer.reference,
        LoggedAnswer.inputs,
    ).where(
        scope.answers,
        LoggedAnswer.record_id.is_(None)
        | LoggedAnswer.subject.is_not(None)
        | LoggedAnswer.reference.is_not(None),
    )
    found = []
    for row in tx.execute(logged.execution_options(yield_per=READ_AT_ONCE)):
        reference = folded(row.reference or "")
        subject = folded(row.subject or "")
        is_named = reference in traces.own_references or subject in traces.folded_names
        is_nobodys = row.record_id is None and row.subject is None
        if is_named or (
            is_nobodys and (reference in references or matcher.matches(json.loads(row.inputs)))
        ):
            found.append(row.id)
    return found


def _waiting(tx: Session, book: Book, traces: Traces) -> list[int]:
    """Return the ids of the results that wait under any reference of the subject."""
    waiting = select(WaitingFact.id).filter_by(book_id=book.id)
    return [
        waiting_id
        for references in db.slices(sorted(traces.references))
        for waiting_id in tx.scalars(waiting.where(WaitingFact.folded_reference.in_(references)))
    ]


def erase(tx: Session, book: Book, traces: Traces, loose: LooseRows) -> None:
    """Delete the subject's rows."""
    for model, ids in ((LoggedAnswer, loose.answer_ids), (WaitingFact, loose.waiting_ids)):
        for some_ids in db.slices(ids):
            tx.execute(delete(model).where(model.id.in_(some_ids)))
    for record_ids in db.slices(traces.erased_ids):
        _erase_records(tx, record_ids)
    for record_id, numbers in traces.corrected.items():
        _strip_revisions(tx, tx.get_one(Record, record_id), numbers)
    for conflict in traces.conflicts:
        tx.delete(conflict)
    for record_id in {*traces.corrected, *(conflict.record_id for conflict in traces.conflicts)}:
        _delete_unused_files(tx, record_id)
    # Also those of every photo that was only asked about, as any of them may be the subject's.
    unread_photos.forget_unused(tx, book)
    held_photos.forget(tx, book)
    _erase_former_names(tx, book, traces)
    _erase_cell_conflicts(tx, book, traces)
    _erase_strayed_results(tx, list(loose.strayed))


def _erase_records(tx: Session, record_ids: Sequence[int]) -> None:
    """Delete every row of these records, and leave each as a tombstone."""
    # The tables are not listed, so that a new one cannot be forgotten.
    for table in reversed(Base.metadata.sorted_tables):
        if "record_id" in table.c:
            tx.execute(delete(table).where(table.c.record_id.in_(record_ids)))
    tx.execute(
        update(Record)
        .where(Record.id.in_(record_ids))
        .values(
            status=RecordStatus.WITHDRAWN,
            status_before_undo=None,
            observed_at=Record.received_at,
            subject=None,
            reference=None,
            folded_reference=None,
            import_id=None,
            device_time=None,
            entry_seconds=None,
        )
    )


def _strip_revisions(tx: Session, record: Record, numbers: Collection[int]) -> None:
    """Leave in these earlier revisions only the values that the record still has."""
    current = tx.get_one(Revision, (record.id, record.revision)).values
    for number in numbers:
        revision = tx.get_one(Revision, (record.id, number))
        kept = {key: value for key, value in revision.values.items() if current.get(key) == value}
        written = revision.as_written or {}
        revision.values = kept
        revision.as_written = {key: written[key] for key in written if key in kept} or None
    tx.execute(delete(LoggedAnswer).filter_by(record_id=record.id))


def _delete_unused_files(tx: Session, record_id: int) -> None:
    documents = [
        *tx.scalars(select(Revision.values).filter_by(record_id=record_id)),
        *tx.scalars(select(Conflict.values).filter_by(record_id=record_id)),
        *tx.scalars(select(CellConflict.value).filter_by(record_id=record_id)),
    ]
    named = set(texts_in(documents))
    for model, name in ((StoredPhoto, StoredPhoto.digest), (RecordFile, RecordFile.name)):
        tx.execute(delete(model).where(model.record_id == record_id, name.not_in(named)))


def _erase_former_names(tx: Session, book: Book, traces: Traces) -> None:
    """Take the subject and its references out of the history of records that once had them."""
    gone = {"subject": traces.folded_names, "reference": traces.own_references}
    for record_id, number, renamed in renamings(tx, book):
        former = {
            name
            for kind, pair in renamed.items()
            for name in pair
            if folded(name or "") in gone[kind]
        }
        if not former:
            continue
        tx.get_one(Revision, (record_id, number)).renamed = {
            kind: [None if name in former else name for name in pair]
            for kind, pair in renamed.items()
        }
        before = tx.scalars(
            select(Revision).where(Revision.record_id == record_id, Revision.number < number)
        )
        keys = traces.reference_keys
        for revision in before.all():
            revision.values = {
                key: value
                for key, value in revision.values.items()
                if key not in keys or value not in former
            }


def _erase_cell_conflicts(tx: Session, book: Book, traces: Traces) -> None:
    """Delete the waiting cells of each file's row that gave another record to the subject."""
    names = traces.names
    cells = tx.scalars(
        select(CellConflict).where(usable.of_book(CellConflict.record_id, book))
    ).all()
    rows = {(cell.import_id, cell.row) for cell in cells if names.are_in(cell.value)}
    for cell in cells:
        if (cell.import_id, cell.row) in rows:
            tx.delete(cell)


def _erase_strayed_results(tx: Session, label_ids: Sequence[int]) -> None:
    """Deal with results that came under the subject's references, and went to other records.

    One that was taken back is deleted. One that stands is that record's, and loses the reference.
    """
    for some_ids in db.slices(label_ids):
        tx.execute(delete(Label).where(Label.id.in_(some_ids), Label.retracted))
        tx.execute(update(Label).where(Label.id.in_(some_ids)).values(reference=None))
