"""Clearing what was erased out of old datasets and SQLite's files, holding nobody up."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.orm import InstrumentedAttribute, Session

from taskbook import clock
from taskbook.db import Database, settings_of, size_in_bytes
from taskbook.errors import WrongState
from taskbook.services.jobs import pieces, workers
from taskbook.tables import Erasure, Record

# Writers wait while the database is compacted. So one that is not small waits for a lull, and a
# large one is left for an admin's command.
LARGEST_COMPACTED_AT_ONCE = 20_000_000
LARGEST_COMPACTED_UNASKED = 200_000_000
LULL = timedelta(minutes=10)
# It is written to a temporary file, and from there to the log.
COPIES_WHILE_COMPACTING = 2


def scrub(db: Database) -> None:
    """Do what can be done now for the erasures that have left bytes behind. Safe to repeat."""
    _clear(db, Erasure.in_pieces, _sweep)
    if db.settings.database_url:
        return
    _clear(db, Erasure.in_pages, _compact_if_harmless)
    _clear(db, Erasure.in_log, Database.empty_log)


def compacts_unasked(tx: Session) -> bool:
    """Return True if the database is small enough, and its disk has the room."""
    return size_in_bytes(tx) <= LARGEST_COMPACTED_UNASKED and _has_room(tx)


def compact_now(db: Database) -> None:
    """Compact the database whatever its size, and then empty the log if no reader needs it."""
    if db.settings.database_url:
        raise WrongState("This is for SQLite. On PostgreSQL, run VACUUM FULL.")
    with db.read() as tx:
        if not _has_room(tx):
            raise WrongState("Compacting needs room for twice the database. Free some space first.")
    pieces.sweep(db)
    _clear(db, Erasure.in_pieces, _sweep)
    _clear(db, Erasure.in_pages, _compact)
    _clear(db, Erasure.in_log, Database.empty_log)


def _has_room(tx: Session) -> bool:
    bytes_free = workers.bytes_free(settings_of(tx).data) or 0
    return bytes_free > COPIES_WHILE_COMPACTING * size_in_bytes(tx)


def _sweep(db: Database) -> bool:
    pieces.sweep(db)
    return True


def _compact_if_harmless(db: Database) -> bool:
    with db.read() as tx:
        last_at = tx.scalar(select(Record.received_at).order_by(Record.id.desc()).limit(1))
        is_lull = last_at is None or abs(clock.now() - last_at) > LULL
        is_small = size_in_bytes(tx) <= LARGEST_COMPACTED_AT_ONCE
        is_harmless = (is_small or is_lull) and compacts_unasked(tx)
    return is_harmless and _compact(db)


def _compact(db: Database) -> bool:
    db.compact()
    return True


def _clear(
    db: Database, flag: InstrumentedAttribute[bool], attempt: Callable[[Database], bool]
) -> None:
    """Try a step if any erasure has the flag. If it works, lower the flag of those it covered."""
    with db.read() as tx:
        waiting = tx.execute(select(Erasure.id, Erasure.deleted_at).where(flag)).all()
    if not waiting or not attempt(db):
        return
    # The old pages last until the log, which has the new ones, is moved into the file.
    lowered: dict[str, object] = {"in_log": True, flag.key: False}
    if flag is Erasure.in_pieces:
        lowered |= {"in_pages": True, "deleted_at": clock.now()}
    with db.write() as tx:
        for erasure_id, deleted_at in waiting:
            unchanged = update(Erasure).filter_by(id=erasure_id, deleted_at=deleted_at)
            tx.execute(unchanged.values(lowered))
