"""Carries out a planned import, or only says what it would change."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import Refusal, Unavailable
from taskbook.messages import Message, Verbatim
from taskbook.messages.imports import ImportUnfinished
from taskbook.services.books import books, importing
from taskbook.services.events import audit
from taskbook.services.jobs import slicing
from taskbook.services.transfer.imports import (
    accepting,
    checking,
    comparing,
    enclosures,
    finishing,
    identities,
    pictures,
    planning,
    staging,
    summaries,
    turns,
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

# The most that a slice may hold. A record itself costs as much to write as so many cells.
CELLS_IN_A_TRANSACTION = 500_000
CELLS_FOR_A_RECORD = 32
CELLS_FOR_A_PICTURE = 10_000
CELLS_FOR_A_ROWS_ENCLOSURES = 50_000

UNDER_WAY = (ImportStatus.READING, ImportStatus.RUNNING)
LEFT_HALF_DONE = (
    "The import is stored, but the book shows only a part of it yet. "
    "The server will finish it, as will importing, exporting or training this book."
)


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
        summary = accept(db, import_.id, plan, on_progress)
    except (Exception, KeyboardInterrupt) as error:
        cause = cause_of(error) if isinstance(error, Refusal) else ImportUnfinished()
        with suppress(Unavailable):
            with db.write() as tx:
                mark_failed(tx, import_.id, cause)
            staging.clear(db, import_.id)
        raise
    try:
        finishing.finish(db, import_.id)
    except (Unavailable, KeyboardInterrupt) as error:
        raise Unavailable(f"{error} {LEFT_HALF_DONE}".strip()) from error
    with db.read() as tx:
        counts = tx.get_one(Import, import_.id).messages[0]
    return FinishedImport(import_.id, summary.model_copy(update={"counts": counts}))


def accept(
    db: Database, import_id: int, plan: Plan, on_progress: ProgressCallback | None = None
) -> Summary:
    """Bring a running import to its point of no return, which is this function's last commit.

    Until then nothing shows in the book. From then on `finishing` needs neither file nor plan.
    """
    db.expect_many_rows()
    if plan.book:
        importing.complete(db, plan.book.id)
    elif plan.pictures.faults:
        # No book should be made of a file that has no row to give it.
        with db.read() as tx:
            comparing.match(tx, plan)
    if plan.choices.series and not (plan.book and plan.book.series):
        checking.check_series(plan)
    staging.clear(db, import_id)  # An earlier try may have staged some.
    with db.write() as tx:
        book = _take_book(tx, import_id, plan)
    staging.clear_failed(db, book)
    with db.read() as tx:
        file = comparing.match(tx, plan)
    new_ids = _stage(db, book, import_id, file, on_progress)
    return accepting.accept(db, book, import_id, file, new_ids)


def cause_of(refusal: Refusal) -> Message:
    """Return a refusal fit to store. It may quote the file, and PostgreSQL cannot store a NUL."""
    return Verbatim(text=str(refusal).replace("\0", "?"))


def mark_failed(tx: Session, import_id: int, cause: Message) -> None:
    """End an import, unless it has passed its point of no return."""
    turns.fail(tx, (Import.id == import_id) & Import.status.in_(UNDER_WAY), cause)


def _take_book(tx: Session, import_id: int, plan: Plan) -> Book:
    """Return the book, locked or newly made, and stop any other import that is loading into it."""
    existing = plan.book and books.locked(tx, plan.book)
    if existing:
        books.require_open(existing)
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
    book = books.create(tx, finishing.user_of(tx, import_), declaration)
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
    version = book.version + 1 if plan.widens(book) else book.version
    uuids = identities.new_uuids(len(positions))
    cells_in_a_row = len(plan.rows.columns) + CELLS_FOR_A_RECORD
    if plan.pictures.brought:
        cells_in_a_row += CELLS_FOR_A_PICTURE * len(plan.pictures.names)
    if plan.enclosures.photos or plan.enclosures.recordings:
        cells_in_a_row += CELLS_FOR_A_ROWS_ENCLOSURES
    record_ids: list[int] = []
    rows_not_new = len(plan.rows.numbers) - len(positions)

    def stage_next(tx: Session, part: Sequence[int]) -> None:
        import_ = turns.lock_running(tx, import_id)
        its_uuids = uuids[len(record_ids) : len(record_ids) + len(part)]
        rows = staging.Part(plan, part, its_uuids)
        record_ids.extend(staging.stage(tx, book, version, import_, rows))
        import_.staged = rows_not_new + len(record_ids)

    def report() -> None:
        if on_progress:
            on_progress(rows_not_new + len(record_ids))

    largest = max(1, CELLS_IN_A_TRANSACTION // cells_in_a_row)
    slicing.work_through(db, positions, stage_next, largest, after_each=report)
    return dict(zip(positions, record_ids, strict=True))
