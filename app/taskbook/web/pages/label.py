"""The expert's queue."""

from uuid import UUID

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.errors import Invalid, Refusal
from taskbook.services import corrections, history, labels, queue, records
from taskbook.services.labels import NewLabel
from taskbook.services.receipts import Ordinal
from taskbook.spec.book import parse_typed
from taskbook.web.context import Db
from taskbook.web.page import Labelling

router = APIRouter(prefix="/books/{slug}/label")


class Judged(BaseModel):
    revision: Ordinal
    cannot_tell: bool = False


@router.get("")
def next_record(page: Labelling, db: Db, after: UUID | None = None) -> Response:
    with db.write() as tx:
        record = queue.claim_next(tx, page.book, page.user)
    if record:
        return label_form(record.uuid, page, db, after)
    with db.read() as tx:
        held = queue.count_waiting(tx, page.book, page.user)
    return page.render("label/empty.html", held=held, after=after)


@router.get("/{uuid}")
def label_form(uuid: UUID, page: Labelling, db: Db, after: UUID | None = None) -> Response:
    with db.read() as tx:
        found = history.of_record(tx, page.visit, uuid)
        targets = queue.judged_targets(page.book) or page.book.spec.targets
        return page.render(
            "label/record.html",
            history=found,
            targets=[one for one in targets if one.key not in found.verdicts] or targets,
            waiting=queue.count_waiting(tx, page.book, page.user),
            can_send_back=corrections.can_send_back(tx, found.record),
            after=after,
        )


@router.post("/{uuid}")
def save_labels(uuid: UUID, page: Labelling, db: Db) -> Response:
    shown = [one for one in page.book.spec.targets if one.key in page.form.getlist("target")]
    try:
        judged = page.parse(Judged)
        values = parse_typed(shown, {} if judged.cannot_tell else page.typed())
        if not judged.cannot_tell and all(value is None for value in values.values()):
            raise Invalid('Give a value, or press "Cannot tell".')
        said = [
            NewLabel(record=uuid, target=key, value=value, revision=judged.revision)
            for key, value in values.items()
        ]
        with db.write() as tx:
            labels.add(tx, page.visit, said)
    except Refusal as refusal:
        return label_form(uuid, page.refused(refusal), db)
    return page.to_book(f"/label?after={uuid}")


@router.post("/{uuid}/undo")
def undo_labels(uuid: UUID, page: Labelling, db: Db) -> Response:
    with db.write() as tx:
        labels.undo(tx, page.visit, uuid)
        queue.claim(tx, page.user, records.get(tx, page.book, uuid))
    return page.to_book(f"/label/{uuid}", "Your label is taken back.")
