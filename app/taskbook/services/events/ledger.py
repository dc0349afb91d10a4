"""The ledger: what has been revoked or erased, which no restore may bring back.

An entry is stored by the transaction that it tells of, and `ledger_file` copies it beside the
backups. It holds no name, no value and no secret. Of the entries with one key, the last counts.
"""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from pydantic import AwareDatetime, BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.tables import Book, LedgerEntry, LedgerKind, Terminal, User

# In a transaction's `info`: the entries that it has added.
ADDED = "ledger entries"
_SILENCED = "ledger silenced"


class Entry(BaseModel, from_attributes=True):
    """An entry, as the file has it. `tables.LedgerEntry` explains it."""

    uuid: UUID
    kind: LedgerKind
    key: str
    state: dict[str, Any] = {}
    at: AwareDatetime


def key_of(row: User | Terminal | Book) -> str:
    """Return what a row is known by. After a restore, its id alone may be given to another.

    A book's time stays out of the ledger, as `book_keys` rests on it.
    """
    if isinstance(row, Book):
        return f"{row.id}@{row.created_at:%Y%m%d}"
    return f"{row.id}@{row.created_at:%Y%m%d%H%M%S%f}"


def add(tx: Session, kind: LedgerKind, *keys: str, **state: Any) -> None:
    """Add an entry for each key."""
    if not keys or _SILENCED in tx.info:
        return
    at = _next_time(tx)
    entries = [Entry(uuid=uuid4(), kind=kind, key=key, state=state, at=at) for key in keys]
    store(tx, entries)
    tx.info.setdefault(ADDED, []).extend(entries)


def silenced(database: db.Database) -> db.Database:
    """Return the database with `add` doing nothing. A replay must not list its steps anew."""
    return database.with_guard(lambda tx: tx.info.update({_SILENCED: True}))


def _next_time(tx: Session) -> datetime:
    """Return now, but after every entry, so that their order outlasts a clock that is set back."""
    last = tx.scalar(select(LedgerEntry.at).order_by(LedgerEntry.at.desc()).limit(1))
    return max(clock.now(), last + timedelta.resolution) if last else clock.now()


def store(tx: Session, entries: Collection[Entry]) -> None:
    columns = {name: [getattr(entry, name) for entry in entries] for name in Entry.model_fields}
    db.insert_many(tx, LedgerEntry, columns)


def count(tx: Session) -> int:
    return tx.execute(select(func.count(LedgerEntry.id))).scalar_one()


def entries(tx: Session) -> list[Entry]:
    """Return every entry, oldest first."""
    stored = select(LedgerEntry.__table__).order_by(LedgerEntry.at)
    return list(map(Entry.model_validate, tx.execute(stored)))


def last_of_each(listed: Iterable[Entry]) -> list[Entry]:
    """Return the entries that count."""
    in_order = sorted(listed, key=lambda entry: entry.at)
    return list({(entry.kind, entry.key): entry for entry in in_order}.values())


def states(tx: Session, kind: LedgerKind, keys: Collection[str]) -> dict[str, dict[str, Any]]:
    """Return the last state of each of these keys that has an entry."""
    listed = select(LedgerEntry.key, LedgerEntry.state).filter_by(kind=kind)
    listed = listed.where(db.one_of(tx, LedgerEntry.key, keys)).order_by(LedgerEntry.at)
    return dict(tx.execute(listed).all())
