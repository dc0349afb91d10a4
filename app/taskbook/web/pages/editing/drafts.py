"""The designer: a new book, or the draft of a book's next version."""

import json
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError

from taskbook.errors import Invalid, Refusal
from taskbook.services.books import form_files
from taskbook.services.books.books import NewBook
from taskbook.services.editing import design_lists, design_problems, drafts, lost_levels, new_books
from taskbook.services.transfer import sync
from taskbook.spec import Spec
from taskbook.spec.staffing import Staffing
from taskbook.web.context import Db
from taskbook.web.forms import Boxes, Form, Upload, on_refusal
from taskbook.web.guards import MAX_UPLOAD_BYTES
from taskbook.web.page import Managing, Page, ServerAdmin

router = APIRouter()

Design = TypeVar("Design", bound=Spec)


class DesignForm(BaseModel):
    """The designer's script keeps the whole spec in one box, as JSON."""

    spec: str = ""

    def declared(self) -> dict[str, Any]:
        """Return the spec's attributes, still to be checked."""
        try:
            return dict(json.loads(self.spec))
        except (ValueError, TypeError, RecursionError):
            raise Invalid("The designer sent no fields. It needs JavaScript.") from None


class ChosenLists(BaseModel):
    """The files that the admin has chosen since the page was opened."""

    uploads: Annotated[dict[str, Upload], Boxes("list:")]

    @property
    def files(self) -> list[bytes]:
        return [upload.data for upload in self.uploads.values()]


class Attaching(BaseModel):
    """What can be read of a design's attachments, even if the rest is refused."""

    attachments: dict[str, str] = {}


def _designed(page: Page, model: type[Design]) -> Design:
    """Return the posted design, or refuse with problems that name their questions."""
    declared = page.form.read(DesignForm).declared()
    with design_problems.naming_questions(declared):
        design = page.form.read(model, **declared)
    design_problems.require_sound_logic(design)
    return design


def _summarise_list(page: Page) -> Response:
    """Answer the designer's script with the summary of the posted file, or why it has none."""
    try:
        return JSONResponse(design_lists.read(*page.form.upload()).model_dump())
    except Refusal as refusal:
        return JSONResponse({"refusal": str(refusal)}, 422)


def _staffing(page: Page) -> Staffing | None:
    """Return the staffing that the planner passed on in the address, which the form posts to."""
    query = Form.of_query(page.request)
    return query.read(Staffing) if query else None


@router.get("/new-book")
def new_book_form(page: ServerAdmin) -> Response:
    staffing = _staffing(page)
    return page.render(
        "editing/drafts/edit.html",
        spec=page.form.read(DesignForm).spec or "null",
        published={},
        files={},
        blank_parameters=staffing.n if staffing else 1,
    )


@router.post("/new-book/lists", max_body_size=MAX_UPLOAD_BYTES)
def read_new_list(page: ServerAdmin) -> Response:
    return _summarise_list(page)


@router.post("/new-book", max_body_size=MAX_UPLOAD_BYTES)
@on_refusal(new_book_form)
def publish_new_book(page: ServerAdmin, db: Db) -> Response:
    new = _designed(page, NewBook)
    with db.write() as tx:
        book = new_books.create(tx, page.user, new, _staffing(page))
        design_lists.keep(tx, book, page.form.read(ChosenLists).files)
        design_lists.require_stored(tx, book, new)
    return page.redirect("show_glance", "The book is published.", slug=book.slug)


@router.get("/books/{slug}/design")
def draft_form(page: Managing, db: Db) -> Response:
    """Show the designer with the spec that was just refused, or else the draft or the book's."""
    spec = page.form.read(DesignForm).spec or (page.book.draft or page.book.spec).model_dump_json()
    attachments = {}
    with suppress(ValidationError):
        attachments = Attaching.model_validate_json(spec).attachments
    with db.read() as tx:
        published = drafts.published_keys(tx, page.book)
        summaries = design_lists.attached(tx, page.book, attachments)
    files = {stem: summary.model_dump() for stem, summary in summaries.items()}
    return page.render("editing/drafts/edit.html", spec=spec, published=published, files=files)


@router.post("/books/{slug}/design/lists", max_body_size=MAX_UPLOAD_BYTES)
def read_draft_list(page: Managing) -> Response:
    return _summarise_list(page)


@router.post("/books/{slug}/design", max_body_size=MAX_UPLOAD_BYTES)
@on_refusal(draft_form)
def save_draft(page: Managing, db: Db) -> Response:
    # First, so that a refusal does not lose them.
    with db.write() as tx:
        design_lists.keep(tx, page.book, page.form.read(ChosenLists).files)
    draft = _designed(page, Spec)
    with db.write() as tx:
        design_lists.require_stored(tx, page.book, draft)
        drafts.save(tx, page.user, page.book, draft)
    return page.redirect("review_draft")


@router.get("/books/{slug}/design/review")
def review_draft(page: Managing, db: Db) -> Response:
    if (draft := page.book.draft) is None:
        return page.redirect("draft_form")
    with db.read() as tx:
        effects = drafts.effects(tx, page.book, draft)
        lists = form_files.lists_of(tx, page.book, draft)
    spec = sync.for_browser(draft)
    return page.render("editing/drafts/review.html", effects=effects, spec=spec, lists=lists)


@router.post("/books/{slug}/design/publish")
def publish_draft(page: Managing, db: Db) -> Response:
    checked = lost_levels.check(db, page.book.id, page.book.draft)
    with db.write() as tx:
        version = drafts.publish(tx, page.user, page.book, checked)
    return page.redirect(
        "draft_form", f"Version {version} is published. Terminals get it at their next contact."
    )


@router.post("/books/{slug}/design/discard")
def discard_draft(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        drafts.save(tx, page.user, page.book, None)
    return page.redirect("draft_form", "The draft is discarded.")
