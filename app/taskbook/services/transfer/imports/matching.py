"""Finds each row's record: by our own id, else by its reference, else by its place in a copy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import slices
from taskbook.messages import Message
from taskbook.messages.imports import (
    RecordErased,
    RecordWithdrawn,
    ReferenceAmbiguous,
    ReferenceRepeated,
    ReferencesShared,
    SubjectHasNoOneRecord,
)
from taskbook.services.records import references
from taskbook.services.records.references import Candidate
from taskbook.services.transfer.imports import (
    digests,
    erasing,
    lasting_ids,
    lining_up,
    picture_matching,
    reuse,
    subjects,
)
from taskbook.services.transfer.imports.digests import GAP, NOWHERE, Positions
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.snapshots import NO_RECORD, Snapshot
from taskbook.tables import Book, Contents, Record, RecordStatus

CANDIDATES_NAMED = 5


@dataclass
class Matches:
    """What each row of a file is to a book. A row that has no record and is not left out is new."""

    record_ids: Positions
    left_out: dict[int, Message] = field(default_factory=dict)  # By the row's position.
    # The undone import of each record that the file brings back, by the record's id.
    restored: dict[int, int] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)

    @property
    def unmatched(self) -> list[int]:
        positions = np.flatnonzero(self.record_ids == NO_RECORD).tolist()
        return [position for position in positions if position not in self.left_out]


def find(tx: Session, plan: Plan, file: Snapshot, earlier: Sequence[Snapshot]) -> Matches:
    """Match a file's rows, or raise `lining_up.CopyOrNew` if the user must say what the file is."""
    matches = Matches(np.full(len(file), NO_RECORD))
    if plan.book and plan.contents is Contents.RESULTS:
        _match_results(tx, plan.book, plan, matches)
        for position in erasing.erased_rows(tx, plan, file, matches.unmatched, is_copy=False):
            matches.left_out[position] = RecordErased(row=plan.rows.numbers[position])
        return matches
    if plan.book:
        _match_records(tx, plan.book, plan, file, earlier, matches)
    _note_shared_references(plan, matches)
    return matches


def _match_results(tx: Session, book: Book, plan: Plan, matches: Matches) -> None:
    """Match each row whose reference names one record. The others' results will wait."""
    texts = plan.references
    if plan.names_subjects:
        _match_subjects(tx, book, plan, matches)
        return
    found = references.find(tx, book, set(filter(None, texts)))
    only_ids = {text: records[0].id for text, records in found.items() if len(records) == 1}
    matches.record_ids[:] = [only_ids.get(text or "", NO_RECORD) for text in texts]


def _match_subjects(tx: Session, book: Book, plan: Plan, matches: Matches) -> None:
    """Match each result whose subject has one record. Without a reference, no other can wait."""
    found = subjects.find(tx, book, set(filter(None, plan.references)))
    for position, subject in enumerate(plan.references):
        record_ids = found.get(subject or "", [])
        if len(record_ids) == 1:
            matches.record_ids[position] = record_ids[0]
        else:
            row = plan.rows.numbers[position]
            matches.left_out[position] = SubjectHasNoOneRecord(row=row, records=len(record_ids))


def _match_records(
    tx: Session,
    book: Book,
    plan: Plan,
    file: Snapshot,
    earlier: Sequence[Snapshot],
    matches: Matches,
) -> None:
    if tx.scalar(select(Record.id).where(Record.book_id == book.id).limit(1)) is None:
        return
    _match_ids(tx, book, plan.rows.uuids or [], matches)
    if plan.rows.submitted is None:
        _match_by_values(tx, book, plan, file, earlier, matches)
    else:
        lasting_ids.match(tx, book, plan.rows.submitted.lasting_ids, matches.record_ids)
    _set_withdrawn_apart(tx, book, plan.rows.numbers, matches)
    is_copy = bool(matches.record_ids.any())
    for position in erasing.erased_rows(tx, plan, file, matches.unmatched, is_copy):
        matches.left_out[position] = RecordErased(row=plan.rows.numbers[position])


def _match_by_values(
    tx: Session,
    book: Book,
    plan: Plan,
    file: Snapshot,
    earlier: Sequence[Snapshot],
    matches: Matches,
) -> None:
    _match_unedited(file, earlier, matches)
    candidates = _candidates(tx, book, plan, matches)
    _match_sole_candidates(candidates, matches)
    is_named = np.isin(np.arange(len(file)), list(candidates))
    if plan.photo_inputs and not file.references.any():
        picture_matching.match(plan, matches.record_ids, matches.notes)
    elif not reuse.match_anew(tx, plan, file, earlier, matches.record_ids, is_named, matches.notes):
        lining_up.match(tx, plan, file, earlier, matches.record_ids, is_named, matches.notes)
        _match_last_candidates(tx, plan, candidates, matches)


def _match_ids(tx: Session, book: Book, uuids: Sequence[UUID | None], matches: Matches) -> None:
    stored = select(Record.uuid, Record.id).where(
        Record.book_id == book.id, Record.status != RecordStatus.STAGED
    )
    ids: dict[UUID | None, int] = {}
    for part in slices(list(filter(None, uuids))):
        ids.update(tx.execute(stored.where(Record.uuid.in_(part))).all())
    if ids:
        matches.record_ids[:] = [ids.get(uuid, NO_RECORD) for uuid in uuids]


def _match_unedited(file: Snapshot, earlier: Sequence[Snapshot], matches: Matches) -> None:
    """Match each row that an earlier file had just so, with its reference.

    It is the same record, even if that reference has since been corrected in the book.
    """
    record_ids = matches.record_ids
    for old in earlier:
        free = np.flatnonzero((record_ids == NO_RECORD) & (file.references != GAP))
        if not len(free):
            return
        is_comparable = old.contents is Contents.RECORDS and set(old.keys) <= set(file.keys)
        if old.is_undone or not is_comparable or not np.isin(old.references, file.references).any():
            continue
        new_rows = digests.of_rows(file.cells, old.keys, len(file)) + file.references
        old_rows = digests.of_rows(old.cells, old.keys, len(old)) + old.references
        olds = np.flatnonzero(~np.isin(old.record_ids, record_ids))
        found = digests.locate(digests.numbered(new_rows[free]), digests.numbered(old_rows[olds]))
        record_ids[free[found != NOWHERE]] = old.record_ids[olds[found[found != NOWHERE]]]


def _candidates(
    tx: Session, book: Book, plan: Plan, matches: Matches
) -> dict[int, list[Candidate]]:
    """Return the records that each unmatched row's reference may mean, by the row's position."""
    texts = plan.references
    named = {position: text for position in matches.unmatched if (text := texts[position])}
    found = references.find(tx, book, set(named.values()))
    withdrawn = (Record.book_id == book.id) & (Record.status == RecordStatus.WITHDRAWN)
    if tx.scalar(select(Record.id).where(withdrawn).limit(1)):
        is_undone = Record.status_before_undo != RecordStatus.WITHDRAWN
        for among in (withdrawn & is_undone, withdrawn):
            found |= references.find(tx, book, set(named.values()) - found.keys(), among)
    return {position: found[text] for position, text in named.items() if text in found}


def _match_sole_candidates(candidates: dict[int, list[Candidate]], matches: Matches) -> None:
    """Match each row that has one free candidate, which no other row may mean."""
    taken = set(matches.record_ids.tolist())
    free = {
        position: [record.id for record in records if record.id not in taken]
        for position, records in candidates.items()
        if matches.record_ids[position] == NO_RECORD
    }
    claims = Counter(record_id for record_ids in free.values() for record_id in record_ids)
    for position, record_ids in free.items():
        if len(record_ids) == 1 and claims[record_ids[0]] == 1:
            matches.record_ids[position] = record_ids[0]


def _match_last_candidates(
    tx: Session, plan: Plan, candidates: dict[int, list[Candidate]], matches: Matches
) -> None:
    """Settle the rows whose references the book knows. None of them may become a new record."""
    _match_sole_candidates(candidates, matches)
    rows_by_record = dict(zip(matches.record_ids.tolist(), plan.rows.numbers, strict=True))
    unsettled = [position for position in candidates if matches.record_ids[position] == NO_RECORD]
    # A row that spells the reference exactly has the first claim.
    unsettled.sort(
        key=lambda position: plan.references[position] != candidates[position][0].reference
    )
    for position in unsettled:
        records, row = candidates[position], plan.rows.numbers[position]
        if len(records) > 1:
            named = select(Record.reference, Record.uuid).order_by(Record.id)
            some = Record.id.in_([record.id for record in records[:CANDIDATES_NAMED]])
            matches.left_out[position] = ReferenceAmbiguous(
                row=row,
                count=len(records),
                candidates=list(map(tuple, tx.execute(named.where(some)))),
            )
        elif records[0].id in rows_by_record:
            matches.left_out[position] = ReferenceRepeated(
                row=row, other_row=rows_by_record[records[0].id]
            )
        else:
            matches.record_ids[position] = records[0].id
            rows_by_record[records[0].id] = row


def _set_withdrawn_apart(tx: Session, book: Book, rows: Sequence[int], matches: Matches) -> None:
    """Bring back the records of an undone import, and leave out any other that is withdrawn."""
    withdrawn = select(
        Record.id, Record.status_before_undo, Record.import_id, erasing.IS_ERASED
    ).where(Record.book_id == book.id, Record.status == RecordStatus.WITHDRAWN)
    records = tx.execute(withdrawn).all()
    positions = digests.locate(np.array([record.id for record in records], int), matches.record_ids)
    for record, position in zip(records, positions.tolist(), strict=True):
        record_id, status, import_id, is_erased = record
        if position == NOWHERE:
            continue
        if is_erased:
            matches.left_out[position] = RecordErased(row=rows[position])
            matches.record_ids[position] = NO_RECORD
        elif import_id and status not in (None, RecordStatus.WITHDRAWN):
            matches.restored[record_id] = import_id
        else:
            matches.left_out[position] = RecordWithdrawn(row=rows[position])


def _note_shared_references(plan: Plan, matches: Matches) -> None:
    """Say so if new rows have one reference, as no result could then tell them apart."""
    if plan.rows.references is None:
        return
    first_rows: dict[str, int] = {}
    repeats = []
    for position in matches.unmatched:
        if text := plan.references[position]:
            row = plan.rows.numbers[position]
            if first_rows.setdefault(text, row) != row:
                repeats.append((first_rows[text], row))
    if repeats:
        matches.notes.append(ReferencesShared(rows=repeats[0], count=len(repeats)))
