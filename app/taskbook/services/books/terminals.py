"""Enrolling terminals, and revoking them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Executable, bindparam, func, or_, select, text, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import NotFound, WrongState
from taskbook.messages.audit import Action
from taskbook.services.accounts import endings, tokens
from taskbook.services.books import displaced
from taskbook.services.events import audit, changes, ledger
from taskbook.services.events.audit import Actor
from taskbook.tables import Book, LedgerKind, Record, SignIn, Terminal, Token, TokenKind
from taskbook.tables.records import DOUBTFUL_TIME

SPENT_CODE = "This enrolment link has expired or has been used. Ask an admin for a new one."

# Built once, as every contact needs it.
_PREDECESSORS: Executable = (
    select(Terminal.id, Terminal.successor_id)
    .where(Terminal.successor_id.in_(bindparam("terminals")))
    .order_by(Terminal.id)
)


@dataclass(frozen=True)
class TerminalStatus:
    """A terminal as its book's admins see it."""

    terminal: Terminal
    doubtful_times: int  # How many of its records had a time of entry that cannot be true.


@dataclass(frozen=True)
class Invitation:
    """The one-time code by which a device becomes this terminal."""

    terminal: Terminal
    code: str


def add(tx: Session, actor: Actor, book: Book, name: str, simulated: bool = False) -> Terminal:
    """Add a terminal, which has no token until a device enrols as it."""
    terminal = Terminal(book_id=book.id, name=name, simulated=simulated)
    tx.add(terminal)
    tx.flush()
    audit.log(tx, actor, Action.TERMINAL_ADDED, book.id, name=name)
    return terminal


def add_with_token(
    tx: Session, actor: Actor, book: Book, name: str, simulated: bool = False
) -> tuple[Terminal, str]:
    """Add a terminal for a script, which needs no enrolment. Return it and its token."""
    terminal = add(tx, actor, book, name, simulated)
    return terminal, tokens.issue(tx, TokenKind.TERMINAL, terminal)


def add_with_invitation(tx: Session, actor: Actor, book: Book, name: str) -> Invitation:
    """Add a terminal for a device to enrol as."""
    terminal = add(tx, actor, book, name)
    return Invitation(terminal, invite(tx, actor, terminal))


def of_book(tx: Session, book: Book) -> Sequence[Terminal]:
    """Return the book's terminals, oldest first, with the revoked ones last."""
    in_book = select(Terminal).where(Terminal.book_id == book.id)
    return tx.scalars(in_book.order_by(Terminal.revoked_at.is_not(None), Terminal.id)).all()


def statuses(tx: Session, book: Book) -> list[TerminalStatus]:
    """Return the status of each of the book's terminals."""
    counts = (
        select(Record.terminal_id, func.count())
        .where(Record.book_id == book.id, text(DOUBTFUL_TIME))
        .group_by(Record.terminal_id)
    )
    doubtful = dict(tx.execute(counts).all())
    return [
        TerminalStatus(terminal, doubtful.get(terminal.id, 0)) for terminal in of_book(tx, book)
    ]


def get(tx: Session, book: Book, terminal_id: int) -> Terminal:
    """Return one of the book's terminals, or refuse."""
    terminal = tx.get(Terminal, terminal_id)
    if terminal is None or terminal.book_id != book.id:
        raise NotFound("The book has no such terminal.")
    return terminal


def invite(tx: Session, actor: Actor, terminal: Terminal) -> str:
    """Return a code that makes one device this terminal, in place of any earlier device."""
    if terminal.revoked_at:
        raise WrongState(f'"{terminal.name}" is revoked. Add a new terminal instead.')
    tokens.expire(tx, terminal, TokenKind.ENROLMENT)
    audit.log(tx, actor, Action.ENROLMENT_LINK_ISSUED, terminal.book_id, name=terminal.name)
    return tokens.issue(tx, TokenKind.ENROLMENT, terminal)


def invitation_of(tx: Session, book: Book, code: str) -> Invitation | None:
    """Return the book's invitation with this code, unless it has expired or been used."""
    token = tokens.find(tx, code, TokenKind.ENROLMENT)
    terminal = tx.get(Terminal, token.terminal_id) if token else None
    return Invitation(terminal, code) if terminal and terminal.book_id == book.id else None


def book_of_code(tx: Session, code: str) -> Book:
    """Return the book that an enrolment code is for, without using the code up."""
    token = tokens.find(tx, _as_issued(code), TokenKind.ENROLMENT)
    if token is None:
        raise NotFound(SPENT_CODE)
    return tx.get_one(Book, tx.get_one(Terminal, token.terminal_id).book_id)


def enrol(
    tx: Session, slug: str, code: str, device: str | None = None, former_token: str | None = None
) -> tuple[Terminal, str]:
    """Use up an enrolment code, and return its terminal and a token that replaces any other.

    A device that shows its token as another terminal, even a revoked one, keeps that one's records.
    """
    if book_of_code(tx, code).slug != slug:
        raise NotFound("This code is for another book. Open its link instead.")
    token = tokens.redeem(tx, _as_issued(code), TokenKind.ENROLMENT)
    if token is None:
        raise NotFound(SPENT_CODE)
    terminal = tx.get_one(Terminal, token.terminal_id)
    terminal.device = device
    former_digest = tokens.digest(former_token) if former_token else None
    if former_digest:
        _succeed(tx, terminal, former_digest)
    displaced.note(tx, terminal, former_digest)
    tokens.revoke(tx, terminal)
    audit.log(tx, terminal, Action.TERMINAL_ENROLLED, terminal.book_id)
    new_token = tokens.issue(tx, TokenKind.TERMINAL, terminal)
    if former_digest:
        displaced.follow(tx, former_digest, tokens.digest(new_token))
    return terminal, new_token


def _succeed(tx: Session, terminal: Terminal, former_digest: str) -> None:
    """Have a terminal answer for the records of the one that its device was until now."""
    holder = select(Token.terminal_id).filter_by(digest=former_digest, kind=TokenKind.TERMINAL)
    former = tx.scalar(
        select(Terminal).where(
            Terminal.book_id == terminal.book_id,
            Terminal.id != terminal.id,
            or_(Terminal.revoked_digest == former_digest, Terminal.id.in_(holder)),
        )
    )
    if former is None:
        return
    if not former.revoked_at:
        _retire(tx, terminal, former)
    former.revoked_digest = None
    succeeded = or_(Terminal.id == former.id, Terminal.successor_id == former.id)
    tx.execute(update(Terminal).where(succeeded).values(successor_id=terminal.id))
    changes.note(tx, terminal.book_id)


def with_predecessors(tx: Session, terminal: Terminal) -> list[int]:
    """Return the ids of a terminal, and of those that its device was before."""
    return lineages(tx, [terminal.id])[terminal.id]


def lineages(tx: Session, terminal_ids: Collection[int]) -> dict[int, list[int]]:
    """Return `with_predecessors` of each of these terminals, by its id."""
    by_id = {terminal_id: [terminal_id] for terminal_id in terminal_ids}
    for earlier, successor in tx.connection().execute(_PREDECESSORS, {"terminals": list(by_id)}):
        by_id[successor].append(earlier)
    return by_id


def revoke(tx: Session, actor: Actor, terminal: Terminal) -> None:
    """Shut out a lost device, and whoever is signed in on it. Its records stay. Safe to repeat."""
    if terminal.revoked_at:
        return
    endings.end(tx, SignIn.id == terminal.sign_in_id)
    if terminal.device:
        endings.end(tx, SignIn.device == terminal.device)
    _retire(tx, actor, terminal)


def _retire(tx: Session, actor: Actor, terminal: Terminal) -> None:
    token = select(Token.digest).filter_by(terminal_id=terminal.id, kind=TokenKind.TERMINAL)
    terminal.revoked_digest = tx.scalar(token)
    terminal.revoked_at = clock.now()
    ledger.add(tx, LedgerKind.TERMINAL, ledger.key_of(terminal))
    tokens.revoke(tx, terminal)
    changes.note(tx, terminal.book_id)
    audit.log(tx, actor, Action.TERMINAL_REVOKED, terminal.book_id, name=terminal.name)


def _as_issued(code: str) -> str:
    """Return a typed code without its spaces, hyphens and capitals."""
    return re.sub(r"[\s-]", "", code).lower()
