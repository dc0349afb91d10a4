"""Sign-ins that have started or ended while the database could not be written to.

This process remembers each by its digest, until the postponed write has been made.
"""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, postpone
from taskbook.tables import User


class Start(NamedTuple):
    """A sign-in that has no row yet. A change of password ends it."""

    user_id: int
    password_hash: str | None
    expires_at: datetime

    def user(self, tx: Session) -> User | None:
        """Return the user whom it signs in, unless it has ended."""
        user = tx.get_one(User, self.user_id)
        is_shut_out = user.disabled or user.password_hash != self.password_hash
        return None if is_shut_out or self.expires_at <= clock.now() else user


started: dict[str, Start] = {}
ended: set[str] = set()


def note_start(db: Database, digest: str, start: Start) -> None:
    """Let a sign-in work until the writes that have been postponed so far are made."""
    started[digest] = start
    postpone(db, lambda _: started.pop(digest, None))


def note_end(db: Database, digest: str) -> None:
    """Keep a sign-in from working until the writes that have been postponed so far are made."""
    ended.add(digest)
    postpone(db, lambda _: ended.discard(digest))
