"""Secrets that stand for someone or something. Only their digests are stored."""

import hashlib
import hmac
import secrets
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, bindparam, delete, or_, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, incidental
from taskbook.services.events import ledger
from taskbook.tables import LedgerKind, Terminal, Token, TokenKind, User

LIFETIMES = {
    TokenKind.ENROLMENT: timedelta(hours=24),
    TokenKind.PASSWORD: timedelta(days=3),
    TokenKind.SETUP: timedelta(hours=24),
}
# An enrolment code may be typed, so it is short and has no look-alike characters.
CODE_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"
CODE_LENGTH = 12
USE_NOTED_EVERY = timedelta(hours=1)
SECRET_BYTES = 24
# No clock can be set back so far that a token which ended then works again.
LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)

# Built once, as every request of the API needs one. Neither kind of token expires.
_BEARER = (
    select(Token, User, Terminal)
    .outerjoin(User, User.id == Token.user_id)
    .outerjoin(Terminal, Terminal.id == Token.terminal_id)
    .where(Token.digest.in_(bindparam("digests")))
    .where(Token.kind.in_([TokenKind.API, TokenKind.TERMINAL]))
)


def new_secret() -> str:
    return secrets.token_hex(SECRET_BYTES)


def digest(secret: str) -> str:
    """Return the hash that is stored for a secret. A fast one is enough, as secrets are random."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(
    tx: Session, kind: TokenKind, owner: User | Terminal | None = None, purpose: str = ""
) -> str:
    """Store a new token and return its secret, which cannot be read back later."""
    if kind is TokenKind.ENROLMENT:
        secret = "".join(secrets.choice(CODE_ALPHABET) for _ in range(CODE_LENGTH))
    else:
        secret = new_secret()
    store(tx, kind, secret, LIFETIMES.get(kind), owner, purpose)
    return secret


def derived_code(key: str, terminal: Terminal) -> str:
    """Return the enrolment code that a secret key gives a terminal. It tells nothing of the key."""
    number = int.from_bytes(hmac.digest(key.encode(), str(terminal.id).encode(), "sha256"))
    base = len(CODE_ALPHABET)
    return "".join(CODE_ALPHABET[number // base**place % base] for place in range(CODE_LENGTH))


def store(
    tx: Session,
    kind: TokenKind,
    secret: str,
    lifetime: timedelta | None,
    owner: User | Terminal | None,
    purpose: str = "",
) -> None:
    """Store the digest of a secret as a token."""
    tx.add(
        Token(
            kind=kind,
            digest=digest(secret),
            user_id=owner.id if isinstance(owner, User) else None,
            terminal_id=owner.id if isinstance(owner, Terminal) else None,
            expires_at=clock.now() + lifetime if lifetime else None,
            purpose=purpose or None,
        )
    )


def find(tx: Session, secret: str, *kinds: TokenKind) -> Token | None:
    """Return the unexpired token with this secret, if it is of one of these kinds."""
    return tx.scalar(select(Token).where(_valid(secret, *kinds)))


def redeem(tx: Session, secret: str, kind: TokenKind) -> Token | None:
    """Use up a one-time token. Of two who try at once, one gets it."""
    token = tx.scalar(delete(Token).where(_valid(secret, kind)).returning(Token))
    if token:
        ledger.add(tx, LedgerKind.TOKEN, token.digest)
    return token


def revoke(tx: Session, owner: User | Terminal) -> None:
    """Delete all the owner's tokens."""
    column = Token.user_id if isinstance(owner, User) else Token.terminal_id
    revoke_where(tx, column == owner.id)


def revoke_where(tx: Session, which: ColumnElement[bool]) -> None:
    """Delete the tokens that meet a condition."""
    deleted = tx.scalars(delete(Token).where(which).returning(Token.digest))
    ledger.add(tx, LedgerKind.TOKEN, *deleted)


def expire(tx: Session, terminal: Terminal, kind: TokenKind) -> None:
    """End a terminal's tokens of one kind. Their digests stay, so none can be stored again."""
    expire_where(tx, (Token.terminal_id == terminal.id) & (Token.kind == kind))


def expire_where(tx: Session, which: ColumnElement[bool]) -> None:
    ending = update(Token).where(which, Token.expires_at > LONG_AGO).values(expires_at=LONG_AGO)
    ledger.add(tx, LedgerKind.TOKEN, *tx.scalars(ending.returning(Token.digest)))


def owners(tx: Session, shown: Collection[str]) -> dict[str, tuple[User | Terminal, Token]]:
    """Return whom each valid API or terminal token stands for, and its row, by its secret."""
    by_digest = {digest(secret): secret for secret in shown}
    return {
        by_digest[token.digest]: (terminal or user, token)
        for token, user, terminal in tx.execute(_BEARER, {"digests": list(by_digest)})
        if terminal or not user.disabled
    }


def has_unnoted_use(token: Token) -> bool:
    """Return True for an API token whose use has not been recorded in the last hour."""
    if token.kind is not TokenKind.API:
        return False
    return token.used_at is None or clock.now() - token.used_at > USE_NOTED_EVERY


def note_use(db: Database, token: Token) -> None:
    """Record that a token was used. An outage fails no request here."""
    with incidental(), db.write() as tx:
        tx.execute(update(Token).where(Token.id == token.id).values(used_at=clock.now()))


def _valid(secret: str, *kinds: TokenKind) -> ColumnElement[bool]:
    unexpired = or_(Token.expires_at.is_(None), Token.expires_at > clock.now())
    return (Token.digest == digest(secret)) & Token.kind.in_(kinds) & unexpired
