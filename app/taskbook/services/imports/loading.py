"""Carries out a planned import."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import UUID

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.services import audit, books, drafts, verdicts
from taskbook.services.imports import staging
from taskbook.services.imports.plan import Plan
from taskbook.services.imports.staging import Prepared
from taskbook.tables import (
    Book,
    Import,
    ImportStatus,
    Label,
    Record,
    RecordStatus,
    Source,
    User,
    Verdict,
)

# Small enough that a terminal waiting for the writer hardly notices.
AT_ONCE = 10_000
T = TypeVar("T")


@dataclass
class Differences:
    """How a file differs from what the book holds."""

    new: list[int] = field(default_factory=list)  # Places in the file.
    restored: list[int] = field(default_factory=list)  # Records of an import that was undone.
    facts: list[dict[str, Any]] = field(default_factory=list)  # For records already there.


def begin(tx: Session, user: User | None, file_name: str) -> Import:
    job = Import(user_id=audit.user_id(user), file_name=file_name, status=ImportStatus.RUNNING)
    tx.add(job)
    tx.flush()
    return job


def load(db: Database, import_id: int, plan: Plan, progress: Callable[[int], None]) -> Import:
    """`progress` hears how many rows of the file have been dealt with."""
    prepared = staging.prepare(plan.rows)
    with db.write() as tx:
        book = _take_book(tx, _running(tx, import_id), plan)
    _clear_staged(db, book)
    with db.read() as tx:
        found = _differences(tx, book, prepared)
    version = book.version + _widens(plan, book)
    done = len(prepared.uuids) - len(found.new)
    for places in slices(found.new):
        with db.write() as tx:
            job = _running(tx, import_id)
            staging.stage(tx, book, version, job, prepared, places)
            job.staged = done = done + len(places)
        progress(done)
    with db.write() as tx:
        return _finish(tx, _running(tx, import_id), books.locked(tx, book), plan, found)


def fail(db: Database, import_id: int, cause: str) -> None:
    """Whatever it staged stays hidden, and the book's next import clears it away."""
    with db.write() as tx:
        running = update(Import).where(
            Import.id == import_id, Import.status == ImportStatus.RUNNING
        )
        tx.execute(running.values(status=ImportStatus.FAILED, messages=[cause]))


def slices(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + AT_ONCE] for start in range(0, len(items), AT_ONCE))


def _running(tx: Session, import_id: int) -> Import:
    job = tx.get_one(Import, import_id, with_for_update=True)
    if job.status is not ImportStatus.RUNNING:
        raise WrongState("A later import into this book took over.")
    return job


def _take_book(tx: Session, job: Import, plan: Plan) -> Book:
    """Create the book if it is new. Take over from any other import, which may well be dead."""
    if plan.book is None:
        slug, title = plan.choices.slug, plan.choices.title
        new = books.NewBook(slug=slug, title=title or slug.capitalize(), **plan.spec.groups)
        book = books.create(tx, _user(tx, job), new)
        book.inferred = True
    else:
        book = books.locked(tx, plan.book)
    others = (Import.book_id == book.id) & (Import.id != job.id)
    superseded = update(Import).where(others, Import.status == ImportStatus.RUNNING)
    tx.execute(superseded.values(status=ImportStatus.FAILED, messages=["It did not finish."]))
    job.book_id, job.rows = book.id, len(plan.rows.numbers)
    return book


def _widens(plan: Plan, book: Book) -> bool:
    return plan.spec.model_dump() != book.spec.model_dump()


def _user(tx: Session, job: Import) -> User | None:
    return tx.get(User, job.user_id) if job.user_id else None


def _clear_staged(db: Database, book: Book) -> None:
    staged = (
        select(Record.id)
        .join(Import, Import.id == Record.import_id)
        .where(
            Record.book_id == book.id,
            Record.status == RecordStatus.STAGED,
            Import.status == ImportStatus.FAILED,
        )
    )
    with db.read() as tx:
        left = tx.scalars(staged).all()
    for ids in slices(left):
        with db.write() as tx:
            tx.execute(delete(Record).where(Record.id.in_(ids)))


def _differences(tx: Session, book: Book, prepared: Prepared) -> Differences:
    everything = range(len(prepared.uuids))
    if tx.scalar(select(Record.id).where(Record.book_id == book.id).limit(1)) is None:
        return Differences(list(everything))
    found, columns = Differences(), prepared.rows.columns
    for places in slices(everything):
        by_uuid = {UUID(prepared.uuids[place]): place for place in places}
        held = tx.execute(
            select(Record.uuid, Record.id, Record.status, Import.status)
            .outerjoin(Import, Import.id == Record.import_id)
            .where(Record.book_id == book.id, Record.uuid.in_(by_uuid))
        ).all()
        reached = select(Verdict.record_id, Verdict.target, Verdict.value)
        reached = reached.where(Verdict.record_id.in_([row[1] for row in held]))
        settled = {(record_id, key): value for record_id, key, value in tx.execute(reached)}
        for uuid, record_id, status, origin in held:
            place = by_uuid.pop(uuid)
            if origin is ImportStatus.UNDONE and status is RecordStatus.WITHDRAWN:
                found.restored.append(record_id)
            elif status is RecordStatus.WITHDRAWN:
                continue
            for key in (target.key for target in book.spec.targets if target.key in columns):
                if columns[key][place] not in (None, settled.get((record_id, key))):
                    found.facts.append(
                        {"record_id": record_id, "target": key, "value": columns[key][place]}
                    )
        found.new += by_uuid.values()
    return found


def _finish(tx: Session, job: Import, book: Book, plan: Plan, found: Differences) -> Import:
    user = _user(tx, job)
    if plan.book and plan.book.version != book.version:
        raise WrongState("The book was changed meanwhile. Import the file again.")
    if _widens(plan, book):
        drafts.add_version(tx, user, book, plan.spec)
    shown = update(Record).values(status=RecordStatus.ACTIVE, import_id=job.id)
    own = (Record.book_id == book.id) & (Record.status == RecordStatus.STAGED)
    quietly = {"synchronize_session": False}
    tx.execute(
        update(Record).where(own, Record.import_id == job.id).values(status=RecordStatus.ACTIVE),
        execution_options=quietly,
    )
    for ids in slices(found.restored):
        tx.execute(shown.where(Record.id.in_(ids)), execution_options=quietly)
    add_facts(tx, book, job, found.facts)

    added = len(found.new) + len(found.restored)
    summary = [f"{added:,} of the file's {job.rows:,} rows were added."]
    if added < job.rows:
        summary.append(f"{job.rows - added:,} were in the book already.")
    if found.facts:
        summary.append(f"{len(found.facts):,} facts were added to records already there.")
    job.status, job.messages = ImportStatus.FINISHED, [" ".join(summary), *plan.notes]
    audit.log(tx, user, "file imported", book.id, file=job.file_name, added=added)
    return job


def add_facts(tx: Session, book: Book, job: Import, facts: Sequence[dict[str, Any]]) -> None:
    origin = {"source": Source.FACT, "user_id": job.user_id, "import_id": job.id}
    for part in slices(facts):
        ids = verdicts.lock(tx, {fact["record_id"] for fact in part})
        tx.connection().execute(insert(Label), [fact | origin for fact in part])
        verdicts.settle(tx, book, ids)
