"""The expert's queue, and the form on which they judge a record."""

from collections.abc import Sequence
from typing import Annotated
from uuid import UUID, uuid4

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from taskbook.errors import WrongState
from taskbook.services.answers import inboxes
from taskbook.services.insights import labelling
from taskbook.services.labels import (
    batches,
    judgements,
    offering,
    own_labels,
    queue_views,
    second_looks,
)
from taskbook.services.labels.judgements import Judgement
from taskbook.services.labels.relabelling import WHY_NOT_COUNTED, Effect
from taskbook.web.context import Db
from taskbook.web.forms import Boxes, TypedValues, on_refusal
from taskbook.web.page import Labelling
from taskbook.web.pages.labels.own_labels import FromOwnLabels

router = APIRouter(prefix="/books/{slug}/label")

HAS_LEFT = "That record has been withdrawn, so it takes no label. Nothing was saved."
QUESTION_HAS_LEFT = (
    "That question was withdrawn meanwhile. Your reply is kept for you, in Questions."
)


class JudgementForm(Judgement):
    """Says which boxes a judgement's text comes from."""

    targets: list[str] = Field(default=[], alias="target")
    values: TypedValues
    lows: Annotated[dict[str, str], Boxes("low:")]
    highs: Annotated[dict[str, str], Boxes("high:")]


class RefusedJudgementForm(BaseModel):
    """The part of a refused form that says how to show it again."""

    second_look: bool = False
    targets: list[str] = Field(default=[], alias="target")


@router.get("")
def next_record(page: Labelling, db: Db) -> Response:
    if record := offering.claim_next(db, page.book, page.user):
        return label_form(record.uuid, page, db)
    with db.read() as tx:
        left = queue_views.what_is_left(tx, page.book, page.user)
        last_save = own_labels.last_save(tx, page.visit)
        last_batch = batches.around(tx, page.visit, last_save)
        return page.render(
            "labels/queue/empty.html",
            left=left,
            last_save=last_save,
            last_batch=last_batch,
            from_askers=inboxes.count_news_from_askers(tx, page.visit),
            own_queue=queue_views.own_queue(tx, page.visit),
            kept_for_others=queue_views.count_kept_for_others(tx, page.visit),
        )


@router.get("/second-look")
def next_second_look(page: Labelling, db: Db) -> Response:
    if record := second_looks.claim_next(db, page.book, page.user):
        return label_form(record.uuid, page, db, second_look=True)
    with db.read() as tx:
        last_save = own_labels.last_save(tx, page.visit)
        last_batch = batches.around(tx, page.visit, last_save)
    return page.render(
        "labels/queue/no_second_look.html", last_save=last_save, last_batch=last_batch
    )


@router.get("/{uuid}")
def label_form(
    uuid: UUID,
    page: Labelling,
    db: Db,
    second_look: bool = False,
    targets: Annotated[Sequence[str], Query(alias="target")] = (),
    mine: FromOwnLabels = None,
) -> Response:
    """Show a record to judge. One that has left the book gives way to the next, even on saving."""
    with db.read() as tx:
        if judgements.has_left(tx, page.visit, uuid):
            return _say_it_has_left(page, second_look, mine)
        last_save = own_labels.last_save(tx, page.visit)
        last_batch = batches.around(tx, page.visit, last_save)
    case = labelling.case_to_judge(db, page.visit, uuid, second_look, targets)
    conversation = inboxes.show_to_judge(db, page.visit, uuid, second_look)
    with db.read() as tx:
        from_askers = inboxes.count_news_from_askers(tx, page.visit)
    return page.render(
        "labels/queue/record.html",
        case=case,
        conversation=conversation,
        mine=mine,
        from_askers=from_askers,
        last_save=last_save,
        last_batch=last_batch,
        submission=uuid4(),
    )


def _say_it_has_left(page: Labelling, second_look: bool, mine: int | None) -> Response:
    """Go on to the next record, but first give back any comment, which a notice would cut short."""
    if comment := page.form.text("comment"):
        page.refusal = WrongState(HAS_LEFT)
        next_page = _go_on(page, "", second_look, mine).headers["location"]
        return page.render("labels/queue/has_left.html", comment=comment, next_page=next_page)
    return _go_on(page, HAS_LEFT, second_look, mine)


def _label_form_again(uuid: UUID, page: Labelling, db: Db, mine: int | None) -> Response:
    form = page.form.read(RefusedJudgementForm)
    return label_form(uuid, page, db, second_look=form.second_look, targets=form.targets, mine=mine)


@router.post("/{uuid}")
@on_refusal(_label_form_again)
def save_labels(uuid: UUID, page: Labelling, db: Db, mine: FromOwnLabels = None) -> Response:
    form = page.form.read(JudgementForm)
    with db.write() as tx:
        effects = judgements.add(tx, page.visit, uuid, form)
        is_withdrawn = judgements.has_left(tx, page.visit, uuid)
    if is_withdrawn:
        return _go_on(page, QUESTION_HAS_LEFT, form.second_look, mine)
    notice = " ".join(
        _in_words(page.target(key).name, effect)
        for key, effect in effects.items()
        if effect is not Effect.COUNTS
    )
    if WHY_NOT_COUNTED.keys() & effects.values() and not mine:
        return page.redirect("show_record", notice, uuid=uuid)
    return _go_on(page, notice, form.second_look, mine)


def _go_on(page: Labelling, notice: str, second_look: bool, mine: int | None) -> Response:
    """Return to My labels if the form was opened from there, or else offer the next record."""
    if mine:
        return page.redirect("list_own_labels", notice or "Your label is saved.", page=mine)
    return page.redirect("next_second_look" if second_look else "next_record", notice)


def _in_words(target_name: str, effect: Effect) -> str:
    if effect is Effect.REPLACES_FACT:
        return f'Your label has replaced the fact for "{target_name}".'
    if effect is Effect.REOPENS:
        return f'"{target_name}" now has no verdict. It waits for more votes, or for a ruling.'
    return f'Your label for "{target_name}" is kept, but does not count. {WHY_NOT_COUNTED[effect]}'
