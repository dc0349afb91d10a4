"""Settling all of an import's conflicts one way, in slices. A worker does so if they are many."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from taskbook.db import Database, one_of
from taskbook.errors import WrongState
from taskbook.services.books import books
from taskbook.services.books.access import Right, Visit
from taskbook.services.editing import cell_conflicts
from taskbook.services.editing.cell_conflicts import Side
from taskbook.services.jobs import journals, pieces, queue, registry
from taskbook.services.jobs.journals import Stage
from taskbook.services.jobs.registry import Lane
from taskbook.services.labels import verdicts, waiting
from taskbook.tables import Book, CellConflict, Import, ImportStatus, Label, Record, User

JOB = "conflicts"
RECORDS_SETTLED_AT_ONCE = 1000
CELLS_IN_A_SLICE = 20_000


class Settling(BaseModel):
    """An admin's choice for all the conflicts, and what has come of it, in `Import.settling`."""

    user_id: int
    side: Side
    is_over: bool = False
    cells: int = 0
    refused: int = 0
    overtaken: int = 0  # Records that were corrected meanwhile, and whose conflicts stay open.


def settling_of(import_: Import) -> Settling | None:
    return Settling.model_validate(import_.settling) if import_.settling else None


def settle_all(db: Database, visit: Visit, import_id: int, side: Side) -> list[str]:
    """Settle an import's open conflicts, or have a worker do so. A later choice takes over.

    Those whose value the book refuses stay open. Return the causes, as far as they are known yet.
    """
    with db.read() as tx:
        cell_conflicts.import_of(tx, visit.book, import_id)
        in_conflict = select(CellConflict.record_id).filter_by(import_id=import_id)
        states = _states(tx, Record.id.in_(in_conflict))
    journal_id = journals.write(db, {"records": states}, visit.book.id)
    with db.write() as tx:
        books.locked(tx, visit.book)
        import_ = tx.get_one(Import, import_id)
        if import_.status is not ImportStatus.FINISHED:
            raise WrongState("Only a finished import's conflicts can all be settled.")
        _close(tx, import_)
        pieces.keep(tx, journal_id)
        import_.journal_id = journal_id
        import_.steps_done = 0
        import_.settling = Settling(user_id=visit.user.id, side=side).model_dump()
    if len(states) <= RECORDS_SETTLED_AT_ONCE:
        return _play(db, import_id)
    with db.write() as tx:
        queue.add(tx, JOB, import_id)
    return []


def _states(tx: Session, which: ColumnElement[bool]) -> list[tuple[Any, ...]]:
    """Return each record's id, with what changes if it is corrected or given a label."""
    last_label = select(func.max(Label.id)).where(Label.record_id == Record.id).scalar_subquery()
    states = select(Record.id, Record.revision, last_label).where(which).order_by(Record.id)
    return list(map(tuple, tx.execute(states)))


def _due(tx: Session) -> Sequence[int]:
    is_under_way = Import.settling.is_not(None) & Import.journal_id.is_not(None)
    return tx.scalars(select(Import.id).where(is_under_way)).all()


@registry.register(
    JOB,
    Lane.IMPORT,
    find_due=_due,
    on_failure=lambda tx, import_id, cause: _close(tx, tx.get_one(Import, import_id)),
)
def finish(db: Database, import_id: int) -> None:
    """Settle what is left of the conflicts for which an admin has chosen."""
    _play(db, import_id)


def _play(db: Database, import_id: int) -> list[str]:
    with db.read() as tx:
        import_ = tx.get_one(Import, import_id)
        if import_.settling is None or import_.journal_id is None:
            return []
        book = tx.get_one(Book, import_.book_id)
        steps = journals.read(tx, import_.journal_id)

    def lock(tx: Session) -> Import | None:
        books.locked(tx, book)
        waiting.lock(tx, book)
        return tx.scalar(select(Import).filter_by(id=import_id, journal_id=import_.journal_id))

    refusals: list[str] = []
    largest = max(1, CELLS_IN_A_SLICE // max(len(book.spec.fields), 20))
    stage = Stage(partial(_settle_some, refusals=refusals), largest)
    journals.play(db, steps, {"records": stage}, import_.steps_done, lock)
    with db.write() as tx:
        if ended := lock(tx):
            _close(tx, ended)
    return refusals


def _settle_some(
    tx: Session, import_: Import, seen: Sequence[Sequence[Any]], refusals: list[str]
) -> None:
    if import_.status is not ImportStatus.FINISHED:
        return
    settling = Settling.model_validate(import_.settling)
    record_ids = [record_id for record_id, *_ in seen]
    verdicts.lock(tx, record_ids)
    if settling.side == "file":
        now = _states(tx, one_of(tx, Record.id, record_ids))
        record_ids = [record_id for record_id, *_ in set(now) & set(map(tuple, seen))]
    visit = _visit(tx, import_, settling)
    settled = cell_conflicts.resolve_records(tx, visit, import_.id, record_ids, settling.side)
    refusals += settled.refusals
    settling.cells += settled.cells
    settling.refused += len(settled.refusals)
    settling.overtaken += len(seen) - len(record_ids)
    import_.settling = settling.model_dump()


def _visit(tx: Session, import_: Import, settling: Settling) -> Visit:
    """Return the admin with the right that they had when they chose."""
    book = tx.get_one(Book, import_.book_id)
    return Visit(tx.get_one(User, settling.user_id), book, frozenset({Right.MANAGE}))


def _close(tx: Session, import_: Import) -> None:
    """End the settling that is under way, if one is, and log what it did."""
    settling = settling_of(import_)
    if settling is None or import_.journal_id is None:
        return
    pieces.drop(tx, import_.journal_id)
    import_.journal_id = None
    import_.settling = settling.model_dump() | {"is_over": True}
    if settling.cells:
        visit = _visit(tx, import_, settling)
        cell_conflicts.log(tx, visit, import_.id, settling.side, settling.cells)
