"""Keeps terminals' copies of the register in step, by sending only what has changed.

What they may know of each subject is worked out when one of them asks, and stored with a serial
number. So intake does nothing for it, and no way of changing a record can be missed.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from threading import Lock
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, dump_json, insert_many, one_of, slices, update_many
from taskbook.services.books import usable
from taskbook.services.events import changes, restores
from taskbook.services.jobs import slicing
from taskbook.services.records import subjects
from taskbook.services.subjects import register, sharing, views
from taskbook.services.subjects.register import KnownSubject
from taskbook.services.subjects.sharing import Offer
from taskbook.spec.text import Line, folded
from taskbook.tables import Book, Listing, Record, Register, Revision, SharedSubject
from taskbook.tables.base import Document

MOST_AT_ONCE = 2000
MOST_CHARACTERS = 300_000
# With more subjects or records than this, new visits are looked for only once in a while.
LARGE = 2000
PAUSE_WHEN_LARGE = timedelta(minutes=1)

# Terminals that ask together wait for one working out.
_working_out = Lock()


class CopyCursor(BaseModel):
    """How far a terminal's copy goes. The terminal sends it back as it came."""

    scope: Line
    serial: int = Field(ge=0, lt=2**63)
    moment: restores.Moment


class CopyCall(BaseModel):
    cursor: CopyCursor | None = None
    limit: int = Field(default=MOST_AT_ONCE, ge=1, le=MOST_AT_ONCE)


class CopyNews(BaseModel):
    cursor: CopyCursor | None = None  # None if terminals may hold nothing.
    is_fresh: bool = True  # True if the terminal must first drop what it has.
    subjects: dict[int, Document] = {}  # By id. An empty one is to be forgotten.
    has_more: bool = False


class _Overtaken(Exception):
    """What was worked out for terminals must not be stored any more."""


def news_for(db: Database, book: Book, call: CopyCall) -> CopyNews:
    """Return the next changes after a terminal's cursor."""
    with db.read() as tx:
        is_due = _is_due(tx, book)
    if is_due:
        with _working_out:
            _work_out(db, book)
    with db.read() as tx:
        return _after(tx, book, call)


def _after(tx: Session, book: Book, call: CopyCall) -> CopyNews:
    offer = sharing.offer(tx, book)
    if offer is None:
        return CopyNews()
    cursor = call.cursor
    # After a restore, the same serial numbers stand for other changes.
    if cursor and (cursor.scope != offer.scope or restores.any_since(tx, cursor.moment)):
        cursor = None
    serial = cursor.serial if cursor else 0
    later = select(SharedSubject.subject_id, SharedSubject.serial, SharedSubject.entry).where(
        SharedSubject.book_id == book.id, SharedSubject.serial > serial
    )
    rows = tx.execute(later.order_by(SharedSubject.serial).limit(call.limit + 1)).all()
    sent = {}
    characters = 0
    for row in rows[: call.limit]:
        sent[row.subject_id] = row.entry
        serial = row.serial
        characters += len(dump_json(row.entry))
        if characters > MOST_CHARACTERS:
            break
    return CopyNews(
        cursor=CopyCursor(scope=offer.scope, serial=serial, moment=restores.present(tx)),
        is_fresh=cursor is None,
        subjects=sent,
        has_more=len(sent) < len(rows),
    )


def _is_due(tx: Session, book: Book) -> bool:
    """Return True if what terminals are told is out of date, and may be worked out again now."""
    if sharing.offer(tx, book) is None:
        return False
    state = tx.get_one(Register, book.id)
    if state.shared_at is None or state.shared_version != book.version:
        return True
    if state.shared_count == changes.count(tx, book.id):
        return False
    is_recent = timedelta() <= clock.now() - state.shared_at < PAUSE_WHEN_LARGE
    return not (is_recent and _is_large(tx, book))


def _is_large(tx: Session, book: Book) -> bool:
    return any(
        tx.scalar(select(table.id).where(table.book_id == book.id).offset(LARGE).limit(1))
        for table in (SharedSubject, Record)
    )


def _work_out(db: Database, book: Book) -> None:
    """Give a new serial number to each subject of which terminals should hear."""
    with db.read() as tx:
        book = tx.get_one(Book, book.id)
        offer = sharing.offer(tx, book)
        if offer is None or not _is_due(tx, book):
            return
        begun_at = tx.get_one(Register, book.id).serial
        # Read first, so that a commit meanwhile is looked for again.
        count = changes.count(tx, book.id)
        entries = _entries(tx, book, offer)
        told = select(SharedSubject.subject_id, SharedSubject.id, SharedSubject.entry)
        before = {row.subject_id: row for row in tx.execute(told.filter_by(book_id=book.id))}
    changed = [key for key, row in before.items() if row.entry != entries.get(key, {})]
    to_tell = [*changed, *(key for key in entries if key not in before)]
    serial = begun_at

    def own_state(tx: Session) -> Register | None:
        """Return None if an erasure, another setting or another process came between."""
        register.lock_copy(tx, book)
        state = tx.get_one(Register, book.id)
        return state if (state.scope, state.serial) == (offer.scope, serial) else None

    def tell(tx: Session, keys: Sequence[int]) -> None:
        nonlocal serial
        if (state := own_state(tx)) is None:
            raise _Overtaken
        serials = {key: number for number, key in enumerate(keys, serial + 1)}
        state.serial = serial = serial + len(keys)
        old = [key for key in keys if key in before]
        rewritten: dict[str, list[Any]] = {
            "id": [before[key].id for key in old],
            "serial": [serials[key] for key in old],
            "entry": [entries.get(key, {}) for key in old],
        }
        update_many(tx, SharedSubject, rewritten)
        new = [key for key in keys if key not in before]
        added: dict[str, list[Any]] = {
            "subject_id": new,
            "serial": [serials[key] for key in new],
            "entry": [entries[key] for key in new],
            "book_id": [book.id] * len(new),
        }
        insert_many(tx, SharedSubject, added)

    with suppress(_Overtaken):
        slicing.work_through(db, to_tell, tell)
        with db.write() as tx:
            if state := own_state(tx):
                state.shared_count = count
                state.shared_version = book.version
                state.shared_at = clock.now()


def _entries(tx: Session, book: Book, offer: Offer) -> dict[int, Document]:
    """Return all that terminals may know of each listed subject, by its id."""
    known = register.grouped(register.entries(tx, book))
    listed = {name: each for name, each in known.items() if each.listing is Listing.LISTED}
    fixed_keys = [field.key for field in register.fixable_fields(book.spec) if offer.fixed_values]
    visits = _last_visits(tx, book, listed, offer.visit_fields) if offer.last_visit else {}
    entries = {}
    for name, subject in listed.items():
        assert subject.main.id
        parts = {
            "name": subject.name,
            "doubles": [double.name for double in subject.doubles],
            "display": subject.display_name if offer.display_names else "",
            "values": _only(subject.values, fixed_keys),
            "visit": visits.get(name),
        }
        entries[subject.main.id] = {key: part for key, part in parts.items() if part}
    return entries


def _last_visits(
    tx: Session, book: Book, listed: dict[str, KnownSubject], keys: list[str]
) -> dict[str, Document]:
    """Return each subject's last visit under any of its names, with the values of these keys."""
    place = func.row_number().over(partition_by=Record.subject, order_by=views.NEWEST_FIRST)
    ranked = (
        select(Record.id, Record.uuid, Record.subject, Record.observed_at, Record.entered_at)
        .add_columns(place.label("place"))
        .where(usable.in_book(book), Record.subject.is_not(None))
        .subquery()
    )
    oldest_first = (ranked.c.observed_at, ranked.c.entered_at, ranked.c.id)
    mains = subjects.merges(tx, book)
    last = {}
    for row in tx.execute(select(ranked).where(ranked.c.place == 1).order_by(*oldest_first)):
        name = mains.get(folded(row.subject), folded(row.subject))
        if name in listed:
            last[name] = row
    current = select(Record.id, Revision.values).join(Revision, usable.CURRENT_REVISION)
    values = {
        record_id: _only(document, keys)
        for record_ids in slices([row.id for row in last.values() if keys])
        for record_id, document in tx.execute(current.where(one_of(tx, Record.id, record_ids)))
    }
    visits = {}
    for name, row in last.items():
        time = views.visited_at(book.spec, listed[name].values, row.observed_at, row.entered_at)
        visits[name] = {
            "id": str(row.uuid),
            "day": time.date().isoformat(),
            "entered": round(row.entered_at.timestamp()),
            "values": values.get(row.id, {}),
        }
    return visits


def _only(values: Document, keys: list[str]) -> Document:
    return {key: values[key] for key in keys if key in values}
