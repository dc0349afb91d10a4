"""How long each recipe would take to train a book on the worker's machine."""

from contextlib import suppress
from datetime import timedelta

from pydantic import BaseModel
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.errors import Refusal
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.model.recipe import TIMED_RECIPES, Recipe
from taskbook.model.report import Timing
from taskbook.services.datasets import datasets
from taskbook.services.jobs import analyses
from taskbook.services.jobs.analyses import Latest, Result
from taskbook.tables import Book

REST = timedelta(minutes=5)


class RecipeTiming(BaseModel):
    recipe: Recipe
    timing: Timing | None = None  # None if the recipe cannot train this book.


class Timings(Result):
    kind = "timings"

    recipes: list[RecipeTiming]

    @property
    def any_can_train(self) -> bool:
        return any(row.timing for row in self.recipes)


def latest(db: Database, book: Book) -> Latest[Timings]:
    """Return the timings that there are, and ask for newer ones if they are stale."""
    return analyses.want(db, book, Timings, rest=REST)


@analyses.register(Timings)
def refresh(db: Database, book_id: int) -> None:
    analyses.refresh(db, book_id, compute)


def compute(tx: Session, book: Book) -> Timings:
    # Only now, as they load torch, which the web process must never do.
    from taskbook.training import pipeline, timing

    rows = [RecipeTiming(recipe=recipe) for recipe in TIMED_RECIPES]
    if not book.spec.parameters:
        return Timings(recipes=rows)
    data = datasets.freeze(tx, book)
    if data.usable_count >= FEWEST_GROUPS:
        for row in rows:
            with suppress(Refusal), pipeline.on_one_thread():
                row.recipe.check_suits(data.spec, len(data))
                row.timing = timing.estimate(data, row.recipe)
    return Timings(recipes=rows)
