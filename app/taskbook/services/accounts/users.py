"""Users: finding, adding, disabling and resetting them. No mail is ever needed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import Invalid, NotFound, WrongState, printable
from taskbook.messages.audit import Action
from taskbook.services.accounts import endings, tokens
from taskbook.services.events import audit, ledger
from taskbook.services.events.audit import Actor
from taskbook.tables import LedgerKind, Role, SignIn, TokenKind, User

NAME = re.compile(r"\w[\w .@+-]{0,63}")


@dataclass(frozen=True)
class PasswordLink:
    """The one-time secret with which a user sets their password."""

    user: User
    secret: str


def normal_name(name: str) -> str:
    """Return a name as it is stored. Phones capitalise what is typed, so case must not matter."""
    return unicodedata.normalize("NFC", printable(name.strip())).lower()


def find(tx: Session, name: str) -> User | None:
    return tx.scalar(select(User).where(User.name == normal_name(name)))


def named(tx: Session, name: str) -> User:
    """Return the user with this name, or refuse."""
    if user := find(tx, name):
        return user
    raise NotFound(f'There is no user "{printable(name)}".')


def everyone(tx: Session) -> Sequence[User]:
    return tx.scalars(select(User).order_by(User.name)).all()


def add(tx: Session, actor: Actor, name: str, role: Role, password_hash: str | None) -> User:
    """Add a user, or refuse a name that is malformed or taken."""
    name = normal_name(name)
    if not NAME.fullmatch(name):
        raise Invalid("A user's name has up to 64 letters, digits, spaces and the marks . @ + - _")
    insert = db.upsert(tx, User).values(name=name, role=role, password_hash=password_hash)
    user: User | None = tx.scalar(insert.on_conflict_do_nothing().returning(User))
    if user is None:
        raise WrongState(f'There is already a user "{name}". Choose another name.')
    audit.log(tx, actor, Action.USER_ADDED, name=name, role=role)
    return user


def invite(tx: Session, admin: User, name: str, role: Role) -> PasswordLink:
    """Add a user with no password, and return the link that sets one."""
    return _issue_link(tx, admin, add(tx, admin, name, role, password_hash=None))


def set_disabled(tx: Session, admin: User, name: str, disabled: bool) -> User:
    """Shut a user out or let them back in, and return them."""
    user = named(tx, name)
    if user.id == admin.id:
        raise WrongState("You cannot disable yourself. Ask another admin.")
    user.disabled = disabled
    ledger.add(tx, LedgerKind.USER, ledger.key_of(user), disabled=disabled)
    _sign_out_everywhere(tx, user)
    audit.log(tx, admin, Action.USER_DISABLED if disabled else Action.USER_ENABLED, name=user.name)
    return user


def reset(tx: Session, admin: User, name: str) -> PasswordLink:
    """End a user's password, sign-ins and tokens, and return the link that sets a new password."""
    user = named(tx, name)
    if user.id == admin.id:
        raise WrongState("Change your own password on your account page.")
    user.password_hash = None
    ledger.add(tx, LedgerKind.PASSWORD, ledger.key_of(user))
    _sign_out_everywhere(tx, user)
    tokens.revoke(tx, user)
    return _issue_link(tx, admin, user)


def _issue_link(tx: Session, admin: User, user: User) -> PasswordLink:
    audit.log(tx, admin, Action.PASSWORD_LINK_ISSUED, name=user.name)
    return PasswordLink(user, tokens.issue(tx, TokenKind.PASSWORD, user))


def set_password(tx: Session, user: User, password_hash: str) -> None:
    """Store a new password, and end the user's sign-ins."""
    tx.execute(update(User).where(User.id == user.id).values(password_hash=password_hash))
    ledger.add(tx, LedgerKind.PASSWORD, ledger.key_of(user))
    _sign_out_everywhere(tx, user)
    audit.log(tx, user, Action.PASSWORD_SET)


def new_api_token(tx: Session, actor: Actor, user: User, purpose: str = "") -> str:
    """Return the secret of a new token that acts with the user's rights."""
    if user.disabled:
        raise WrongState(f'"{user.name}" is disabled. Enable the user first.')
    purpose = printable(purpose.strip())
    audit.log(tx, actor, Action.API_TOKEN_ISSUED, name=user.name, purpose=purpose)
    return tokens.issue(tx, TokenKind.API, user, purpose)


def has_admin(tx: Session) -> bool:
    return tx.scalar(select(User.id).where(User.role == Role.ADMIN).limit(1)) is not None


def setup_secret(tx: Session) -> str | None:
    """Return a secret that creates the first admin, unless there is one."""
    return None if has_admin(tx) else tokens.issue(tx, TokenKind.SETUP)


def _sign_out_everywhere(tx: Session, user: User) -> None:
    endings.end(tx, SignIn.user_id == user.id)
