"""Enrolling many terminals from one printed sheet of cards.

Only the digests of codes are stored. A sheet's codes follow from its secret key, which is in the
address of its page, so that the page can be shown again and a repeated post changes nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.errors import Invalid
from taskbook.messages.audit import Action
from taskbook.services.accounts import tokens
from taskbook.services.books import books, terminals
from taskbook.services.events import audit
from taskbook.services.events.audit import Actor
from taskbook.spec.text import folded
from taskbook.tables import Book, Terminal, Token, TokenKind

LIFETIME = timedelta(days=7)
MAX_NAMES = 200
NUMBERED_NAME = re.compile(r"phone ([0-9]{1,6})")


@dataclass(frozen=True)
class Card:
    """What enrols one device."""

    terminal: Terminal
    code: str
    expires_at: datetime


def unenrolled(tx: Session, book: Book) -> list[Terminal]:
    """Return the book's terminals that still wait for a device, oldest first."""
    has_token = select(Token.id).filter_by(terminal_id=Terminal.id, kind=TokenKind.TERMINAL)
    waiting = select(Terminal).filter_by(book_id=book.id, revoked_at=None, simulated=False)
    return list(tx.scalars(waiting.where(~has_token.exists()).order_by(Terminal.id)))


def next_number(tx: Session, book: Book) -> int:
    """Return the number that follows the book's highest "Phone N"."""
    names = (folded(terminal.name) for terminal in terminals.of_book(tx, book))
    numbers = (int(match[1]) for name in names if (match := NUMBERED_NAME.fullmatch(name)))
    return max(numbers, default=0) + 1


def numbered_names(first: int, count: int) -> list[str]:
    return [f"Phone {number}" for number in range(first, first + count)]


def make(tx: Session, actor: Actor, book: Book, key: str, names: Sequence[str]) -> list[str]:
    """Make a sheet for these names, and return those that get no card as they are enrolled.

    A terminal is added only for a name that none has yet, so this is safe to repeat.
    """
    _check_names(names)
    book = books.locked(tx, book)
    active = [terminal for terminal in terminals.of_book(tx, book) if not terminal.revoked_at]
    taken = {folded(terminal.name) for terminal in active}
    for name in names:
        if folded(name) not in taken:
            terminals.add(tx, actor, book, name)
    waiting = {folded(terminal.name): terminal for terminal in unenrolled(tx, book)}
    _add_cards(tx, actor, key, [waiting[name] for name in map(folded, names) if name in waiting])
    return [name for name in names if folded(name) not in waiting]


def make_for_unenrolled(tx: Session, actor: Actor, book: Book, key: str) -> None:
    """Make a sheet for every terminal that waits for a device. Earlier cards still work."""
    _add_cards(tx, actor, key, unenrolled(tx, books.locked(tx, book)))


def cards(tx: Session, book: Book, key: str) -> list[Card]:
    """Return those of a sheet's cards that can still be used."""
    usable = []
    for terminal in unenrolled(tx, book):
        code = tokens.derived_code(key, terminal)
        token = tokens.find(tx, code, TokenKind.ENROLMENT)
        if token and token.expires_at:
            usable.append(Card(terminal, code, token.expires_at))
    return usable


def _check_names(names: Sequence[str]) -> None:
    if not 1 <= len(names) <= MAX_NAMES:
        raise Invalid(f"Give from 1 to {MAX_NAMES} names, one a line, or a number of phones.")
    seen = set()
    for name in names:
        if folded(name) in seen:
            raise Invalid(f'"{name}" is listed twice. Give each phone a name of its own.')
        seen.add(folded(name))


def _add_cards(tx: Session, actor: Actor, key: str, waiting: Sequence[Terminal]) -> None:
    for terminal in waiting:
        code = tokens.derived_code(key, terminal)
        if tx.scalar(select(Token.id).filter_by(digest=tokens.digest(code))):
            continue
        tokens.store(tx, TokenKind.ENROLMENT, code, LIFETIME, terminal)
        audit.log(tx, actor, Action.ENROLMENT_LINK_ISSUED, terminal.book_id, name=terminal.name)
