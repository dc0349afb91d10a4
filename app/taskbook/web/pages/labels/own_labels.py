"""My labels, and taking one back."""

from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from taskbook.services.labels import own_labels
from taskbook.services.labels.own_labels import Undone
from taskbook.tables import Label, Source
from taskbook.web.context import Db
from taskbook.web.forms import Sent, on_refusal
from taskbook.web.page import Labelling

router = APIRouter(prefix="/books/{slug}/label")

# In the address of what is opened from My labels: the page of that list to go back to.
FromOwnLabels = Annotated[int | None, Query(ge=1, le=100_000)]


class UndoForm(BaseModel):
    """Names a label of the save to take back. `only_last` is sent by Undo, and not by the list."""

    label: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    only_last: Sent = False
    mine: Annotated[int, Field(ge=1, le=100_000)] | None = None  # As `FromOwnLabels`.


@router.get("/mine")
def list_own_labels(
    page: Labelling, db: Db, number: Annotated[int, Query(alias="page", ge=1, le=100_000)] = 1
) -> Response:
    with db.read() as tx:
        listed = own_labels.page(tx, page.visit, number)
    return page.render("labels/own_labels.html", listed=listed, number=number)


@router.post("/{uuid}/undo")
@on_refusal(list_own_labels)
def undo_labels(uuid: UUID, page: Labelling, db: Db) -> Response:
    form = page.form.read(UndoForm)
    with db.write() as tx:
        undone = own_labels.undo(tx, page.visit, uuid, form.label, form.only_last)
    labels = undone.save.labels
    notice = _in_words(page, undone)
    if form.mine:
        return page.redirect("list_own_labels", notice, page=form.mine)
    if labels[0].source is Source.PANEL:
        return page.redirect("list_disputes", notice)
    shown = {"second_look": "true"} if labels[0].second_look else {}
    targets = [label.target for label in labels]
    return page.redirect("label_form", notice, uuid=uuid, target=targets, **shown)


def _in_words(page: Labelling, undone: Undone) -> str:
    answers = list_answers(page, undone.save.labels)
    opening = "Already taken back" if undone.was_done_before else "Taken back"
    notice = f"{opening}: {answers}, on record “{undone.save.record_name}”."
    if undone.restored:
        return f"{notice} What you gave before is in force: {list_answers(page, undone.restored)}."
    return notice


def list_answers(page: Labelling, labels: Sequence[Label]) -> str:
    """Return what the labels say, for a notice."""
    parts = []
    for label in labels:
        target = page.target(label.target)
        value = "cannot tell" if label.value is None else target.show(label.value)
        parts.append(f'{target.name} "{value}"')
    return ", ".join(parts)
