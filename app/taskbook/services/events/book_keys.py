"""Hiding, under a book's own key, what in the ledger could be guessed from a plain digest.

The key is stretched from the exact times at which the book was made. Every backup of the book has
those, however old it is, and the ledger does not.
"""

import hashlib
import hmac
from functools import lru_cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.tables import AuditEvent, Book, SpecVersion

MARK_BYTES = 12


class BookKey:
    """Ledgers rest on this recipe."""

    def __init__(self, tx: Session, book: Book) -> None:
        version = select(SpecVersion.created_at).filter_by(book_id=book.id, version=1)
        events = select(AuditEvent.created_at).filter_by(book_id=book.id, record_id=None)
        first_event = events.order_by(AuditEvent.id).limit(1)
        times = [book.created_at, tx.scalar(version), tx.scalar(first_event)]
        self._key = _stretched(" ".join(f"{time:%Y%m%d%H%M%S%f}" for time in times if time))

    def mark(self, text: str) -> str:
        """Return a digest of a text, against which no guess can be checked without the key."""
        return hmac.digest(self._key, text.encode(), "sha256")[:MARK_BYTES].hex()


@lru_cache
def _stretched(times: str) -> bytes:
    return hashlib.scrypt(times.encode(), salt=b"taskbook ledger", n=2**13, r=8, p=1, dklen=32)
