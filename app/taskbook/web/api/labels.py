"""The routes that store experts' votes and admins' facts, and take them back."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field

from taskbook.services.labels import own_labels, votes
from taskbook.services.labels.relabelling import WHY_NOT_COUNTED, Effect
from taskbook.services.labels.votes import Labels
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.callers import Labelling
from taskbook.web.context import Db, RowId

router = APIRouter(
    prefix="/api/v1/books/{slug}", tags=["Records and labels"], route_class=JsonRoute
)


class NotCounted(BaseModel):
    """A label that is kept in its record's history, but does not change the verdict."""

    record: UUID
    target: str
    code: str
    message: str


class Reopened(BaseModel):
    """A target that has lost its verdict by a label, and waits for more votes or a ruling."""

    record: UUID
    target: str


class Stored(BaseModel):
    stored: int
    not_counted: list[NotCounted] = Field(default=[], exclude_if=lambda labels: not labels)
    reopened: list[Reopened] = Field(default=[], exclude_if=lambda targets: not targets)


@router.post("/labels")
def add_labels(sent: Labels, visit: Labelling, db: Db) -> Stored:
    """Store labels, all or none. An expert's newest label for a target is the one that counts.

    A label replaces a fact that a file brought before its `labelled_at`. It is safe to repeat: a
    label that says what its author said last is not stored again.
    """
    with db.write() as tx:
        effects = votes.add(tx, visit, sent.labels)
    not_counted = [
        NotCounted(record=label.record, target=label.target, code=effect, message=reason)
        for label, effect in zip(sent.labels, effects, strict=True)
        if (reason := WHY_NOT_COUNTED.get(effect))
    ]
    reopened = [
        Reopened(record=label.record, target=label.target)
        for label, effect in zip(sent.labels, effects, strict=True)
        if effect is Effect.REOPENS
    ]
    return Stored(stored=len(sent.labels), not_counted=not_counted, reopened=reopened)


@router.delete("/records/{uuid}/labels/{label_id}", status_code=204)
def take_back_label(uuid: UUID, label_id: RowId, visit: Labelling, db: Db) -> None:
    """Take back your own label or ruling, with any that you saved with it on that record.

    Its id is among the record's labels. What you gave before is in force again. Safe to repeat.
    """
    with db.write() as tx:
        own_labels.undo(tx, visit, uuid, label_id, only_last=False)
