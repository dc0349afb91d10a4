"""Makes snapshots from what a book holds, for rows whose file left none."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Select, exists, func, literal, select
from sqlalchemy.orm import Session

from taskbook.services.books import usable
from taskbook.services.transfer.imports.snapshots import NO_RECORD, Snapshot
from taskbook.spec import Values
from taskbook.spec.values import value_of
from taskbook.tables import (
    Book,
    Contents,
    Import,
    ImportStatus,
    Label,
    Record,
    Revision,
    Source,
    StoredSnapshot,
    Verdict,
    WaitingFact,
)


def of_old_imports(tx: Session, book: Book) -> list[Snapshot]:
    """Return snapshots for the imports from before format 0004, newest first."""
    is_old = (Import.book_id == book.id) & ~exists().where(StoredSnapshot.import_id == Import.id)
    have_ended = Import.status.in_((ImportStatus.FINISHED, ImportStatus.UNDONE))
    imports = tx.scalars(select(Import).where(is_old, have_ended).order_by(Import.id)).all()
    old_ids = [import_.id for import_ in imports]
    rebuilt = []
    sheet_ids: list[int] = []  # The imports that make up the last sheet, which had `sheet_rows`.
    sheet_rows = 0
    for import_ in imports:
        is_undone = import_.status is ImportStatus.UNDONE
        snapshot = _of_records(tx, book, [import_.id], old_ids)
        if snapshot and not is_undone:
            # If it skipped as many rows as the file before it had, it was a longer copy of that.
            is_longer_copy = 0 < sheet_rows <= import_.rows - len(snapshot)
            sheet_ids = [*sheet_ids, import_.id] if is_longer_copy else [import_.id]
            snapshot = _of_records(tx, book, sheet_ids, old_ids) if is_longer_copy else snapshot
            sheet_rows = len(snapshot)
        snapshot = snapshot or _of_results(tx, import_.id)
        rebuilt.append(
            replace(
                snapshot, import_id=import_.id, file_name=import_.file_name, is_undone=is_undone
            )
        )
    return rebuilt[::-1]


def _of_records(
    tx: Session, book: Book, import_ids: Sequence[int], old_ids: Sequence[int]
) -> Snapshot:
    """Return some imports' records as first stored, with the facts that their rows last gave."""
    are_its = (Record.book_id == book.id) & Record.import_id.in_(import_ids)
    first_values = (
        select(Record.id, Revision.values)
        .join(Revision, (Revision.record_id == Record.id) & (Revision.number == 1))
        .where(are_its)
        .order_by(Record.id)
    )
    facts = (
        select(Label.record_id, Label.target, Label.value)
        .join(Record)
        .where(are_its, Label.import_id.in_(old_ids), Label.reference.is_(None))
        .where(~Label.retracted | Label.import_id.in_(import_ids))
        .order_by(Label.id)
    )
    return _of_values(tx, book, first_values, facts)


def of_entered_records(tx: Session, book: Book, at_most: int) -> Snapshot | None:
    """Return the records that came in no file, as a plain export has them, unless they are many."""
    are_entered = usable.in_book(book) & Record.import_id.is_(None)
    some = select(Record.id).where(are_entered).limit(at_most + 1).subquery()
    if not 0 < tx.execute(select(func.count()).select_from(some)).scalar_one() <= at_most:
        return None
    values = (
        select(Record.id, Revision.values)
        .join(Revision, usable.CURRENT_REVISION)
        .where(are_entered)
        .order_by(Record.entered_at, Record.received_at, Record.id)
    )
    verdicts = (
        select(Verdict.record_id, Verdict.target, Verdict.value)
        .join(Record)
        .where(are_entered, Verdict.source != Source.RULE)
    )
    return _of_values(tx, book, values, verdicts)


def _of_values(
    tx: Session, book: Book, values: Select[int, Values], targets: Select[int, str, Any]
) -> Snapshot:
    rows: dict[int, Values] = dict(tx.execute(values).all())
    for record_id, target, value in tx.execute(targets):
        rows[record_id][target] = value
    references = [value_of(book.spec.reference_field, row) for row in rows.values()]
    return _snapshot(Contents.RECORDS, list(rows.values()), references, rows)


def _of_results(tx: Session, import_id: int) -> Snapshot:
    matched = select(Label.reference, Label.record_id, Label.target, Label.value).where(
        Label.import_id == import_id, Label.reference.is_not(None)
    )
    waiting = select(
        WaitingFact.reference, literal(NO_RECORD), WaitingFact.target, WaitingFact.value
    ).where(WaitingFact.import_id == import_id)
    rows: dict[str | None, Values] = {}
    record_ids: dict[str | None, int] = {}
    for reference, record_id, target, value in (*tx.execute(matched), *tx.execute(waiting)):
        rows.setdefault(reference, {})[target] = value
        record_ids.setdefault(reference, record_id)
    return _snapshot(Contents.RESULTS, list(rows.values()), list(rows), record_ids.values())


def _snapshot(
    contents: Contents,
    rows: Sequence[Values],
    references: Sequence[str | None],
    record_ids: Iterable[int],
) -> Snapshot:
    columns = {key: [row.get(key) for row in rows] for key in sorted(set().union(*rows))}
    snapshot = Snapshot.of(contents, columns, references)
    return replace(snapshot, record_ids=np.fromiter(record_ids, np.int64))
