"""A book's runs, as the pages that list and compare them show them."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.model.recipe import Recipe
from taskbook.model.report import Progress, Report, Score
from taskbook.services.runs import descriptions, runs, schedule, serving
from taskbook.services.runs.descriptions import ModelDescription
from taskbook.services.runs.levels import JudgedCurve
from taskbook.services.runs.runs import FinishedRun
from taskbook.services.runs.schedule import NextRun
from taskbook.tables import Book, Run, RunStatus, StoredDataset

COMPARED_BY_DEFAULT = 5
RUNS_A_PAGE = 25


@dataclass(frozen=True)
class ListedRun:
    run: Run
    recipe: Recipe
    score: Score | None  # On the first target.
    has_dataset: bool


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
    has_older: bool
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
    finished: list[FinishedRun]  # A page of them, and the chosen.
    older_than: int | None  # The run before which the next page starts, if there is one.
    chosen: list[FinishedRun]
    serving_id: int | None

    @property
    def chosen_ids(self) -> set[int]:
        return {row.run.id for row in self.chosen}


def of_book(tx: Session, book: Book, run_id: int | None, before: int | None = None) -> RunsOverview:
    """Return a page of runs, and in full the one asked for, under way or serving."""
    newest = runs.with_reports(tx, book, runs.is_before(before), limit=RUNS_A_PAGE + 1)
    is_listed = StoredDataset.run_id.in_([run.id for run, _ in newest])
    with_dataset = set(tx.scalars(select(StoredDataset.run_id).where(is_listed)))
    listed = [
        ListedRun(
            run,
            runs.recipe_of(run),
            report.scores.get(run.target) if report else None,
            has_dataset=run.id in with_dataset,
        )
        for run, report in newest[:RUNS_A_PAGE]
    ]
    serves = runs.find(tx, book, serving.run_id(tx, book))
    under_way = runs.under_way(tx, book)
    chosen = runs.find(tx, book, run_id) or under_way or serves
    shown = ShownRun(chosen, runs.report_of(chosen)) if chosen else None
    has_model = shown and shown.report and not shown.run.model_deleted_at
    return RunsOverview(
        listed=listed,
        has_older=len(newest) > RUNS_A_PAGE,
        shown=shown,
        model=descriptions.of_run(tx, book, shown.run.id) if shown and has_model else None,
        serving=serves,
        under_way=under_way,
        progress=runs.progress_of(under_way) if under_way else None,
        next_run=schedule.next_automatic(tx, book),
        cycle_seconds=runs.cycle_seconds(tx, book),
    )


def compare(
    tx: Session, book: Book, run_ids: Collection[int] | None, before: int | None = None
) -> Comparison:
    """Return a page of finished runs, with those asked for, or else its first few, as chosen."""
    its_own = select(Run.id).filter_by(book_id=book.id, status=RunStatus.FINISHED)
    newest = its_own.where(runs.is_before(before)).order_by(Run.id.desc()).limit(RUNS_A_PAGE + 1)
    newest_ids = tx.scalars(newest).all()
    page_ids = newest_ids[:RUNS_A_PAGE]
    chosen_ids = run_ids or page_ids[:COMPARED_BY_DEFAULT]
    finished = runs.finished(tx, book, Run.id.in_([*page_ids, *chosen_ids]))
    return Comparison(
        finished,
        older_than=page_ids[-1] if len(newest_ids) > RUNS_A_PAGE else None,
        chosen=[row for row in finished if row.run.id in chosen_ids],
        serving_id=serving.run_id(tx, book),
    )
