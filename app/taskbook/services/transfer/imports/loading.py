"""Carries out a planned import, or only says what it would change."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import update
from sqlalchemy.orm import Session

from taskbook.db import Database, slices
from taskbook.errors import Refusal, Unavailable, WrongState
from taskbook.messages import Message, Verbatim
from taskbook.messages.audit import Action
from taskbook.messages.imports import ImportUnfinished
from taskbook.services.books import books
from taskbook.services.editing import drafts, series_setup
from taskbook.services.events import audit, changes
from taskbook.services.labels import waiting
from taskbook.services.transfer.imports import (
    applying,
    comparing,
    enclosures,
    identities,
    lasting_ids,
    pictures,
    planning,
    snapshots,
    staging,
    summaries,
    turns,
    upload_parts,
)
from taskbook.services.transfer.imports.choices import Choices
from taskbook.services.transfer.imports.comparing import MatchedFile
from taskbook.services.transfer.imports.plans import Plan
from taskbook.services.transfer.imports.summaries import Summary
from taskbook.sheets.album import OnProgress
from taskbook.sheets.table import Table
from taskbook.tables import Book, Import, ImportStatus, User

# Is told, after each transaction, how many rows of the file have been dealt with.
ProgressCallback = Callable[[int], None]

# Terminals wait for each transaction. A record itself costs as much to write as so many cells.
CELLS_IN_A_TRANSACTION = 1_000_000
CELLS_FOR_A_RECORD = 32
CELLS_FOR_A_PICTURE = 10_000
CELLS_FOR_A_ROWS_ENCLOSURES = 50_000

UNDER_WAY = (ImportStatus.READING, ImportStatus.RUNNING)


@dataclass(frozen=True)
class FinishedImport:
    id: int
    summary: Summary


def dry_run(tx: Session, plan: Plan) -> Summary:
    """Return what loading the plan would change, or refuse it as loading would."""
    file = comparing.match(tx, plan)
    return summaries.summarise(tx, file, comparing.merge(tx, file))


def plan_table(
    db: Database,
    table: Table,
    choices: Choices,
    file_name: str,
    on_picture: OnProgress | None = None,
) -> Plan:
    """Return the plan for a table that has been read by `choices.hints_for` its book."""
    with db.read() as tx:
        plan = planning.make(tx, table, choices, file_name)
    return with_pictures(db, plan, table, on_picture)


def with_pictures(db: Database, plan: Plan, table: Table, on_picture: OnProgress | None) -> Plan:
    """Return a plan with its photos. Decoding them is slow, so it is done in no transaction."""
    read = pictures.read(db, plan.book, plan.rows.file_names, table.album, on_picture)
    rows = replace(plan.rows, columns=plan.rows.columns | read.columns())
    rows, enclosed, notes = enclosures.read(db, plan.book, rows, table)
    return replace(plan, rows=rows, pictures=read, enclosures=enclosed, notes=plan.notes + notes)


def load_now(
    db: Database, user: User | None, plan: Plan, on_progress: ProgressCallback | None = None
) -> FinishedImport:
    """Carry out a plan in this process, with no preview."""
    import_ = Import(
        user_id=audit.user_id(user), file_name=plan.file_name, status=ImportStatus.RUNNING
    )
    with db.write() as tx:
        tx.add(import_)
    try:
        return load(db, import_.id, plan, on_progress)
    except (Refusal, KeyboardInterrupt) as error:
        cause = cause_of(error) if isinstance(error, Refusal) else ImportUnfinished()
        with suppress(Unavailable), db.write() as tx:
            mark_failed(tx, import_.id, cause)
        raise


def load(
    db: Database, import_id: int, plan: Plan, on_progress: ProgressCallback | None = None
) -> FinishedImport:
    """Carry out a running import's plan. Nothing shows in the book until the last transaction."""
    db.expect_many_rows()
    if plan.book is None and plan.pictures.faults:
        # No book should be made of a file that has no row to give it.
        with db.read() as tx:
            comparing.match(tx, plan)
    with db.write() as tx:
        book = _take_book(tx, import_id, plan)
    staging.clear_leftovers(db, book, import_id)
    with db.read() as tx:
        file = comparing.match(tx, plan)
    new_ids = _stage(db, book, import_id, file, on_progress)

    with db.write() as tx:
        book = books.locked(tx, book)
        import_ = turns.lock_running(tx, import_id)
        summary = _apply(tx, book, import_, file, new_ids)
        _remember(tx, book, import_, file, new_ids)
        import_.status = ImportStatus.FINISHED
        import_.messages = summary.messages
        import_.data = None
        import_.preview = None
        upload_parts.clear(tx)
        changes.note(tx, book.id)
        audit.log(tx, _user_of(tx, import_), Action.FILE_IMPORTED, book.id, file=import_.file_name)
    return FinishedImport(import_id, summary)


def cause_of(refusal: Refusal) -> Message:
    """Return a refusal fit to store. It may quote the file, and PostgreSQL cannot store a NUL."""
    return Verbatim(text=str(refusal).replace("\0", "?"))


def mark_failed(tx: Session, import_id: int, cause: Message) -> None:
    """End an import. Whatever it staged stays hidden, until the book's next import deletes it."""
    tx.execute(
        update(Import)
        .where(Import.id == import_id, Import.status.in_(UNDER_WAY))
        .values(status=ImportStatus.FAILED, messages=[cause], data=None, preview=None)
    )
    upload_parts.clear(tx)


def _take_book(tx: Session, import_id: int, plan: Plan) -> Book:
    """Return the book, locked or newly made, and stop any other import that is loading into it."""
    existing = plan.book and books.locked(tx, plan.book)
    import_ = turns.lock_running(tx, import_id)
    book = existing or _create_book(tx, import_, plan)
    turns.stop_others(tx, book, but=import_id)
    import_.book_id = book.id
    import_.rows = len(plan.rows.numbers)
    return book


def _create_book(tx: Session, import_: Import, plan: Plan) -> Book:
    slug = plan.choices.slug
    title = plan.choices.title or slug.capitalize()
    replies = bool(plan.choices.replies)
    declaration = books.NewBook(slug=slug, title=title, replies=replies, **plan.spec.declared)
    book = books.create(tx, _user_of(tx, import_), declaration)
    book.inferred = True
    # So that the file is read the same way if this try at loading it dies.
    book.reading = plan.reading.model_dump(mode="json")
    return book


def _stage(
    db: Database,
    book: Book,
    import_id: int,
    file: MatchedFile,
    on_progress: ProgressCallback | None,
) -> dict[int, int]:
    """Write the new rows, hidden, and return their records' ids by the rows' positions."""
    plan, positions = file.plan, file.new_positions
    version = book.version + 1 if _widens(plan, book) else book.version
    uuids = identities.new_uuids(len(positions))
    cells_in_a_row = len(plan.rows.columns) + CELLS_FOR_A_RECORD
    if plan.pictures.brought:
        cells_in_a_row += CELLS_FOR_A_PICTURE * len(plan.pictures.names)
    if plan.enclosures.photos or plan.enclosures.recordings:
        cells_in_a_row += CELLS_FOR_A_ROWS_ENCLOSURES
    size = max(1, CELLS_IN_A_TRANSACTION // cells_in_a_row)
    record_ids: list[int] = []
    for part, its_uuids in zip(slices(positions, size), slices(uuids, size), strict=True):
        with db.write() as tx:
            import_ = turns.lock_running(tx, import_id)
            record_ids += staging.stage(
                tx, book, version, import_, staging.Part(plan, part, its_uuids)
            )
            import_.staged = import_.rows - len(positions) + len(record_ids)
        if on_progress:
            on_progress(import_.staged)
    return dict(zip(positions, record_ids, strict=True))


def _widens(plan: Plan, book: Book) -> bool:
    return plan.spec.model_dump() != book.spec.model_dump()


def _user_of(tx: Session, import_: Import) -> User | None:
    return tx.get(User, import_.user_id) if import_.user_id else None


def _apply(
    tx: Session, book: Book, import_: Import, file: MatchedFile, new_ids: dict[int, int]
) -> Summary:
    """Make all that the import brings visible: a wider spec, records, updates and a series."""
    plan = file.plan
    if plan.book and plan.book.version != book.version:
        raise WrongState("The book was changed meanwhile. Import the file again.")
    user = _user_of(tx, import_)
    if _widens(plan, book):
        drafts.add_version(tx, user, book, plan.spec)
        import_.made_version = book.version
    waiting.lock(tx, book)
    # Only now, so that a correction made while the new rows were written is not lost.
    merge = comparing.merge(tx, file, lock=True)
    summary = summaries.summarise(tx, file, merge)
    staging.reveal(tx, book, import_.id, plan, new_ids)
    applying.apply(tx, book, import_, file, merge)
    waiting.match(tx, book)
    if plan.choices.series and not book.series:
        series_setup.set_up(tx, user, book, series_setup.propose(tx, book, plan.choices.series))
    return summary


def _remember(
    tx: Session, book: Book, import_: Import, file: MatchedFile, new_ids: dict[int, int]
) -> None:
    """Store what the file said, and how it was read."""
    book.reading = import_.reading = file.plan.reading.model_dump(mode="json")
    record_ids = file.snapshot.record_ids.copy()
    record_ids[list(new_ids)] = list(new_ids.values())
    if submitted := file.plan.rows.submitted:
        lasting_ids.remember(tx, book, submitted.lasting_ids, record_ids)
    # The book has not taken in a row that was left out, so its edits are still to come.
    is_seen = np.ones(len(record_ids), bool)
    is_seen[list(file.matches.left_out)] = False
    snapshot = replace(file.snapshot, import_id=import_.id, record_ids=record_ids).only(is_seen)
    for rebuilt in file.rebuilt:
        snapshots.store(tx, rebuilt)
    snapshots.prune(tx, snapshot, snapshots.stored(tx, book))
    snapshots.store(tx, snapshot)
