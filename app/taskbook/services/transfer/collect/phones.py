"""Enrolling a phone that runs Collect, and knowing it again by the token in its address."""

import base64
import json
import zlib

from sqlalchemy import update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import Forbidden, WrongState
from taskbook.messages.audit import Action
from taskbook.services.accounts import tokens
from taskbook.services.books import terminals
from taskbook.services.books.access import TERMINAL_RIGHTS, Visit
from taskbook.services.events import audit
from taskbook.tables import Book, Terminal, TokenKind, User

SETTINGS = {
    "form_update_mode": "match_exactly",
    "autosend": "wifi_and_cellular",
    "image_size": "medium",  # The least that is no smaller than a book keeps a photo.
}


def settings_code(address: str, title: str) -> str:
    """Return the text of the QR code that gives Collect a project with this server address."""
    project = {
        "general": {"server_url": address, **SETTINGS},
        "admin": {},
        "project": {"name": title},
    }
    packed = zlib.compress(json.dumps(project, ensure_ascii=False).encode())
    return base64.b64encode(packed).decode()


def enrol(tx: Session, user: User, book: Book, name: str) -> tuple[Terminal, str]:
    """Add a terminal and return it with its token, or refuse a name that is in use."""
    if any(other.name == name and not other.revoked_at for other in terminals.of_book(tx, book)):
        raise WrongState(
            f'"{name}" is enrolled already, and its code still works. Give another phone another '
            'name. For a new code, press "Code for Collect" under Settings, Terminals.'
        )
    return terminals.add_with_token(tx, user, book, name)


def new_token(tx: Session, user: User, terminal: Terminal) -> str:
    """Return a token for a terminal, in place of any earlier one and of any unused link."""
    if terminal.revoked_at:
        raise WrongState(f'"{terminal.name}" is revoked. Add a new terminal instead.')
    if terminal.device:
        raise WrongState(f'"{terminal.name}" is a browser. Add a new terminal for Collect.')
    tokens.revoke(tx, terminal)
    audit.log(tx, user, Action.COLLECT_CODE_ISSUED, terminal.book_id, name=terminal.name)
    return tokens.issue(tx, TokenKind.TERMINAL, terminal)


def admit(tx: Session, secret: str) -> Visit:
    """Return the visit of the terminal that has this token, or refuse."""
    token = tokens.find(tx, secret, TokenKind.TERMINAL)
    if token is None:
        raise Forbidden(
            "This phone's code has been revoked or replaced. Its forms are safe on the phone. "
            "Ask an admin for a new server address."
        )
    terminal = tx.get_one(Terminal, token.terminal_id)
    return Visit(terminal, tx.get_one(Book, terminal.book_id), TERMINAL_RIGHTS)


def note_contact(tx: Session, visit: Visit) -> None:
    """Record that the phone has called. It tells nothing of its outbox, nor of its clock."""
    tx.execute(update(Terminal).filter_by(id=visit.actor.id).values(contact_at=clock.now()))
