"""Writes what a file changes of the records that a book has already, some records at a time.

People work on in between. A cell that has changed since the file was compared with the book
becomes a conflict, just as if it had changed before.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.messages.imports import RowsImported
from taskbook.services.editing import revising
from taskbook.services.labels import verdicts
from taskbook.services.labels import writer as label_writer
from taskbook.services.labels.writer import LabelRow
from taskbook.services.transfer.imports import calculating, checking
from taskbook.services.transfer.imports.holdings import Holdings
from taskbook.services.transfer.imports.steps import Cell
from taskbook.spec import Values
from taskbook.tables import Book, CellConflict, Import, Record, Source


def edit(tx: Session, import_: Import, steps: Sequence[Sequence[Any]]) -> None:
    """Write some records' updates and conflicts. A step has all the cells of one record."""
    book = tx.get_one(Book, import_.book_id)
    cells = [Cell._make(cell) for step in steps for cell in step]
    updates = [cell for cell in cells if not cell.is_conflict]
    holdings = _lock_and_read(tx, cells)
    updates, overtaken = _split(book, updates, holdings)
    _revise(tx, book, import_, updates, holdings)
    _label(tx, book, import_, [cell for cell in updates if cell.is_target])
    _store_conflicts(tx, import_.id, [*(cell for cell in cells if cell.is_conflict), *overtaken])
    _count_as_conflicts(import_, overtaken)


def _lock_and_read(tx: Session, cells: Sequence[Cell]) -> Holdings:
    verdicts.lock(tx, {cell.record_id for cell in cells})
    holdings = Holdings(())
    holdings.read_revisions(tx, sorted({cell.record_id for cell in cells if not cell.is_target}))
    labelled = sorted({cell.record_id for cell in cells if cell.is_target})
    holdings.read_labels(tx, labelled, only_facts=True)
    return holdings


def _split(
    book: Book, updates: Sequence[Cell], holdings: Holdings
) -> tuple[list[Cell], list[Cell]]:
    """Return the updates that can still be made, and those that a correction has overtaken."""
    sound, overtaken = [], []
    for cell in updates:
        if cell.is_target:
            held = holdings.standing(cell.record_id, cell.key, cell.is_seen_a_verdict)
        else:
            held = holdings.revisions[cell.record_id][-1].values.get(cell.key)
        if held == cell.seen:
            sound.append(cell)
        elif held != cell.value:
            overtaken.append(cell)
    unfit = _no_longer_fitting(book, sound, holdings)
    overtaken += [cell for cell in sound if cell.record_id in unfit and not cell.is_target]
    return [cell for cell in sound if cell.record_id not in unfit or cell.is_target], overtaken


def _no_longer_fitting(book: Book, updates: Sequence[Cell], holdings: Holdings) -> set[int]:
    """Return the records in which a correction since makes the edit of another cell a fault."""
    unfit = set()
    for record_id, cells in _entered_by_record(updates).items():
        revisions = holdings.revisions[record_id]
        if len(revisions) > cells[0].revisions_seen:
            stored = revisions[-1].values
            if checking.new_fault(book.spec, stored, _edited(stored, cells)):
                unfit.add(record_id)
    return unfit


def _entered_by_record(cells: Sequence[Cell]) -> dict[int, list[Cell]]:
    by_record = defaultdict(list)
    for cell in cells:
        if not cell.is_target:
            by_record[cell.record_id].append(cell)
    return by_record


def _edited(stored: Values, cells: Sequence[Cell]) -> Values:
    return checking.updated(stored, {cell.key: cell.value for cell in cells})


def _revise(
    tx: Session, book: Book, import_: Import, cells: Sequence[Cell], holdings: Holdings
) -> None:
    updates = []
    for record_id, its_cells in _entered_by_record(cells).items():
        stored = holdings.revisions[record_id][-1].values
        values = calculating.after_edit(tx, book, record_id, stored, _edited(stored, its_cells))
        texts = {cell.key: cell.text for cell in its_cells if cell.text}
        updates.append(revising.Update(record_id, values, book.version, texts or None))
    revising.revise(tx, book, updates, import_.user_id, import_.id)


def _label(tx: Session, book: Book, import_: Import, cells: Sequence[Cell]) -> None:
    import_id, user_id, now = import_.id, import_.user_id, clock.now()
    labels = []
    for cell in cells:
        label = LabelRow(
            cell.record_id,
            cell.key,
            cell.value,
            Source(cell.source),
            now,
            user_id,
            import_id,
            cell.low,
            cell.high,
            comment=cell.text,
            reference=cell.reference,
        )
        if label.source is not Source.FACT:
            revision = tx.scalar(select(Record.revision).filter_by(id=cell.record_id))
            label = label._replace(user_id=None, revision=revision)
        labels.append(label)
    label_writer.add(tx, book, labels)


def _store_conflicts(tx: Session, import_id: int, cells: Sequence[Cell]) -> None:
    columns: dict[str, list[Any]] = {
        "record_id": [cell.record_id for cell in cells],
        "key": [cell.key for cell in cells],
        "import_id": [import_id] * len(cells),
        "row": [cell.row for cell in cells],
        "value": [cell.value for cell in cells],
    }
    # A file of results may give one twice.
    db.insert_many(tx, CellConflict, columns, skip_taken=True)


def _count_as_conflicts(import_: Import, overtaken: Sequence[Cell]) -> None:
    """Move these cells' rows from the import's count of updates to that of conflicts."""
    counts, *notes = import_.messages
    assert isinstance(counts, RowsImported)
    rows = {cell.row for cell in overtaken if cell.is_counted_as_update}
    if moved := min(len(rows), counts.updated):
        changed = {"updated": counts.updated - moved, "conflicts": counts.conflicts + moved}
        import_.messages = [counts.model_copy(update=changed), *notes]
