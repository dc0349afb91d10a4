"""The gallery, where an expert grades look-alike photos together."""

from typing import Annotated
from uuid import UUID, uuid4

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from taskbook.services.labels import batches, gallery, queue, queue_views
from taskbook.services.labels.batches import BatchJudgement, Stored
from taskbook.services.labels.gallery import Place
from taskbook.services.labels.relabelling import WHY_NOT_COUNTED, Effect
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.page import Labelling
from taskbook.web.pages.labels.own_labels import list_answers

router = APIRouter(prefix="/books/{slug}/label/gallery")

PlaceInAddress = Annotated[Place, Query()]


class UndoBatchForm(BaseModel):
    submission: UUID


@router.get("")
def show_gallery(page: Labelling, db: Db, place: PlaceInAddress) -> Response:
    group = gallery.claim_group(db, page.book, page.user, place)
    with db.read() as tx:
        return page.render(
            "labels/gallery/page.html",
            group=group,
            own_queue=queue_views.own_queue(tx, page.visit),
            last_batch=batches.last(tx, page.visit),
            submission=uuid4(),
        )


@router.post("")
@on_refusal(show_gallery)
def grade_photos(page: Labelling, db: Db, place: PlaceInAddress) -> Response:
    boxes = {"ticked": "ticked:", "values": "value:", "lows": "low:", "highs": "high:"}
    given = {name: page.form.boxes(prefix) for name, prefix in boxes.items()}
    batch = page.form.read(BatchJudgement, **given)
    with db.write() as tx:
        stored = batches.add(tx, page.visit, batch)
    return page.redirect("show_gallery", _what_did_not_count(stored), **place.model_dump())


@router.post("/undo")
@on_refusal(show_gallery)
def undo_batch(page: Labelling, db: Db, place: PlaceInAddress) -> Response:
    form = page.form.read(UndoBatchForm)
    with db.write() as tx:
        batch = batches.undo(tx, page.visit, form.submission)
    if batch is None:
        notice = "Those labels no longer count anyway."
        return page.redirect("show_gallery", notice, **place.model_dump())
    notice = f"Taken back: {list_answers(page, batch.answers)}. Records: {len(batch.labels)}."
    judged = [target.key for target in queue.judged_targets(page.book)]
    key = batch.answers[0].target
    return page.redirect(
        "show_gallery",
        notice,
        record=list(batch.labels)[: gallery.GROUP],
        step=judged.index(key) if key in judged else 0,
        after=place.after,
    )


def _what_did_not_count(stored: Stored) -> str:
    notes = [
        f"Labels that are kept, but do not count: {count}. {WHY_NOT_COUNTED[effect]}"
        for effect, count in stored.effects.items()
        if effect in WHY_NOT_COUNTED
    ]
    if reopened := stored.effects[Effect.REOPENS]:
        notes.append(f"Records that now wait for more votes, or for a ruling: {reopened}.")
    if stored.gone:
        notes.append(f"Records that were withdrawn meanwhile, and took no label: {stored.gone}.")
    return " ".join(notes)
