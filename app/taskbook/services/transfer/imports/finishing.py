"""Carries out an import's journal: shows its staged records, and makes its other changes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import UUID

from sqlalchemy import Update, delete, update
from sqlalchemy.orm import Session

from taskbook.db import UNSYNCHRONISED, Database, one_of
from taskbook.errors import Refusal
from taskbook.messages import Verbatim
from taskbook.services.editing import series_setup
from taskbook.services.jobs import journals, pieces
from taskbook.services.jobs.journals import Stage
from taskbook.services.labels import waiting
from taskbook.services.transfer.imports import applying, handing_over, lasting_ids, turns
from taskbook.tables import Book, CellConflict, Import, ImportStatus, Record, RecordStatus, User

# Pairs of a record's id and something about it.
Pairs = Sequence[Sequence[Any]]


def finish(db: Database, import_id: int) -> None:
    """Do what is left of an import that has passed its point of no return, if it has."""
    with db.read() as tx:
        import_ = tx.get_one(Import, import_id)
        if import_.status is not ImportStatus.FINISHING or import_.journal_id is None:
            return
        book = tx.get_one(Book, import_.book_id)
        steps = journals.read(tx, import_.journal_id)
    db.expect_many_rows()
    lock = partial(turns.lock_half_done, book=book, import_id=import_id, status=import_.status)
    stages = {
        "kept_out": Stage(_keep_out),
        "shown": Stage(_show),
        "restored": Stage(_restore),
        "outdated": Stage(_drop_conflicts),
        "edits": Stage(applying.edit, turns.records_at_once(book)),
        "results": Stage(_let_wait),
        "lasting_ids": Stage(_remember_ids),
    }
    journals.play(db, steps, stages, import_.steps_done, lock)
    turns.match_results(db, book)
    with db.read() as tx:
        book = tx.get_one(Book, book.id)
        proposals = [series_setup.propose(tx, book, parameter) for parameter in steps["series"]]
    with db.write() as tx:
        if ending := lock(tx):
            for series in proposals:
                try:
                    series_setup.set_up(tx, user_of(tx, ending), book, series)
                except Refusal as refusal:  # The design has been changed since it was checked.
                    ending.messages = [*ending.messages, Verbatim(text=str(refusal))]
            ending.status = ImportStatus.FINISHED
            ending.journal_id = None
            pieces.drop(tx, import_.journal_id)


def user_of(tx: Session, import_: Import) -> User | None:
    return tx.get(User, import_.user_id) if import_.user_id else None


def _grouped(pairs: Pairs) -> dict[Any, list[int]]:
    record_ids = defaultdict(list)
    for record_id, group in pairs:
        record_ids[group].append(record_id)
    return record_ids


def _staged(import_: Import) -> Update:
    return update(Record).filter_by(import_id=import_.id, status=RecordStatus.STAGED)


def _keep_out(tx: Session, import_: Import, statuses: Pairs) -> None:
    for status, record_ids in _grouped(statuses).items():
        chosen = _staged(import_).where(one_of(tx, Record.id, record_ids))
        tx.execute(chosen.values(status=RecordStatus(status)), execution_options=UNSYNCHRONISED)


def _show(tx: Session, import_: Import, id_ranges: Pairs) -> None:
    in_range = _staged(import_).where(Record.id.between(id_ranges[0][0], id_ranges[-1][1]))
    tx.execute(in_range.values(status=RecordStatus.ACTIVE), execution_options=UNSYNCHRONISED)


def _restore(tx: Session, import_: Import, undone_ids: Pairs) -> None:
    """Give records the status that they had until their import was undone, and adopt them."""
    restoring = update(Record).values(status=Record.status_before_undo, status_before_undo=None)
    for undone_id, record_ids in _grouped(undone_ids).items():
        handing_over.give_all(tx, record_ids, undone_id, import_.id)
        # An admin may have restored one by hand meanwhile.
        still_undone = one_of(tx, Record.id, record_ids) & Record.status_before_undo.is_not(None)
        tx.execute(restoring.where(still_undone), execution_options=UNSYNCHRONISED)


def _drop_conflicts(tx: Session, import_: Import, keys: Pairs) -> None:
    for key, record_ids in _grouped(keys).items():
        outdated = delete(CellConflict).where(one_of(tx, CellConflict.record_id, record_ids))
        tx.execute(outdated.filter_by(key=key), execution_options=UNSYNCHRONISED)


def _let_wait(tx: Session, import_: Import, results: Sequence[Sequence[Any]]) -> None:
    # Dated so, a result that someone has edited since the comparison stays the newest.
    book = tx.get_one(Book, import_.book_id)
    waiting.add(tx, book, list(map(waiting.Result._make, results)), import_.compared_at)


def _remember_ids(tx: Session, import_: Import, hexes: Pairs) -> None:
    by_record = {record_id: UUID(text) for record_id, text in hexes}
    lasting_ids.remember(tx, tx.get_one(Book, import_.book_id), by_record)
