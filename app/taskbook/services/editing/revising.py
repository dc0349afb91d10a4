"""Giving records new values, one or a hundred thousand, with all that follows from them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.services.books import books
from taskbook.services.labels import entered_facts, quorums, verdicts, waiting
from taskbook.services.labels.entered_facts import Corrected
from taskbook.services.records import flags, send_backs, writer
from taskbook.services.records.writer import NextRevision
from taskbook.spec import Field, Values, conversions
from taskbook.spec.values import value_of
from taskbook.tables import Book, Record, Revision


class Update(NamedTuple):
    """All of a record's values, already checked against this version of the spec."""

    record_id: int
    values: Values
    version: int
    as_written: Mapping[str, str] | None = None
    # For those that come beside the values. None leaves it to the values, and "" takes it away.
    subject: str | None = None
    reference: str | None = None
    photos: Mapping[str, bytes] | None = None
    says_the_same: bool = False  # It only restates the values, so votes stand.


class _StoredRecord(NamedTuple):
    id: int
    subject: str | None
    reference: str | None
    entered_at: datetime


class _StoredRevision(NamedTuple):
    record_id: int
    number: int
    same_as: int | None
    values: Values


def revise(
    tx: Session,
    book: Book,
    updates: Sequence[Update],
    user_id: int | None,
    import_id: int | None = None,
    is_undo: bool = False,
    answers_requests: bool = False,
) -> list[int]:
    """Store a revision for each update that changes its record, and return those records' ids.

    Votes stand for as long as the values that they judged do, whatever the record is called. Late
    results follow the reference by which they came. An erased record is passed over. A record that
    was sent back stays so, unless the revision `answers_requests`.
    """
    if not updates:
        return []
    waiting.lock(tx, book)
    by_record = {update.record_id: update for update in updates}
    reviser = _Reviser(tx, book)
    revised: list[int] = []
    references: set[str | None] = set()
    for record_ids in db.slices(sorted(by_record)):
        records = _lock(tx, record_ids)
        quorums.catch_up(tx, book, record_ids)
        past = _revisions(tx, record_ids)
        rows = [
            row
            for record in records
            if record.id in past
            and (row := reviser.next_revision(record, past[record.id], by_record[record.id]))
        ]
        writer.revise(tx, book, rows, user_id, import_id, is_undo)
        flags.review(tx, book, [row.record_id for row in rows])
        if not answers_requests:
            send_backs.keep_open(tx, [row.record_id for row in rows])
        to_judge = [
            row.record_id for row in rows if row.same_as != _first_like(past[row.record_id][-1])
        ]
        verdicts.settle_corrected(tx, book, to_judge)
        corrected = (
            Corrected(row.record_id, row.version, past[row.record_id][-1].values, row.document)
            for row in rows
        )
        entered_facts.follow(tx, book, corrected)
        renamed = {
            row.record_id: row.renamed["reference"]
            for row in rows
            if row.renamed and "reference" in row.renamed
        }
        waiting.release(tx, book, {record_id: new for record_id, (_, new) in renamed.items()})
        references.update(*renamed.values())
        revised += [row.record_id for row in rows]
    if references:
        waiting.match(tx, book, spelt_like=list(filter(None, references)))
    return revised


class _Reviser:
    """Works out next revisions, reading each version of the spec once."""

    def __init__(self, tx: Session, book: Book) -> None:
        self._whole = books.whole_spec(tx, book)
        self._made = [field for field in book.spec.entered.values() if field.made_from]
        self._spec_at = cache(lambda version: books.spec_at(tx, book, version) or book.spec)
        self._instant_of = cache(clock.instant_of)

    def next_revision(
        self, record: _StoredRecord, past: Sequence[_StoredRevision], update: Update
    ) -> NextRevision | None:
        """Return what the update makes of the record, or None if it changes nothing."""
        spec = self._spec_at(update.version)
        # A field that has been retired still names and dates the records that have it.
        subject_field = spec.subject_field or self._whole.subject_field
        reference_field = spec.reference_field or self._whole.reference_field
        date = value_of(spec.date_field or self._whole.date_field, update.values)
        old = past[-1].values
        new = self._with_converted(old, update.values)
        subject = _name(record.subject, update.subject, subject_field, old, new)
        reference = _name(record.reference, update.reference, reference_field, old, new)
        names = {"subject": [record.subject, subject], "reference": [record.reference, reference]}
        renamed = {kind: pair for kind, pair in names.items() if pair[0] != pair[1]}
        if new == old and not renamed:
            return None
        name_keys = [field.key for field in (subject_field, reference_field) if field]
        judged = _without(new, name_keys)
        alike = (
            earlier for earlier in reversed(past) if _without(earlier.values, name_keys) == judged
        )
        return NextRevision(
            record_id=record.id,
            number=past[-1].number + 1,
            version=update.version,
            document=new,
            as_written=update.as_written or None,
            renamed=renamed or None,
            same_as=next(map(_first_like, past[-1:] if update.says_the_same else alike), None),
            subject=subject,
            reference=reference,
            observed_at=self._instant_of(date) or record.entered_at,
            photos=update.photos,
        )

    def _with_converted(self, old: Values, new: Values) -> Values:
        """Carry the correction of a retired field on to the one that was made from it."""
        for made in self._made:
            sources = conversions.lineage(self._whole, made)
            source = next(
                (each for each in sources if new.get(each.key) != old.get(each.key)), made
            )
            if source is not made:
                value = conversions.converted(source, made, new.get(source.key))
                new = _without(new, [made.key]) | ({} if value is None else {made.key: value})
        return new


def _name(
    stored: str | None, beside: str | None, field: Field | None, old: Values, new: Values
) -> str | None:
    """Return the subject or reference after an update: the one given, or else that of its field."""
    if beside is not None:
        return beside or None
    in_field: str | None = value_of(field, new)
    return stored if in_field == value_of(field, old) else in_field


def _first_like(revision: _StoredRevision) -> int:
    """Return the number of the first revision that shares its votes with this one."""
    return revision.same_as or revision.number


def _without(values: Values, keys: Collection[str]) -> Values:
    return {key: value for key, value in values.items() if key not in keys} if keys else values


def _lock(tx: Session, record_ids: Collection[int]) -> list[_StoredRecord]:
    records = select(Record.id, Record.subject, Record.reference, Record.entered_at).where(
        db.one_of(tx, Record.id, record_ids)
    )
    return list(map(_StoredRecord._make, tx.execute(records.order_by(Record.id).with_for_update())))


def _revisions(tx: Session, record_ids: Collection[int]) -> dict[int, list[_StoredRevision]]:
    """Return each record's revisions, oldest first."""
    stored = (
        select(Revision.record_id, Revision.number, Revision.same_as, Revision.values)
        .where(db.one_of(tx, Revision.record_id, record_ids))
        .order_by(Revision.record_id, Revision.number)
    )
    by_record = defaultdict(list)
    for revision in map(_StoredRevision._make, tx.execute(stored).all()):
        by_record[revision.record_id].append(revision)
    return by_record
