"""Stores a proposal as a new book, or as a book's next version."""

from dataclasses import dataclass

from pydantic import ValidationError
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import Invalid, WrongState, printable
from taskbook.forms.reading import roles
from taskbook.forms.reading.roles import Picks
from taskbook.services.books import books, form_files
from taskbook.services.books.books import SLUG_RULE, NewBook
from taskbook.services.editing import drafts, lost_levels
from taskbook.services.events.audit import Actor
from taskbook.services.transfer.form_imports.proposals import Proposal
from taskbook.services.transfer.form_imports.standing import Standing
from taskbook.spec import Spec
from taskbook.tables import Book, FormImport, StoredXForm

LONGEST_TITLE = 199


class NoTarget(Invalid):
    """A new book was given no target. Each way of importing says how to give one."""


@dataclass(frozen=True)
class Outcome:
    spec: Spec
    standing: Standing
    is_changed: bool
    changes: list[str]  # What the new version means for the records that exist.

    @property
    def fields(self) -> int:
        """The number of the form's fields, with those inside repeats."""
        return len(self.spec.branches) - len(self.spec.groups)


def spec_of(proposal: Proposal, picks: Picks) -> Spec:
    """Apply the admin's picks to a proposal, and return its spec or refuse."""
    roles.apply(proposal.design, picks)
    if not proposal.design.targets:
        raise NoTarget("A new book needs a target: what the model is to learn.")
    spec = proposal.design.spec()
    spec.check_logic()
    return spec


def is_a_change(book: Book, proposal: Proposal, spec: Spec) -> bool:
    return proposal.is_new_form or spec.model_dump() != book.spec.model_dump()


def publish(db: Database, actor: Actor, slug: str, proposal: Proposal, spec: Spec) -> Outcome:
    """Create the book, or give it its next version unless that would change nothing."""
    changes: list[str] = []
    with db.read() as tx:
        existing = books.find(tx, slug)
    checked = lost_levels.check(db, existing.id, spec) if existing else None
    with db.write() as tx:
        if not proposal.follows:
            book = books.create(tx, actor, _new_book(slug, proposal.title, spec))
        else:
            book = books.locked(tx, books.named(tx, slug))
            if book.version != proposal.follows:
                raise WrongState("Someone has just published another version. Give the form again.")
            if not is_a_change(book, proposal, spec):
                return _outcome(book, proposal, None)
            changes = drafts.effects_on_records(book, spec)
            book = drafts.publish_spec(tx, actor, book, spec, checked)
        _store_form(tx, book, proposal)
        return _outcome(book, proposal, changes)


def _outcome(book: Book, proposal: Proposal, changes: list[str] | None) -> Outcome:
    standing = Standing(book.version, book.spec.attachments, proposal.limitations)
    return Outcome(book.spec, standing, changes is not None, changes or [])


def _new_book(slug: str, title: str, spec: Spec) -> NewBook:
    try:
        return NewBook(slug=slug, title=printable(title, LONGEST_TITLE), **spec.declared)
    except ValidationError:
        raise Invalid(f"A book needs a title, and a short name of {SLUG_RULE}.") from None


def _store_form(tx: Session, book: Book, proposal: Proposal) -> None:
    for data in proposal.files:
        form_files.store(tx, book, data)
    if proposal.served:
        version = {"book_id": book.id, "version": book.version}
        tx.add(StoredXForm(**version, **vars(proposal.served)))
        tx.add(FormImport(**version, limitations=list(proposal.limitations)))
