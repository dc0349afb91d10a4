"""The API for what the serving model has learnt."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.errors import WrongState
from taskbook.services.insights.learnt import analysis, copying
from taskbook.services.runs import serving
from taskbook.spec.text import Name
from taskbook.web.api.bodies import JsonRoute
from taskbook.web.api.callers import Labelling, Reading
from taskbook.web.context import Db

router = APIRouter(
    prefix="/api/v1/books/{slug}", tags=["Training and answers"], route_class=JsonRoute
)


class RuleToCopy(BaseModel):
    target: Name
    rule: Name


class CopiedRule(BaseModel):
    number: int
    added: bool


@router.get("/learnt")
def read_learnt(visit: Reading, db: Db, response: Response) -> dict[str, Any]:
    """Return each target's effects and rules. 202 means that they are being worked out."""
    with db.read() as tx:
        served = serving.for_cases(tx, visit.book)
    latest = analysis.want(db, visit.book)
    if latest.failure:
        raise WrongState(f"The analysis failed. {latest.failure}")
    if latest.result is None:
        response.status_code = 202
        return {"run": served.run_id, "ready": False}
    document = latest.result.model_dump(mode="json")
    for key, lessons in latest.result.targets.items():
        for effect, written in zip(
            lessons.effects, document["targets"][key]["effects"], strict=True
        ):
            for course, written_course in zip(effect.courses, written["courses"], strict=True):
                written_course["summary"] = str(course.summary)
    return document | {"ready": True}


@router.post("/learnt/rules")
def copy_learnt_rule(chosen: RuleToCopy, visit: Labelling, db: Db) -> CopiedRule:
    """Copy a rule, named by its `id`, to the book's rules. A repeat adds nothing."""
    with db.write() as tx:
        copied = copying.copy(tx, visit.user, visit.book, chosen.target, chosen.rule)
    return CopiedRule(number=copied.number, added=copied.is_new)
