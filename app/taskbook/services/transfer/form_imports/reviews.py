"""What the page shows of a proposal before it is published."""

from dataclasses import dataclass

from taskbook.db import Database
from taskbook.methods import accumulation
from taskbook.services.editing import drafts
from taskbook.services.editing.drafts import Effects
from taskbook.services.transfer.form_imports import publishing
from taskbook.services.transfer.form_imports.proposals import Proposal
from taskbook.spec import Spec
from taskbook.spec.book import MAX_PARAMETERS
from taskbook.tables import Book


@dataclass(frozen=True)
class Review:
    spec: Spec
    effects: Effects | None  # None for a new book.
    is_a_change: bool


def of(db: Database, book: Book | None, proposal: Proposal, spec: Spec) -> Review:
    if book is None:
        return Review(spec, None, is_a_change=True)
    with db.read() as tx:
        effects = drafts.effects(tx, book, spec)
    return Review(spec, effects, publishing.is_a_change(book, proposal, spec))


def records_needed() -> list[int]:
    """Return K for 1, 2, 3 … inputs, so that the page can show it as they are ticked."""
    return [accumulation.k_dense(n) for n in range(1, MAX_PARAMETERS + 1)]
