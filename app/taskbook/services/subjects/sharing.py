"""The admin's choice of what terminals may hold of the register."""

import secrets

from pydantic import BaseModel
from sqlalchemy import delete
from sqlalchemy.orm import Session

from taskbook.errors import Invalid
from taskbook.messages.audit import Action
from taskbook.services.events import audit
from taskbook.services.events.audit import Actor
from taskbook.services.subjects import register
from taskbook.spec.text import Name
from taskbook.tables import Book, Register, SharedSubject
from taskbook.tables.base import Document


class Sharing(BaseModel):
    """What terminals may hold. Without `names` they hold nothing."""

    names: bool = False
    display_names: bool = False
    fixed_values: bool = False
    last_visit: bool = False  # Its day.
    visit_fields: list[Name] = []  # The keys of those of its values that come with it.


class Offer(Sharing):
    """What a contact tells a terminal. It drops a copy that has another scope."""

    scope: str
    # The fields that name a record's subject, give its reference and tell the day of its visit.
    subject_key: str
    reference_key: str | None
    date_key: str | None


def of_book(tx: Session, book: Book) -> Sharing:
    state = tx.get(Register, book.id)
    return Sharing(**state.sharing) if state else Sharing()


def offer(tx: Session, book: Book) -> Offer | None:
    """Return what the book's terminals may hold now, or None if that is nothing."""
    spec = book.spec
    if spec.subject_field is None:
        return None
    state = tx.get(Register, book.id)
    if state is None or not state.sharing.get("names"):
        return None
    offered = Offer(
        **state.sharing,
        scope=state.scope,
        subject_key=spec.subject_field.key,
        reference_key=spec.reference_field.key if spec.reference_field else None,
        date_key=spec.date_field.key if spec.date_field else None,
    )
    # A later version may have made one of them a target.
    allowed = [field.key for field in register.fixable_fields(spec)]
    offered.visit_fields = [key for key in allowed if key in offered.visit_fields]
    return offered


def choose(tx: Session, actor: Actor, book: Book, chosen: Sharing) -> None:
    """Set what terminals may hold. If that changes, each drops its copy at its next contact."""
    if chosen.names and not book.spec.subject_field:
        raise Invalid("The form has no subject field. Add one in the designer first.")
    if not set(chosen.visit_fields) <= {field.key for field in register.fixable_fields(book.spec)}:
        raise Invalid("Phones cannot hold one of those fields. Nothing was changed: choose again.")
    if not chosen.names:
        chosen = Sharing()
    if not chosen.last_visit:
        chosen = chosen.model_copy(update={"visit_fields": []})
    state = register.locked(tx, book)
    if chosen != Sharing(**state.sharing):
        state.sharing = chosen.model_dump()
        recall_copies(tx, state)
        detail: Document = state.sharing | {"visit_fields": ", ".join(chosen.visit_fields)}
        audit.log(tx, actor, Action.SUBJECT_SHARING_SET, book.id, **detail)


def recall_copies(tx: Session, state: Register) -> None:
    """Have every terminal drop its copy of a locked register, and begin again."""
    tx.execute(delete(SharedSubject).filter_by(book_id=state.book_id))
    state.scope = secrets.token_hex(8)
    state.shared_count = None
