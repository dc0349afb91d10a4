"""The limits on guessing passwords, which hold even while the database cannot be written to."""

from collections import defaultdict
from datetime import timedelta
from threading import Lock

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, incidental, lock
from taskbook.errors import TooFast
from taskbook.tables import SignInAttempt

WINDOW = timedelta(minutes=10)
# Wrong passwords allowed in the window. One guesser runs out long before the name's owner does.
FOR_NAME_AT_ADDRESS = 5
FOR_NAME = 30
FOR_ADDRESS = 100

# The attempts that could not be stored. They count beside those that were.
_unstored: defaultdict[Database, list[SignInAttempt]] = defaultdict(list)
_turn = Lock()


def count(db: Database, name: str, address: str) -> None:
    """Count an attempt, or refuse it. Call this first, so that guesses in parallel gain nothing."""
    attempt = {"name": name, "address": address, "created_at": clock.now()}
    with incidental():
        with db.write() as tx:
            lock(tx, "sign-in attempts")
            tx.execute(delete(SignInAttempt).where(~_is_recent()))
            _check_limits(tx, _unstored.get(db, []), name, address)
            tx.add(SignInAttempt(**attempt))
        return
    with _turn, db.read() as tx:
        _unstored[db] = _recent(_unstored[db])
        _check_limits(tx, _unstored[db], name, address)
        _unstored[db].append(SignInAttempt(**attempt))


def forgive(db: Database, name: str, address: str) -> None:
    """Forget the attempts on a name from an address, as the last was right."""
    with _turn:
        if db in _unstored:
            _unstored[db] = [
                attempt
                for attempt in _unstored[db]
                if (attempt.name, attempt.address) != (name, address)
            ]
    with incidental(), db.write() as tx:
        tx.execute(delete(SignInAttempt).filter_by(name=name, address=address))


def _check_limits(tx: Session, unstored: list[SignInAttempt], name: str, address: str) -> None:
    is_related = (SignInAttempt.name == name) | (SignInAttempt.address == address)
    stored = tx.scalars(select(SignInAttempt).where(is_related, _is_recent()))
    attempts = {*stored, *_recent(unstored)}
    on_name = {attempt for attempt in attempts if attempt.name == name}
    from_address = {attempt for attempt in attempts if attempt.address == address}
    if (
        len(on_name & from_address) >= FOR_NAME_AT_ADDRESS
        or len(on_name) >= FOR_NAME
        or len(from_address) >= FOR_ADDRESS
    ):
        raise TooFast("Too many wrong passwords. Wait ten minutes, then try again.")


def _is_recent() -> ColumnElement[bool]:
    """Match the attempts in the window. One from the future is of a clock that was set back."""
    now = clock.now()
    return SignInAttempt.created_at.between(now - WINDOW, now + WINDOW)


def _recent(attempts: list[SignInAttempt]) -> list[SignInAttempt]:
    now = clock.now()
    return [attempt for attempt in attempts if abs(now - attempt.created_at) <= WINDOW]
