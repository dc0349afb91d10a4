"""Runs a check on the books that need it, so that an idle book costs next to nothing."""

import logging
import random
import time
from collections.abc import Callable
from typing import NamedTuple

from taskbook import clock
from taskbook.db import Database
from taskbook.errors import Unavailable
from taskbook.services.events import changes
from taskbook.tables import Book

# Returns the seconds after which it must look again, or None if only a change can call for that.
Check = Callable[[Database, Book], float | None]

LONGEST_UNSEEN_SECONDS = 3600
AFTER_AN_ERROR_SECONDS = 20

log = logging.getLogger(__name__)


class _Look(NamedTuple):
    """The book's count of changes before a check, and when the next is due at that count."""

    changes: int
    next_at: float


class Watch:
    """A tick that checks each book when it has changed, when the check asks to, and hourly.

    `failing` has the ids of the books whose last check raised an error.
    """

    def __init__(self, db: Database, check: Check) -> None:
        self._db = db
        self._check = check
        self._looks: dict[int, _Look] = {}
        self._jumps = clock.Jumps()
        self.failing: frozenset[int] = frozenset()

    def __call__(self) -> None:
        if self._jumps.any_new():
            self._looks.clear()
        with self._db.read() as tx:
            counts = changes.of_every_book(tx)
        now = time.monotonic()
        for book_id, count in counts.items():
            last = self._looks.get(book_id)
            if last is None or last.changes != count or last.next_at <= now:
                seconds = self._look_at(book_id)
                self._looks[book_id] = _Look(count, time.monotonic() + seconds)

    def _look_at(self, book_id: int) -> float:
        """Check a book, and return the seconds until it is next due. Its errors stop no other."""
        try:
            with self._db.read() as tx:
                book = tx.get_one(Book, book_id)
            asked = self._check(self._db, book)
        except Unavailable:
            raise
        except Exception:
            log.exception("%s failed for the book %d", self._check.__name__, book_id)
            self.failing |= {book_id}
            return AFTER_AN_ERROR_SECONDS
        self.failing -= {book_id}
        # Spread out, or the books that were first seen together would always fall due together.
        longest = LONGEST_UNSEEN_SECONDS * random.uniform(0.75, 1)
        return longest if asked is None else min(asked, longest)
