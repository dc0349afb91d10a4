"""Importing an XLSForm or an XForm, as a new book or as a book's next version.

The server keeps nothing between the steps: the page's script sends the files with each.
"""

import re
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.db import Database
from taskbook.errors import Invalid
from taskbook.forms.reading import offers
from taskbook.forms.reading.roles import Picks
from taskbook.services.transfer.form_imports import (
    packs,
    proposals,
    publishing,
    reviews,
    standing,
)
from taskbook.services.transfer.form_imports.proposals import Proposal
from taskbook.services.transfer.form_imports.standing import Standing
from taskbook.services.transfer.imports.choices import split_list
from taskbook.spec import Spec
from taskbook.tables import Book
from taskbook.web.context import Db
from taskbook.web.forms import Sent
from taskbook.web.guards import MAX_UPLOAD_BYTES
from taskbook.web.page import Managing, Page, ServerAdmin

router = APIRouter()

TEMPLATE = "transfer/form_imports/page.html"


class PicksForm(BaseModel):
    picked: Sent = False  # False until the page has shown the questions.
    review: Sent = False
    publish: Sent = False
    other_form: Sent = False
    follows: int | None = None  # The version against which the changes were reviewed.
    title: str = ""
    slug: str = ""
    inputs: list[str] = []
    targets: list[str] = []
    new_target: str = ""
    new_levels: str = ""
    subject: str = ""
    reference: str = ""

    def picks(self) -> Picks:
        targets: dict[str, list[str]] = {key: [] for key in self.targets}
        name, levels = self.new_target.strip(), list(filter(None, split_list(self.new_levels)))
        if name or levels:
            if not name or len(levels) < 2:
                raise Invalid("Give the new target a name, and at least two levels.")
            targets[name] = levels
        return Picks(self.inputs, not self.picked, targets, self.subject, self.reference)


@router.get("/new-form")
def new_form_book(page: ServerAdmin) -> Response:
    return page.render(TEMPLATE)


@router.post("/new-form", max_body_size=MAX_UPLOAD_BYTES)
def import_new_form(page: ServerAdmin, db: Db) -> Response:
    return _import(page, db, None, {})


@router.get("/books/{slug}/design/form")
def show_form(page: Managing, db: Db) -> Response:
    return page.render(TEMPLATE, **_present(db, page.book))


@router.post("/books/{slug}/design/form", max_body_size=MAX_UPLOAD_BYTES)
def import_next_form(page: Managing, db: Db) -> Response:
    return _import(page, db, page.book, _present(db, page.book))


def _present(db: Database, book: Book) -> dict[str, Any]:
    with db.read() as tx:
        return {"present": standing.of_book(tx, book), "imported": standing.last_import(tx, book)}


def _import(page: Page, db: Database, book: Book | None, shown: dict[str, Any]) -> Response:
    """Go as far as the pressed button asks: read the files, review the picks, or publish."""
    with page.showing_refusal():
        form = page.form.read(PicksForm)
        pack = packs.unpack(page.form.uploads("files"))
        proposal = proposals.propose(db, book.slug if book else None, pack)
        shown |= {
            "form": form,
            "proposal": proposal,
            "offers": offers.of(proposal.design),
            "coming": Standing(0, proposal.design.attachments, proposal.limitations),
            "records_needed": reviews.records_needed(),
            "slug": re.sub("[^a-z0-9]+", "-", proposal.title.lower()).strip("-")[:50],
        }
        if book or form.review or form.publish:
            spec = publishing.spec_of(proposal, form.picks())
            shown["review"] = reviews.of(db, book, proposal, spec)
            if form.publish:
                return _publish(page, db, book.slug if book else form.slug, form, proposal, spec)
    return page.render(TEMPLATE, **shown)


def _publish(
    page: Page, db: Database, slug: str, form: PicksForm, proposal: Proposal, spec: Spec
) -> Response:
    if form.follows != proposal.follows:
        raise Invalid("Someone has published another version meanwhile. Look at the changes again.")
    if proposal.doubt and not form.other_form:
        raise Invalid(f"{proposal.doubt} Tick that you mean to replace it.")
    proposal.title = form.title.strip() or proposal.title
    publishing.publish(db, page.user, slug, proposal, spec)
    return page.redirect("show_form", slug=slug)
