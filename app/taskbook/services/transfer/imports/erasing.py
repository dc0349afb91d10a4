"""Takes erased records out of what imports remember, and keeps files from bringing them back."""

from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.db import Database
from taskbook.services.books import books
from taskbook.services.transfer.imports import digests, erased_marks, identities, snapshots
from taskbook.services.transfer.imports.digests import GAP, Digests
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.snapshots import Snapshot, Written
from taskbook.spec import Spec
from taskbook.spec.text import folded
from taskbook.spec.values import value_of
from taskbook.tables import (
    Book,
    Contents,
    ErasedRow,
    Label,
    Record,
    RecordStatus,
    Revision,
    Source,
    WaitingFact,
)

IS_ERASED = ~exists().where(Revision.record_id == Record.id)


class Rewritten(NamedTuple):
    """One import's snapshot, as it was looked through before an erasure's transaction."""

    edition: int
    named: set[int]  # The digests of the references that were looked for.
    marks: list[Digests]
    replacement: Written | None  # None if it has nothing of the subject.


def rewrite(
    database: Database, book: Book, record_ids: Sequence[int], references: Collection[str]
) -> dict[int, Rewritten]:
    """Do the slow part of `forget` beforehand, and return it by import. Nothing counts yet."""
    rewritten = {}
    with database.read() as tx:
        spec = books.whole_spec(tx, book)
        named, _ = _traces(tx, book, spec, record_ids, references)
        editions = snapshots.editions(tx, book)
        for snapshot in snapshots.stored(tx, book):
            marks, rest = _without(snapshot, spec, record_ids, named)
            written = None if rest is None else snapshots.write(database, book, rest)
            edition = editions.get(snapshot.import_id, 0)
            rewritten[snapshot.import_id] = Rewritten(edition, set(named.tolist()), marks, written)
    return rewritten


def forget(
    tx: Session,
    book: Book,
    record_ids: Sequence[int],
    references: Collection[str],
    rewritten: Mapping[int, Rewritten],
) -> None:
    """Remove records from the snapshots before they are erased, and the results for them.

    `references` are all that they went by, folded.
    """
    spec = books.whole_spec(tx, book)
    named, marks = _traces(tx, book, spec, record_ids, references)
    editions = snapshots.editions(tx, book)
    still_true = {
        import_id: done
        for import_id, done in rewritten.items()
        if (done.edition, done.named) == (editions.get(import_id), set(named.tolist()))
    }
    for done in still_true.values():
        marks += done.marks
        if done.replacement:
            snapshots.keep(tx, done.replacement)
    for snapshot in snapshots.stored(tx, book, but=list(still_true)):
        its_marks, rest = _without(snapshot, spec, record_ids, named)
        marks += its_marks
        if rest is not None:
            snapshots.store(tx, book, rest)
    distinct = set(np.concatenate(marks).view(np.int64).tolist()) - {GAP}
    columns = {"book_id": [book.id] * len(distinct), "digest": list(distinct)}
    db.insert_many(tx, ErasedRow, columns, skip_taken=True)


def _traces(
    tx: Session, book: Book, spec: Spec, record_ids: Sequence[int], references: Collection[str]
) -> tuple[Digests, list[Digests]]:
    """Return the digests of the references' spellings, and the marks of records and results."""
    spellings, marks = _as_stored(tx, spec, record_ids)
    results = _results(tx, book, record_ids, references)
    texts = [text for text, *_ in results]
    cells = {
        target.key: digests.of_values(
            [value if key == target.key else None for _, key, value in results]
        )
        for target in spec.targets
    }
    marks += erased_marks.of_results(spec, cells, digests.of_values(texts))
    spellings.update(texts)
    named = digests.of_values([text for text in spellings if text and folded(text) in references])
    return named, marks


def _without(
    snapshot: Snapshot, spec: Spec, record_ids: Sequence[int], named: Digests
) -> tuple[list[Digests], Snapshot | None]:
    """Return the marks of a snapshot's erased rows and what is left of it, if it has any."""
    is_erased = np.isin(snapshot.record_ids, record_ids)
    if snapshot.contents is Contents.RESULTS:
        is_erased |= np.isin(snapshot.references, named)
    if not is_erased.any():
        return [], None
    rows = snapshot.only(is_erased)
    if snapshot.contents is Contents.RESULTS:
        marks = erased_marks.of_results(spec, rows.cells, rows.references)
    else:
        marks = [erased_marks.of_values(spec, rows.cells, len(rows))]
    return marks, snapshot.only(~is_erased)


def _as_stored(
    tx: Session, spec: Spec, record_ids: Sequence[int]
) -> tuple[set[str | None], list[Digests]]:
    """Return the references in the records' revisions, and the marks of those revisions."""
    revisions = select(Record.subject, Record.reference, Revision.values).join(Revision)
    rows = [
        row
        for part in db.slices(record_ids)
        for row in tx.execute(revisions.where(Record.id.in_(part)))
    ]
    subjects = [value_of(spec.subject_field, values) or subject for subject, _, values in rows]
    references = [value_of(spec.reference_field, values) or text for _, text, values in rows]
    cells = {
        key: digests.of_values([values.get(key) for *_, values in rows]) for key in spec.entered
    }
    return set(references), [
        erased_marks.of_values(spec, cells, len(rows)),
        erased_marks.of_names(subjects, references),
        erased_marks.of_parameters(spec, cells, len(rows)),
        *erased_marks.of_all_but_one(spec, cells, subjects),
    ]


def _results(
    tx: Session, book: Book, record_ids: Sequence[int], references: Collection[str]
) -> list[tuple[str | None, str, Any]]:
    """Return the reference as it was spelt, the target and the value of each of their results."""
    spelling = func.coalesce(Label.reference, Record.reference)
    arrived = select(spelling, Label.target, Label.value).join_from(Label, Record)
    arrived = arrived.where(Label.source == Source.FACT)
    waiting = select(WaitingFact.reference, WaitingFact.target, WaitingFact.value)
    waiting = waiting.filter_by(book_id=book.id)
    found: list[Any] = []
    for part in db.slices(record_ids):
        found += tx.execute(arrived.where(Label.record_id.in_(part)))
    for texts in db.slices(sorted(references)):
        found += tx.execute(waiting.where(WaitingFact.folded_reference.in_(texts)))
    return found


def erased_rows(
    tx: Session, plan: Plan, file: Snapshot, positions: Sequence[int], is_copy: bool
) -> list[int]:
    """Return those of a file's unmatched rows that were erased.

    A row that names no subject or record counts only in a copy: in a new batch it is another case.
    """
    if not plan.book or not positions:
        return []
    tombstones = select(Record.uuid).where(
        Record.book_id == plan.book.id, Record.status == RecordStatus.WITHDRAWN, IS_ERASED
    )
    uuids = tx.scalars(tombstones).all()
    if not uuids:
        return []
    stored = tx.scalars(select(ErasedRow.digest).filter_by(book_id=plan.book.id)).all()
    marks = np.array(stored, np.int64).view(np.uint64)
    if plan.contents is Contents.RESULTS:
        rows = _rows_at(file, positions)
        results = erased_marks.of_results(plan.spec, rows.cells, rows.references)
        return _with_any_mark(positions, results, marks)
    subjects = plan.rows.subjects or [None] * len(file)
    is_erased = (
        np.isin(erased_marks.of_values(plan.spec, file.cells, len(file)), marks)
        | np.isin(erased_marks.of_names(subjects, plan.references), marks)
        | _has_old_uuid(plan, uuids)
    )
    is_erased[_edited_since(plan, file, positions, marks)] = True
    return [
        position
        for position in positions
        if is_erased[position] and (is_copy or subjects[position] or plan.references[position])
    ]


def _edited_since(
    plan: Plan, file: Snapshot, positions: Sequence[int], marks: Digests
) -> list[int]:
    """Return the rows that are nearly erased ones, and lie before a row that the book knows.

    Those at the end of a copy are new, however alike.
    """
    last_known = np.setdiff1d(np.arange(len(file)), positions).max(initial=-1)
    inner = [position for position in positions if position < last_known]
    cells = _rows_at(file, inner).cells
    if plan.rows.subjects:
        subjects = [plan.rows.subjects[position] for position in inner]
        variants = erased_marks.of_all_but_one(plan.spec, cells, subjects)
    elif plan.rows.references:
        return []
    else:
        variants = [erased_marks.of_parameters(plan.spec, cells, len(inner))]
    return _with_any_mark(inner, variants, marks)


def _with_any_mark(positions: Sequence[int], variants: list[Digests], marks: Digests) -> list[int]:
    is_marked = np.zeros(len(positions), bool)
    for variant in variants:
        is_marked |= np.isin(variant, marks)
    return list(compress(positions, is_marked))


def _rows_at(file: Snapshot, positions: Sequence[int]) -> Snapshot:
    return file.only(np.isin(np.arange(len(file)), positions))


def _has_old_uuid(plan: Plan, uuids: Collection[UUID]) -> list[bool]:
    """Tell which rows were erased before format 0004, which left only the record's UUID."""
    hexes = {uuid.hex for uuid in uuids}
    return [uuid in hexes for uuid in identities.from_values(plan.rows)]
