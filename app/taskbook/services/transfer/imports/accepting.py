"""An import's point of no return: all that is left to do is stored, and then kept in one commit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.messages.audit import Action
from taskbook.services.books import books
from taskbook.services.editing import drafts
from taskbook.services.events import audit
from taskbook.services.jobs import journals, pieces, slicing
from taskbook.services.transfer.imports import (
    comparing,
    finishing,
    snapshots,
    steps,
    summaries,
    turns,
)
from taskbook.services.transfer.imports.comparing import MatchedFile
from taskbook.services.transfer.imports.merging import Merge
from taskbook.services.transfer.imports.pictures import Place
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.precedence import Outcome
from taskbook.services.transfer.imports.snapshots import NO_RECORD, Snapshot
from taskbook.services.transfer.imports.summaries import Summary
from taskbook.tables import Book, Import, ImportStatus

PICTURES_AT_ONCE = 50
ROWS_WITH_ENCLOSURES_AT_ONCE = 10


def accept(
    db: Database, book: Book, import_id: int, file: MatchedFile, new_ids: dict[int, int]
) -> Summary:
    """Make a running import, whose new rows are staged, one that is finishing."""
    snapshot = _snapshot(file, import_id, new_ids)
    compared_at = clock.now()
    # Only now, so that a correction made while the new rows were written is seen.
    with db.read() as tx:
        import_ = turns.running(tx, import_id)
        merge = comparing.merge(tx, file)
        summary = summaries.summarise(tx, file, merge)
        to_do = steps.of(tx, book, import_, file, merge, new_ids)
        emptied = snapshots.pruned(snapshot, file.earlier(tx, book))
    _store_files(db, import_id, file, merge)
    written = [snapshots.write(db, book, each) for each in (*file.rebuilt, *emptied, snapshot)]
    journal_id = journals.write(db, to_do, book.id)
    with db.write() as tx:
        book = books.locked(tx, book)
        import_ = turns.lock_running(tx, import_id)
        _teach_book(tx, book, import_, file.plan)
        for each in written:
            snapshots.keep(tx, each)
        pieces.keep(tx, journal_id)
        import_.journal_id = journal_id
        import_.status = ImportStatus.FINISHING
        import_.compared_at = compared_at
        import_.worked_at = clock.now()
        import_.messages = summary.messages
        turns.let_go_of_file(tx, import_)
        user = finishing.user_of(tx, import_)
        audit.log(tx, user, Action.FILE_IMPORTED, book.id, file=import_.file_name)
    return summary


def _snapshot(file: MatchedFile, import_id: int, new_ids: dict[int, int]) -> Snapshot:
    """Return what the book is to remember of the file."""
    record_ids = file.snapshot.record_ids.copy()
    record_ids[list(new_ids)] = list(new_ids.values())
    # The book has not taken in a row that was left out, so its edits are still to come.
    is_seen = np.ones(len(record_ids), bool)
    is_seen[list(file.matches.left_out)] = False
    return replace(file.snapshot, import_id=import_id, record_ids=record_ids).only(is_seen)


def _store_files(db: Database, import_id: int, file: MatchedFile, merge: Merge) -> None:
    """Give matched records their pictures and recordings, ahead of the values that name them."""
    plan, matches = file.plan, file.matches

    def store_pictures(tx: Session, cells: Sequence[tuple[int, Place]]) -> None:
        turns.lock_running(tx, import_id)
        plan.pictures.store(tx, cells)

    def store_enclosures(tx: Session, rows: Sequence[tuple[int, int]]) -> None:
        turns.lock_running(tx, import_id)
        plan.enclosures.store(tx, rows)

    pictured = [
        (cell.record_id, (cell.key, cell.position))
        for cell in (*merge.cells[Outcome.UPDATE], *merge.cells[Outcome.CONFLICT])
        if (cell.key, cell.position) in plan.pictures.brought
    ]
    slicing.work_through(db, pictured, store_pictures, PICTURES_AT_ONCE)
    enclosing = [
        (int(matches.record_ids[position]), position)
        for position in sorted({*plan.enclosures.photos, *plan.enclosures.recordings})
        if matches.record_ids[position] != NO_RECORD and position not in matches.left_out
    ]
    slicing.work_through(db, enclosing, store_enclosures, ROWS_WITH_ENCLOSURES_AT_ONCE)


def _teach_book(tx: Session, book: Book, import_: Import, plan: Plan) -> None:
    """Give the locked book any wider spec that the file needs, and how the file was read."""
    if plan.book and plan.book.version != book.version:
        raise WrongState("The book was changed meanwhile. Import the file again.")
    if plan.widens(book):
        drafts.add_version(tx, finishing.user_of(tx, import_), book, plan.spec)
        import_.made_version = book.version
    book.reading = import_.reading = plan.reading.model_dump(mode="json")
