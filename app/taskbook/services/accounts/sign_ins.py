"""Signing in with a password, and the proof that credits an operator's records."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, lock
from taskbook.errors import Invalid, TooFast, printable
from taskbook.messages.audit import Action
from taskbook.services.accounts import passwords, tokens, users
from taskbook.services.events import audit, ledger
from taskbook.tables import LedgerKind, SignIn, SignInAttempt, User

LIFETIME = timedelta(days=30)
WINDOW = timedelta(minutes=10)
# Wrong passwords allowed in the window. One guesser runs out long before the name's owner does.
FOR_NAME_AT_ADDRESS = 5
FOR_NAME = 30
FOR_ADDRESS = 100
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
    is_disabled: bool

    @property
    def is_current(self) -> bool:
        return not self.is_disabled and self.expires_at > clock.now()

    def credits(self, saved_at: datetime) -> bool:
        """Return False for what was saved in a user's name after they were shut out."""
        return not self.is_disabled or saved_at <= self.expires_at


def sign_in(db: Database, name: str, password: str, origin: Origin, replacing: str) -> Keys:
    """Check a password and start a sign-in. `replacing` is the browser's secret until now."""
    user = check_password(db, name, password, origin.address)
    with db.write() as tx:
        sign_out(tx, replacing)
        return start(tx, user, origin)


def check_password(db: Database, name: str, password: str, address: str) -> User:
    """Return the user with this name and password, or refuse. Wrong guesses are limited."""
    name = users.normal_name(name)
    same_name = SignInAttempt.name == name
    same_address = SignInAttempt.address == address
    # The attempt is counted before it is judged, so that guesses in parallel gain nothing.
    with db.write() as tx:
        lock(tx, "sign-in attempts")
        tx.execute(delete(SignInAttempt).where(SignInAttempt.created_at < clock.now() - WINDOW))
        _check_limit(tx, same_name & same_address, FOR_NAME_AT_ADDRESS)
        _check_limit(tx, same_name, FOR_NAME)
        _check_limit(tx, same_address, FOR_ADDRESS)
        tx.add(SignInAttempt(name=name, address=address))
        user = users.find(tx, name)
    is_right = passwords.matches(password, user.password_hash if user else None)
    if not is_right or not user or user.disabled:
        log.warning("Wrong password", extra={"address": address})
        raise Invalid("The name or the password is wrong.")
    with db.write() as tx:
        tx.execute(delete(SignInAttempt).where(same_name, same_address))
    return user


def _check_limit(tx: Session, attempts: ColumnElement[bool], limit: int) -> None:
    if tx.execute(select(func.count()).where(attempts)).scalar_one() >= limit:
        raise TooFast("Too many wrong passwords. Wait ten minutes, then try again.")


def start(tx: Session, user: User, origin: Origin) -> Keys:
    """Sign in a user who has proved who they are, and return the keys for their browser."""
    keys = Keys(user.name, secret=tokens.new_secret(), proof=tokens.new_secret())
    tx.add(
        SignIn(
            user_id=user.id,
            digest=tokens.digest(keys.secret),
            proof_digest=tokens.digest(keys.proof),
            expires_at=clock.now() + LIFETIME,
            browser=origin.browser,
            address=origin.address,
            device=origin.device,
        )
    )
    audit.log(tx, user, Action.SIGNED_IN, address=origin.address)
    return keys


def user_of(tx: Session, secret: str) -> User | None:
    """Return the user whom a browser's secret signs in, if any."""
    current = (SignIn.digest == tokens.digest(secret)) & (SignIn.expires_at > clock.now())
    return tx.scalar(select(User).join(SignIn).where(current, ~User.disabled))


def by_proof(tx: Session, proofs: Iterable[str | None]) -> dict[str | None, Proven]:
    """Return the sign-in behind each genuine proof, even one that has ended."""
    by_digest = {tokens.digest(proof): proof for proof in set(proofs) if proof}
    if not by_digest:
        return {}
    proven = (
        select(SignIn.proof_digest, SignIn.id, SignIn.user_id, SignIn.expires_at, User.disabled)
        .join(User)
        .where(SignIn.proof_digest.in_(by_digest))
    )
    return {by_digest[digest]: Proven._make(sign_in) for digest, *sign_in in tx.execute(proven)}


def end(tx: Session, which: ColumnElement[bool]) -> None:
    """Expire the sign-ins that meet a condition. Their rows stay, for their proofs."""
    now = clock.now()
    ending = update(SignIn).where(which, SignIn.expires_at > now).values(expires_at=now)
    ledger.add(tx, LedgerKind.SIGN_IN, *tx.scalars(ending.returning(SignIn.digest)))


def sign_out(tx: Session, secret: str) -> None:
    """End the sign-in of the browser with this secret."""
    end(tx, SignIn.digest == tokens.digest(secret))
