"""The routes that list disputes, and rule on them."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import BaseModel

from taskbook.errors import InvalidValues, Problem
from taskbook.services.labels import disputes, typed_values
from taskbook.services.labels.disputes import NewRuling
from taskbook.spec.text import Name
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.callers import Labelling
from taskbook.web.context import Db

router = APIRouter(
    prefix="/api/v1/books/{slug}", tags=["Records and labels"], route_class=JsonRoute
)


class Disputed(BaseModel):
    record: UUID
    target: str
    revision: int


class Disputes(BaseModel):
    count: int
    disputes: list[Disputed]


class Ruling(NewRuling):
    """To change a ruling, give the `id` that it has among the record's labels as `replaces`."""

    target: Name
    value: Any


@router.get("/disputes")
def read_disputes(
    visit: Labelling, db: Db, page: Annotated[int, Query(ge=1, le=100_000)] = 1
) -> Disputes:
    """Return the disputes that you may settle, oldest first, ten to a page."""
    with db.read() as tx:
        view = disputes.view(tx, visit, page)
    listed = [
        Disputed(record=case.record.uuid, target=case.target.key, revision=case.record.revision)
        for case in view.oldest
    ]
    return Disputes(count=view.count, disputes=listed)


@router.post("/rulings", status_code=204)
def add_ruling(ruling: Ruling, visit: Labelling, db: Db) -> None:
    """Settle a dispute, or change its ruling. It is safe to repeat.

    It is refused with 409 if someone else has ruled meanwhile, or the case is not yours to settle.
    """
    target = visit.book.spec.target(ruling.target)
    if target is None:
        raise InvalidValues([Problem(ruling.target, "unknown", "The book has no such target.")])
    value = typed_values.check(target, ruling.value)
    with db.write() as tx:
        disputes.rule_on(tx, visit, target, value, ruling)
