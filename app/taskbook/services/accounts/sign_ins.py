"""Signing in with a password, and the proof that credits an operator's records."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, incidental, postpone
from taskbook.errors import Invalid, Unavailable, printable
from taskbook.messages.audit import Action
from taskbook.services.accounts import endings, guesses, passwords, tokens, unstored, users
from taskbook.services.events import audit
from taskbook.tables import Role, SignIn, User

LIFETIME = timedelta(days=30)
# By their marks in a User-Agent. The first that fits is right: each also claims to be later ones.
BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "Chrome": "Chrome", "Safari": "Safari"}
SYSTEMS = {name: name for name in ("Android", "iPhone", "iPad", "Windows", "Mac", "Linux")}
USER_AGENT_SHOWN = 40

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Keys:
    """What a browser keeps of a sign-in.

    `secret` lets it in. `proof` only says who saved a record, and never expires.
    """

    name: str
    secret: str
    proof: str


@dataclass(frozen=True)
class Origin:
    """Where a request to sign in came from."""

    address: str
    user_agent: str
    device: str | None = None  # As in `SignIn`.

    @property
    def browser(self) -> str:
        """The browser's rough name, for a person who looks through their sign-ins.

        >>> Origin("", "Mozilla/5.0 (Linux; Android 14) Chrome/126.0 Mobile Safari/537.36").browser
        'Chrome on Android'
        """
        names = filter(None, [self._first_match(BROWSERS), self._first_match(SYSTEMS)])
        return " on ".join(names) or printable(self.user_agent, USER_AGENT_SHOWN)

    def _first_match(self, names: Mapping[str, str]) -> str:
        return next((name for mark, name in names.items() if mark in self.user_agent), "")


class Proven(NamedTuple):
    """The sign-in that a proof was issued at."""

    id: int
    user_id: int
    expires_at: datetime
    has_ended: bool
    is_disabled: bool

    @property
    def is_current(self) -> bool:
        return not (self.has_ended or self.is_disabled) and self.expires_at > clock.now()

    def credits(self, saved_at: datetime) -> bool:
        """Return False for what was saved in a user's name after they were shut out."""
        return not self.is_disabled or saved_at <= self.expires_at


def sign_in(db: Database, name: str, password: str, origin: Origin, replacing: str) -> Keys:
    """Check a password and start a sign-in. `replacing` is the browser's secret until now.

    An admin gets in even if it cannot be stored yet, to see what is wrong. Anyone else might enter
    records with a proof that is never stored.
    """
    user = check_password(db, name, password, origin.address)
    try:
        with db.write() as tx:
            sign_out(tx, replacing)
            return start(tx, user, origin)
    except Unavailable:
        if user.role is not Role.ADMIN:
            raise
    leave(db, replacing)
    return _start_unstored(db, user, origin)


def check_password(db: Database, name: str, password: str, address: str) -> User:
    """Return the user with this name and password, or refuse. Wrong guesses are limited."""
    name = users.normal_name(name)
    guesses.count(db, name, address)
    with db.read() as tx:
        user = users.find(tx, name)
    is_right = passwords.matches(password, user.password_hash if user else None)
    if not is_right or not user or user.disabled:
        log.warning("Wrong password", extra={"address": address})
        raise Invalid("The name or the password is wrong.")
    guesses.forgive(db, name, address)
    return user


def start(tx: Session, user: User, origin: Origin) -> Keys:
    """Sign in a user who has proved who they are, and return the keys for their browser."""
    keys = _new_keys(user)
    _store(tx, user, origin, keys, clock.now())
    return keys


def _start_unstored(db: Database, user: User, origin: Origin) -> Keys:
    """Like `start`, but store the sign-in and its audit line once the database can take them."""
    keys = _new_keys(user)
    now = clock.now()
    pending = unstored.Start(user.id, user.password_hash, now + LIFETIME)

    def store(tx: Session) -> None:
        _store(tx, user, origin, keys, now)
        if not pending.user(tx) or tokens.digest(keys.secret) in unstored.ended:
            sign_out(tx, keys.secret)

    postpone(db, store)
    unstored.note_start(db, tokens.digest(keys.secret), pending)
    log.warning("Signed in, to be stored", extra={"user": user.name, "address": origin.address})
    return keys


def _new_keys(user: User) -> Keys:
    return Keys(user.name, secret=tokens.new_secret(), proof=tokens.new_secret())


def _store(tx: Session, user: User, origin: Origin, keys: Keys, at: datetime) -> None:
    tx.add(
        SignIn(
            user_id=user.id,
            digest=tokens.digest(keys.secret),
            proof_digest=tokens.digest(keys.proof),
            created_at=at,
            expires_at=at + LIFETIME,
            browser=origin.browser,
            address=origin.address,
            device=origin.device,
        )
    )
    event = audit.log(tx, user, Action.SIGNED_IN, address=origin.address)
    event.created_at = at


def is_current() -> ColumnElement[bool]:
    return ~SignIn.ended & (SignIn.expires_at > clock.now())


def user_of(tx: Session, secret: str) -> User | None:
    """Return the user whom a browser's secret signs in, if any."""
    digest = tokens.digest(secret)
    # Memory is asked first, as it forgets only what has been stored.
    pending = unstored.started.get(digest)
    if digest in unstored.ended:
        return None
    stored = select(User, is_current()).join(SignIn).where(SignIn.digest == digest)
    for user, lasts in tx.execute(stored).all():
        return user if lasts and not user.disabled else None
    return pending.user(tx) if pending else None


def by_proof(tx: Session, proofs: Iterable[str | None]) -> dict[str | None, Proven]:
    """Return the sign-in behind each genuine proof, even one that has ended."""
    by_digest = {tokens.digest(proof): proof for proof in set(proofs) if proof}
    if not by_digest:
        return {}
    columns = (SignIn.id, SignIn.user_id, SignIn.expires_at, SignIn.ended, User.disabled)
    proven = select(SignIn.proof_digest, *columns).join(User)
    proven = proven.where(SignIn.proof_digest.in_(by_digest))
    return {by_digest[digest]: Proven._make(sign_in) for digest, *sign_in in tx.execute(proven)}


def leave(db: Database, secret: str) -> None:
    """Sign a browser out at once, even if that can only be stored later."""
    digest = tokens.digest(secret)
    if digest not in unstored.started:
        with incidental():
            with db.write() as tx:
                sign_out(tx, secret)
            return
    with db.read() as tx:
        is_signed_in = user_of(tx, secret) is not None
    if is_signed_in:
        postpone(db, partial(sign_out, secret=secret))
        unstored.note_end(db, digest)


def sign_out(tx: Session, secret: str) -> None:
    """End the sign-in of the browser with this secret."""
    endings.end(tx, SignIn.digest == tokens.digest(secret))
