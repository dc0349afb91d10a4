"""Training by another recipe."""

from typing import Any

from fastapi import APIRouter, Response

from taskbook.model.recipe import (
    CLASSIC_RECIPES,
    DEFAULT_OPTIMISER,
    OPTIMISER_TITLES,
    RECIPE_TITLES,
    Recipe,
)
from taskbook.services.runs import runs, timings
from taskbook.web.context import Db
from taskbook.web.forms import Form, on_refusal
from taskbook.web.page import Managing, needs_inputs

router = APIRouter(prefix="/books/{slug}/training")


@router.get("/recipes")
@needs_inputs
def list_recipes(page: Managing, db: Db) -> Response:
    return page.render(
        "runs/recipes.html",
        latest=timings.latest(db, page.book),
        recipe_titles=RECIPE_TITLES,
        optimiser_titles=OPTIMISER_TITLES,
    )


@router.post("/recipes")
@needs_inputs
@on_refusal(list_recipes)
def train_by_recipe(page: Managing, db: Db) -> Response:
    runs.request_by_hand(db, page.user, page.book, _read_recipe(page.form))
    return page.redirect("show_runs")


def _read_recipe(form: Form) -> Recipe:
    """The form always sends the classic networks' options. For another recipe, ignore them."""
    ignored: dict[str, Any] = {}
    if form.text("recipe") not in CLASSIC_RECIPES:
        ignored = {"teacher": DEFAULT_OPTIMISER, "resume": False}
    return form.read(Recipe, **ignored)
