"""A book's runs, as the pages that list and compare them show them."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy.orm import Session

from taskbook.model.recipe import Recipe
from taskbook.model.report import Progress, Report, Score
from taskbook.services.runs import descriptions, runs, schedule, serving
from taskbook.services.runs.descriptions import ModelDescription
from taskbook.services.runs.levels import JudgedCurve
from taskbook.services.runs.runs import FinishedRun
from taskbook.services.runs.schedule import NextRun
from taskbook.tables import Book, Run

COMPARED_BY_DEFAULT = 5


@dataclass(frozen=True)
class ListedRun:
    run: Run
    recipe: Recipe
    score: Score | None  # On the first target.


@dataclass(frozen=True)
class ShownRun:
    run: Run
    report: Report | None  # None unless it has finished.

    @property
    def progress(self) -> Progress:
        return runs.progress_of(self.run)

    @property
    def curve(self) -> JudgedCurve | None:
        return JudgedCurve.of(self.report) if self.report else None


@dataclass(frozen=True)
class RunsOverview:
    listed: list[ListedRun]  # Newest first.
    shown: ShownRun | None  # The one to describe in full.
    model: ModelDescription | None  # The shown run's, if it has one.
    serving: Run | None
    under_way: Run | None
    progress: Progress | None  # That of the run under way.
    next_run: NextRun
    cycle_seconds: float | None  # The book's unit of training time, set by its first finished run.

    @property
    def shown_progress(self) -> Progress | None:
        """The progress of the shown run, if it is the one under way."""
        return self.progress if self.shown and self.shown.run is self.under_way else None


@dataclass(frozen=True)
class Comparison:
    finished: list[FinishedRun]
    chosen: list[FinishedRun]

    @property
    def chosen_ids(self) -> set[int]:
        return {row.run.id for row in self.chosen}


def of_book(tx: Session, book: Book, run_id: int | None) -> RunsOverview:
    """Return the runs. It shows the one asked for, else the one under way, else the serving one."""
    by_id: dict[int | None, ListedRun] = {
        run.id: ListedRun(run, runs.recipe_of(run), score)
        for run, score in runs.with_scores(tx, book)
    }
    serves = by_id.get(serving.run_id(tx, book))
    under_way = next((row for row in by_id.values() if row.run.status in runs.UNDER_WAY), None)
    chosen = by_id.get(run_id) or under_way or serves
    shown = ShownRun(chosen.run, runs.report_of(chosen.run)) if chosen else None
    has_model = shown and shown.report and not shown.run.model_deleted_at
    return RunsOverview(
        listed=list(by_id.values()),
        shown=shown,
        model=descriptions.of_run(tx, book, shown.run.id) if shown and has_model else None,
        serving=serves.run if serves else None,
        under_way=under_way.run if under_way else None,
        progress=runs.progress_of(under_way.run) if under_way else None,
        next_run=schedule.next_automatic(tx, book),
        cycle_seconds=runs.cycle_seconds(tx, book),
    )


def compare(tx: Session, book: Book, run_ids: Collection[int] | None) -> Comparison:
    """Return the finished runs, with those asked for, or else the newest few, as the chosen."""
    finished = runs.finished(tx, book)
    if not run_ids:
        return Comparison(finished, finished[:COMPARED_BY_DEFAULT])
    return Comparison(finished, [row for row in finished if row.run.id in run_ids])
