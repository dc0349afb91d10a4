"""Ending again the credentials and rights that were ended after a backup. Nothing is granted."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.messages.base import counted
from taskbook.services.accounts import endings, tokens, users
from taskbook.services.admin import archiving
from taskbook.services.books import access, terminals
from taskbook.services.events import emails, ledger, webhooks
from taskbook.services.events.book_keys import BookKey
from taskbook.services.events.ledger import Entry
from taskbook.tables import (
    AlertRecipient,
    Book,
    LedgerKind,
    Member,
    Role,
    SignIn,
    Terminal,
    Token,
    TokenKind,
    User,
    Webhook,
)

# The last state of each key of one kind.
States = dict[str, dict[str, Any]]


def replay(tx: Session, entries: Iterable[Entry]) -> list[str]:
    """Apply the entries, and return what the admin should know of that."""
    by_kind: dict[LedgerKind, States] = defaultdict(dict)
    for entry in entries:
        by_kind[entry.kind][entry.key] = entry.state
    return [note for kind, step in _STEPS.items() for note in step(tx, by_kind[kind])]


def _revoke_terminals(tx: Session, states: States) -> Iterator[str]:
    for terminal in tx.scalars(select(Terminal).filter_by(revoked_at=None)).all():
        if ledger.key_of(terminal) in states:
            terminals.revoke(tx, None, terminal)
            yield f'The terminal "{terminal.name}" stays revoked.'


def _end_tokens(tx: Session, states: States) -> Iterator[str]:
    is_listed = db.one_of(tx, Token.digest, states)
    is_code = Token.kind == TokenKind.ENROLMENT
    enrolled = tx.scalars(select(Terminal.name).join(Token).where(is_listed, ~is_code)).all()
    api_tokens = tx.scalars(select(Token.id).filter_by(kind=TokenKind.API).where(is_listed)).all()
    tokens.expire_where(tx, is_listed & is_code)
    tokens.revoke_where(tx, is_listed & ~is_code)
    for name in enrolled:
        yield f'The terminal "{name}" was enrolled again after the backup, so it needs a new link.'
    if api_tokens:
        yield f"Revoked again: {counted(len(api_tokens), 'API token')}."


def _end_sign_ins(tx: Session, states: States) -> Iterable[str]:
    endings.end(tx, db.one_of(tx, SignIn.digest, states))
    return ()


def _disable_users(tx: Session, states: States) -> Iterator[str]:
    for user in users.everyone(tx):
        if not user.disabled and states.get(ledger.key_of(user), {}).get("disabled"):
            user.disabled = True
            yield f'The user "{user.name}" stays disabled.'


def _end_passwords(tx: Session, states: States) -> Iterator[str]:
    for user in users.everyone(tx):
        if ledger.key_of(user) in states:
            user.password_hash = None
            yield (
                f'The password of "{user.name}" was changed after the backup, so there is none. '
                "Set one on the Users page, or with `taskbook user reset`."
            )


def _lower_roles(tx: Session, states: States) -> Iterator[str]:
    members = select(Book, User, Member.role).select_from(Member).join(Book).join(User)
    for book, user, role in tx.execute(members).all():
        if state := states.get(f"{ledger.key_of(book)} {ledger.key_of(user)}"):
            later = Role(state["role"]) if state["role"] else None
            if later is None or not access.RIGHTS[role] <= access.RIGHTS[later]:
                access.set_member(tx, None, book, user, later)
                yield f'The role of "{user.name}" in "{book.title}" stays: {later or "none"}.'


def _shut_deleted_books(tx: Session, states: States) -> Iterator[str]:
    """Keep everyone out of them. Deleting them again would leave no way to mend a mistake."""
    for book in tx.scalars(select(Book).filter_by(deleted_at=None)).all():
        if ledger.key_of(book) in states:
            archiving.set_archived(tx, None, book, True)
            for user, _ in access.members(tx, book):
                access.set_member(tx, None, book, user, None)
            its_terminals = select(Terminal).filter_by(book_id=book.id, revoked_at=None)
            for terminal in tx.scalars(its_terminals).all():
                terminals.revoke(tx, None, terminal)
            yield (
                f'The book "{book.title}" was deleted after the backup. It is back, but archived, '
                "and only admins of the server can open it. Delete it again, unless you want it."
            )


def _hooked_books(tx: Session, states: States) -> list[Book]:
    hooked = tx.scalars(select(Book).join(Webhook))
    return [book for book in hooked if ledger.key_of(book) in states]


def _remove_webhooks(tx: Session, states: States) -> Iterator[str]:
    for book in _hooked_books(tx, states):
        webhooks.configure(tx, None, book, "")
        yield f'The webhook of "{book.title}" was moved or removed after the backup, so is removed.'


def _renew_secrets(tx: Session, states: States) -> Iterator[str]:
    for book in _hooked_books(tx, states):
        webhooks.renew_secret(tx, None, book)
        yield f'The webhook of "{book.title}" has a new secret. Give it to the receiver.'


def _remove_recipients(tx: Session, states: States) -> Iterator[str]:
    removed = {mark for mark, state in states.items() if not state["listed"]}
    listed = select(Book, AlertRecipient.address).join(AlertRecipient)
    for book, address in tx.execute(listed).all():
        if removed and BookKey(tx, book).mark(address.lower()) in removed:
            emails.remove(tx, None, book, address)
            yield f'The alerts of "{book.title}" no longer go to {address}.'


# A terminal comes before its token, by which its device is known later.
_STEPS: dict[LedgerKind, Callable[[Session, States], Iterable[str]]] = {
    LedgerKind.TERMINAL: _revoke_terminals,
    LedgerKind.TOKEN: _end_tokens,
    LedgerKind.SIGN_IN: _end_sign_ins,
    LedgerKind.USER: _disable_users,
    LedgerKind.PASSWORD: _end_passwords,
    LedgerKind.MEMBER: _lower_roles,
    LedgerKind.BOOK: _shut_deleted_books,
    LedgerKind.WEBHOOK: _remove_webhooks,
    LedgerKind.WEBHOOK_SECRET: _renew_secrets,
    LedgerKind.RECIPIENT: _remove_recipients,
}
