"""Taking back a finished import, so that the book is as if its file had never come.

Once begun, an Undo goes on in short transactions, and any process can finish it.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel
from sqlalchemy import Select, delete, func, literal, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import UNSYNCHRONISED, Database, one_of
from taskbook.errors import WrongState
from taskbook.messages.audit import Action
from taskbook.messages.imports import ImportUndone
from taskbook.services.books import books, importing, usable
from taskbook.services.editing import cell_conflicts
from taskbook.services.events import audit
from taskbook.services.jobs import queue, slicing
from taskbook.services.labels import waiting
from taskbook.services.labels import writer as label_writer
from taskbook.services.records import unread_photos
from taskbook.services.transfer.imports import handing_over, narrowing, reverting, snapshots, turns
from taskbook.services.transfer.imports.handing_over import NO_HEIR, Heirs
from taskbook.services.transfer.imports.snapshots import NO_RECORD
from taskbook.tables import (
    Book,
    CellConflict,
    Import,
    ImportStatus,
    Label,
    Record,
    RecordStatus,
    User,
    WaitingFact,
)

# The Undo of a longer file is left to a worker.
ROWS_UNDONE_AT_ONCE = 2000
FACT_TABLES: tuple[type[Label | WaitingFact], ...] = (WaitingFact, Label)


class Undo(BaseModel):
    """How far an Undo has come, as `Import.undo` holds it."""

    user_id: int
    last_record_id: int = 0  # Of those that it has withdrawn or handed over.
    outcome: ImportUndone = ImportUndone(withdrawn=0, kept=0, reverted=0, results=0)


def undo(db: Database, user: User, import_id: int) -> ImportUndone | None:
    """Take back an import's records, updates and facts, but for those that a later file gave too.

    Its records are withdrawn with all that they hold, and importing it again brings them back.
    Return None if it is large, and a worker will do so.
    """
    with db.write() as tx:
        import_ = _begin(tx, user, import_id)
        if import_.rows > ROWS_UNDONE_AT_ONCE:
            queue.add(tx, importing.ENDING_JOB, import_id)
            return None
    finish(db, import_id)
    with db.read() as tx:
        return outcome_of(tx.get_one(Import, import_id))


def outcome_of(import_: Import) -> ImportUndone | None:
    """Return what the import's Undo has done, if that is known."""
    return Undo.model_validate(import_.undo).outcome if import_.undo else None


def _begin(tx: Session, user: User, import_id: int) -> Import:
    import_ = tx.get_one(Import, import_id)
    book = books.locked(tx, tx.get_one(Book, import_.book_id)) if import_.book_id else None
    tx.refresh(import_)
    if book is None or import_.status is not ImportStatus.FINISHED:
        raise WrongState("Only a finished import can be undone.")
    turns.stop_others(tx, book)
    import_.status = ImportStatus.UNDOING
    import_.worked_at = clock.now()
    import_.undo = Undo(user_id=user.id).model_dump(mode="json")
    audit.log(tx, user, Action.IMPORT_UNDONE, book.id, file=import_.file_name)
    return import_


def finish(db: Database, import_id: int) -> None:
    """Do what is left of an import's Undo, if one has begun."""
    with db.read() as tx:
        import_ = tx.get_one(Import, import_id)
        if import_.status is not ImportStatus.UNDOING:
            return
        book = tx.get_one(Book, import_.book_id)
    _Undoer(db, book, import_).run()


class _Undoer:
    """Each part reads what is left to do, and then does that in slices that are safe to repeat."""

    def __init__(self, db: Database, book: Book, import_: Import) -> None:
        self._db = db
        self._book = book
        self._id = import_.id
        self._user_id = Undo.model_validate(import_.undo).user_id

    def run(self) -> None:
        self._drop_conflicts()
        self._withdraw_records()
        # A correction may move a result between its record and the waiting ones meanwhile.
        while self._take_back_facts():
            pass
        self._revert_updates()
        turns.match_results(self._db, self._book)
        with self._db.read() as tx:
            narrower = narrowing.earlier_spec(tx, tx.get_one(Import, self._id))
        with self._db.write() as tx:
            if import_ := self._lock(tx):
                import_.status = ImportStatus.UNDONE
                book = tx.get_one(Book, self._book.id)
                if books.whole_spec(tx, book).photo_fields:
                    unread_photos.forget_unused(tx, book, keep_asked=True)
                narrowing.go_back(tx, tx.get_one(User, self._user_id), book, import_, narrower)

    def _lock(self, tx: Session) -> Import | None:
        return turns.lock_half_done(tx, self._book, self._id, ImportStatus.UNDOING)

    def _heirs(self, tx: Session) -> Heirs:
        return Heirs(self._id, snapshots.stored(tx, self._book))

    def _drop_conflicts(self) -> None:
        def drop(tx: Session, some_ids: Sequence[int]) -> None:
            which = cell_conflicts.of_import_among(tx, self._id, some_ids)
            tx.execute(delete(CellConflict).where(which), execution_options=UNSYNCHRONISED)

        with self._db.read() as tx:
            record_ids = tx.scalars(
                select(CellConflict.record_id).filter_by(import_id=self._id)
            ).all()
        slicing.work_through(self._db, record_ids, drop)

    def _withdraw_records(self) -> None:
        """Withdraw the import's records, or give them to their heirs."""
        with self._db.read() as tx:
            last_id = Undo.model_validate(tx.get_one(Import, self._id).undo).last_record_id
            its = select(Record.id).filter_by(book_id=self._book.id, import_id=self._id)
            record_ids = sorted(tx.scalars(its.where(Record.id > last_id)))
            heirs = self._heirs(tx).of_records(record_ids)

        def withdraw_next(tx: Session, part: Sequence[int]) -> None:
            if (import_ := self._lock(tx)) is None:
                return
            # Never one twice, as an admin may have restored it since.
            start = bisect_right(record_ids, Undo.model_validate(import_.undo).last_record_id)
            if some_ids := record_ids[start : start + len(part)]:
                its_heirs = heirs[start : start + len(part)]
                are_orphans = its_heirs == NO_HEIR
                handing_over.give(tx, Record, some_ids, its_heirs)
                kept = _count_shown(tx, np.array(some_ids)[~are_orphans].tolist())
                withdrawn = self._withdraw(tx, np.array(some_ids)[are_orphans].tolist())
                _note(import_, some_ids[-1], withdrawn=withdrawn, kept=kept)

        slicing.work_through(self._db, record_ids, withdraw_next)

    def _withdraw(self, tx: Session, record_ids: list[int]) -> int:
        """Withdraw records, and return how many of them users had seen."""
        shown = _count_shown(tx, record_ids)
        withdrawal = update(Record).where(one_of(tx, Record.id, record_ids))
        withdrawal = withdrawal.values(
            status=RecordStatus.WITHDRAWN, status_before_undo=Record.status
        )
        tx.execute(withdrawal, execution_options=UNSYNCHRONISED)
        waiting.release(tx, self._book, dict.fromkeys(record_ids))
        return shown

    def _take_back_facts(self) -> bool:
        """Take back its waiting results and its labels on others' records. False if it had none."""
        with self._db.read() as tx:
            heirs = self._heirs(tx)
            found = {table: _with_heirs(tx, self._facts(table), heirs) for table in FACT_TABLES}
        for table, facts in found.items():
            slicing.work_through(self._db, facts, partial(self._take_back, table=table))
        return any(found.values())

    def _facts(self, table: type[Label | WaitingFact]) -> Select[*tuple[Any, ...]]:
        its = select(table.target, table.id, table.reference, table.value)
        its = its.where(table.import_id == self._id)
        if table is WaitingFact:
            return its.add_columns(literal(NO_RECORD)).where(WaitingFact.book_id == self._book.id)
        of_others = (Record.book_id == self._book.id) & Record.import_id.is_distinct_from(self._id)
        return its.add_columns(Label.record_id).join(Record).where(of_others, ~Label.retracted)

    def _take_back(
        self, tx: Session, facts: Sequence[tuple[int, int]], table: type[Label | WaitingFact]
    ) -> None:
        """Take back facts, which come as pairs of an id and an heir, or hand them over."""
        if (import_ := self._lock(tx)) is None:
            return
        # A deleted row's id may have been given to another by now.
        listed = select(table.id, table.import_id).where(one_of(tx, table.id, dict(facts).keys()))
        if table is Label:
            listed = listed.where(~Label.retracted)
        owners = dict(tx.execute(listed).all())
        heirs = {fact_id: heir for fact_id, heir in facts if owners.get(fact_id) == self._id}
        handing_over.give(tx, table, list(heirs), np.array(list(heirs.values()), int))
        orphans = [fact_id for fact_id, heir in heirs.items() if heir == NO_HEIR]
        if table is Label:
            book = tx.get_one(Book, self._book.id)
            label_writer.retract(tx, book, one_of(tx, Label.id, orphans))
        else:
            deleting = delete(WaitingFact).where(one_of(tx, WaitingFact.id, orphans))
            tx.execute(deleting, execution_options=UNSYNCHRONISED)
        _note(import_, results=len(orphans))

    def _revert_updates(self) -> None:
        with self._db.read() as tx:
            reversal = reverting.plan(tx, self._id, snapshots.stored(tx, self._book))

        def revert(tx: Session, record_ids: Sequence[int]) -> None:
            if import_ := self._lock(tx):
                book = tx.get_one(Book, self._book.id)
                _note(import_, reverted=reversal.revert(tx, self._user_id, book, record_ids))

        largest = turns.records_at_once(self._book)
        slicing.work_through(self._db, reversal.record_ids, revert, largest)


def _note(import_: Import, last_record_id: int = 0, **counts: int) -> None:
    """Add what one slice has done to the import's `Undo`."""
    state = Undo.model_validate(import_.undo)
    sums = {name: getattr(state.outcome, name) + count for name, count in counts.items()}
    state.outcome = state.outcome.model_copy(update=sums)
    state.last_record_id = max(state.last_record_id, last_record_id)
    import_.undo = state.model_dump(mode="json")


def _count_shown(tx: Session, record_ids: list[int]) -> int:
    are_shown = one_of(tx, Record.id, record_ids) & Record.status.in_(usable.SHOWN)
    return tx.execute(select(func.count()).where(are_shown)).scalar_one()


def _with_heirs(
    tx: Session, facts: Select[*tuple[Any, ...]], heirs: Heirs
) -> list[tuple[int, int]]:
    """Return each fact's id with that of the later import that has it too, or with NO_HEIR."""
    by_target = defaultdict(list)
    for target, *row in tx.execute(facts):
        by_target[target].append(row)
    pairs: list[tuple[int, int]] = []
    for target, rows in by_target.items():
        ids, references, values, record_ids = zip(*rows, strict=True)
        its_heirs = heirs.of_facts(target, record_ids, references, values).tolist()
        pairs += zip(ids, its_heirs, strict=True)
    return sorted(pairs)
