"""Writes what a file changes of the records that a book has already."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.services.editing import revising
from taskbook.services.labels import waiting
from taskbook.services.labels import writer as label_writer
from taskbook.services.labels.writer import LabelRow
from taskbook.services.transfer.imports import calculating, checking, handing_over
from taskbook.services.transfer.imports.comparing import MatchedFile
from taskbook.services.transfer.imports.merging import Merge
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.precedence import Difference, Outcome
from taskbook.services.transfer.imports.snapshots import NO_RECORD
from taskbook.tables import Book, CellConflict, Contents, Import, Record, Source


def apply(tx: Session, book: Book, import_: Import, file: MatchedFile, merge: Merge) -> None:
    """Bring back the records of undone imports, and write the updates and the conflicts."""
    updates = merge.cells[Outcome.UPDATE]
    _restore(tx, import_.id, file.matches.restored)
    file.plan.pictures.store(
        tx,
        (
            (cell.record_id, (cell.key, cell.position))
            for cell in (*updates, *merge.cells[Outcome.CONFLICT])
        ),
    )
    matched = (
        (int(record_id), position)
        for position, record_id in enumerate(file.matches.record_ids)
        if record_id != NO_RECORD and position not in file.matches.left_out
    )
    file.plan.enclosures.store(tx, matched)
    _revise(tx, book, import_, file.plan, merge)
    _label(tx, book, import_, file.plan, merge)
    waiting.add(
        tx,
        book,
        [
            waiting.Result(
                cell.reference or file.plan.references[cell.position] or "",
                cell.key,
                cell.in_file,
                import_.id,
                import_.user_id,
                *_range_and_text(file.plan, cell),
            )
            for cell in updates
            if cell.record_id == NO_RECORD
        ],
    )
    _drop_outdated_conflicts(tx, book, file, merge)
    _store_conflicts(tx, import_.id, file.plan, merge.cells[Outcome.CONFLICT])


def _restore(tx: Session, import_id: int, restored: dict[int, int]) -> None:
    """Give records the status that they had until their import was undone, and adopt them."""
    for undone_id in set(restored.values()):
        record_ids = [record_id for record_id, owner in restored.items() if owner == undone_id]
        handing_over.give_all(tx, record_ids, undone_id, import_id)
    restoring = update(Record).values(status=Record.status_before_undo, status_before_undo=None)
    for part in db.slices(list(restored)):
        # An admin may have restored one by hand meanwhile.
        still_undone = db.one_of(tx, Record.id, part) & Record.status_before_undo.is_not(None)
        tx.execute(restoring.where(still_undone), execution_options=db.UNSYNCHRONISED)


def _revise(tx: Session, book: Book, import_: Import, plan: Plan, merge: Merge) -> None:
    updates = []
    for record_id, cells in checking.entered_by_record(plan, merge.cells[Outcome.UPDATE]).items():
        stored = merge.holdings.revisions[record_id][-1].values
        edited = checking.updated(stored, cells)
        values = calculating.after_edit(tx, book, record_id, stored, edited)
        texts = {
            cell.key: text for cell in cells if (text := plan.text_of(cell.key, cell.position))
        }
        updates.append(revising.Update(record_id, values, book.version, texts or None))
    revising.revise(tx, book, updates, import_.user_id, import_.id)


def _label(tx: Session, book: Book, import_: Import, plan: Plan, merge: Merge) -> None:
    targets = {target.key for target in plan.rows.spec.targets}
    import_id, user_id, now = import_.id, import_.user_id, clock.now()
    is_late = plan.contents is Contents.RESULTS and not plan.names_subjects
    labels = []
    for cell in merge.cells[Outcome.UPDATE]:
        if cell.key not in targets or cell.record_id == NO_RECORD:
            continue
        low, high, text = _range_and_text(plan, cell)
        label = LabelRow(
            cell.record_id,
            cell.key,
            cell.in_file,
            cell.source,
            now,
            user_id,
            import_id,
            low,
            high,
            comment=text,
            reference=(cell.reference or plan.references[cell.position]) if is_late else None,
        )
        if cell.source is not Source.FACT:
            revision = tx.scalar(select(Record.revision).filter_by(id=cell.record_id))
            label = label._replace(user_id=None, revision=revision)
        labels.append(label)
    label_writer.add(tx, book, labels)


def _range_and_text(plan: Plan, cell: Difference) -> tuple[Any, Any, str | None]:
    if cell.in_file is None:
        return None, None, None
    low = high = None
    if ends := plan.rows.ranges.get(cell.key):
        low, high = (column[cell.position] for column in ends)
    return low, high, plan.text_of(cell.key, cell.position)


def _drop_outdated_conflicts(tx: Session, book: Book, file: MatchedFile, merge: Merge) -> None:
    """Drop the open conflicts over cells that the file has edited again since."""
    in_book = (
        select(CellConflict.record_id, CellConflict.key).join(Record).filter_by(book_id=book.id)
    )
    conflicts = tx.execute(in_book).all()
    if not conflicts:
        return
    decided = merge.cells[Outcome.UPDATE] + merge.cells[Outcome.CONFLICT]
    for key in {key for _, key in conflicts}:
        edited = [cell.record_id for cell in decided if cell.key == key]
        if key in merge.edited:
            edited += file.matches.record_ids[merge.edited[key]].tolist()
        outdated = np.intersect1d([id_ for id_, its_key in conflicts if its_key == key], edited)
        for part in db.slices(outdated.astype(int).tolist()):
            tx.execute(
                delete(CellConflict).filter_by(key=key).where(CellConflict.record_id.in_(part))
            )


def _store_conflicts(tx: Session, import_id: int, plan: Plan, cells: Sequence[Difference]) -> None:
    of_records = [cell for cell in cells if cell.record_id != NO_RECORD]
    columns: dict[str, list[Any]] = {
        "record_id": [cell.record_id for cell in of_records],
        "key": [cell.key for cell in of_records],
        "import_id": [import_id] * len(of_records),
        "row": [plan.rows.numbers[cell.position] for cell in of_records],
        "value": [cell.in_file for cell in of_records],
    }
    # A file of results may give one twice.
    db.insert_many(tx, CellConflict, columns, skip_taken=True)
