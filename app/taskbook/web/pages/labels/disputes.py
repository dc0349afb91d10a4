"""The disputes of a panel, and ruling on them."""

from typing import Annotated
from uuid import UUID, uuid4

from fastapi import APIRouter, Query, Response

from taskbook.services.labels import disputes, panel, typed_values
from taskbook.services.labels.disputes import NewRuling
from taskbook.web.context import Db
from taskbook.web.forms import Boxes, on_refusal
from taskbook.web.page import Labelling
from taskbook.web.pages.labels.own_labels import FromOwnLabels

router = APIRouter(prefix="/books/{slug}/label")


class RulingForm(NewRuling):
    target: str = ""
    typed: Annotated[dict[str, str], Boxes("ruling:")]


@router.get("/disputes")
def list_disputes(
    page: Labelling, db: Db, number: Annotated[int, Query(alias="page", ge=1, le=100_000)] = 1
) -> Response:
    with db.read() as tx:
        return page.render(
            "labels/disputes.html",
            disputes=disputes.view(tx, page.visit, number),
            panel=panel.of_book(tx, page.book),
            number=number,
            submission=uuid4(),
        )


@router.post("/disputes")
@on_refusal(list_disputes)
def settle_dispute(page: Labelling, db: Db) -> Response:
    _save_ruling(page, db)
    return page.redirect("list_disputes", "The dispute is settled. You can change it in My labels.")


@router.get("/{uuid}/ruling")
def ruling_form(
    uuid: UUID, page: Labelling, db: Db, target: str = "", mine: FromOwnLabels = None
) -> Response:
    with db.read() as tx:
        ruled = disputes.view_ruling(tx, page.visit, uuid, page.target(target))
    return page.render("labels/ruling.html", disputes=ruled, mine=mine, submission=uuid4())


def _ruling_form_again(uuid: UUID, page: Labelling, db: Db, mine: int | None) -> Response:
    return ruling_form(uuid, page, db, page.form.text("target"), mine)


@router.post("/{uuid}/ruling")
@on_refusal(_ruling_form_again)
def change_ruling(uuid: UUID, page: Labelling, db: Db, mine: FromOwnLabels = None) -> Response:
    _save_ruling(page, db, record=uuid)
    if mine:
        return page.redirect("list_own_labels", "The ruling is saved.", page=mine)
    return page.redirect("show_record", "The ruling is saved.", uuid=uuid)


def _save_ruling(page: Labelling, db: Db, **given: UUID) -> None:
    form = page.form.read(RulingForm, **given)
    with db.write() as tx:
        target = page.target(form.target)
        disputes.rule_on(tx, page.visit, target, typed_values.read(target, form.typed), form)
