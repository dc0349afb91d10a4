"""Writes that a request makes only on the side, whose failure must not keep anyone from reading."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock, Thread

from sqlalchemy.orm import Session

from taskbook import logs
from taskbook.db.database import Database
from taskbook.errors import Unavailable

RETRY_SECONDS = 1
MOST_POSTPONED = 10_000

Write = Callable[[Session], object]

log = logging.getLogger(__name__)
_postponed: dict[Database, deque[Write]] = {}
_lock = Lock()


@contextmanager
def incidental() -> Iterator[None]:
    """Log an outage in the block and go on, for a write that can be done without."""
    try:
        yield
    except Unavailable as outage:
        logs.note_outage(outage)


def write_or_postpone(db: Database, write: Write) -> None:
    """Make a write now or, if the database cannot take it, once it can."""
    try:
        with db.write() as tx:
            write(tx)
    except Unavailable as outage:
        logs.note_outage(outage)
        postpone(db, write)


def postpone(db: Database, write: Write) -> None:
    """Keep trying a write, after those postponed before it, for as long as this process lives."""
    with _lock:
        if db not in _postponed:
            _postponed[db] = deque()
            Thread(target=_catch_up, args=[db], name="postponed writes", daemon=True).start()
        if len(_postponed[db]) >= MOST_POSTPONED:
            raise Unavailable("The database has not taken writes for too long.")
        _postponed[db].append(write)


def _catch_up(db: Database) -> None:
    while write := _next(db):
        while not _is_done_with(db, write):
            time.sleep(RETRY_SECONDS)


def _next(db: Database) -> Write | None:
    with _lock:
        if _postponed[db]:
            return _postponed[db].popleft()
        del _postponed[db]
        return None


def _is_done_with(db: Database, write: Write) -> bool:
    """Try a write, and return False if it is worth trying again."""
    try:
        with db.write() as tx:
            write(tx)
    except Unavailable:
        return False
    except Exception:
        log.exception("A postponed write failed")
    return True
