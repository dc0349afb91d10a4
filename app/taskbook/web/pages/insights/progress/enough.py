"""The book's goal, and how many records are enough for it."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.model.coding import level_name
from taskbook.services.editing import goals
from taskbook.services.insights.progress import enough, remedies
from taskbook.spec.goals import (
    USUAL_FALSE_ALARMS,
    USUAL_PERCENT,
    Find,
    Goal,
    Right,
    Within,
)
from taskbook.web.charts import enough as charts
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.page import Managing, Watching, needs_inputs

router = APIRouter(prefix="/books/{slug}/progress/enough")

GOALS: dict[str, type[Goal]] = {"within": Within, "right": Right, "find": Find}


class GoalForm(BaseModel):
    """Which of the page's forms was sent. Its other boxes are the goal's own attributes."""

    kind: Literal["within", "right", "find", "none"]


@router.get("")
@needs_inputs
def how_much_is_enough(page: Watching, db: Db) -> Response:
    with db.read() as tx:
        view = enough.view(tx, page.book)
    if view.is_stuck:
        remedies.ask_for_analyses(db, page.book)
    return page.render(
        "insights/progress/enough.html",
        enough=view,
        charts=charts.enough(view),
        levels=[(level_name(level), title) for level, title in view.target.distinct_titles.items()],
        usual={
            "amount": None,
            "level": view.level_to_find,
            "percent": USUAL_PERCENT,
            "false_alarm_percent": USUAL_FALSE_ALARMS,
        },
    )


@router.post("")
@on_refusal(how_much_is_enough)
def save_goal(page: Managing, db: Db) -> Response:
    kind = GOALS.get(page.form.read(GoalForm).kind)
    goal = page.form.read(kind) if kind else None
    with db.write() as tx:
        goals.save(tx, page.user, page.book, goal)
    return page.redirect(
        "how_much_is_enough", "The goal is set." if goal else "The book has no goal now."
    )
