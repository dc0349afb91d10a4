"""How many records are really enough, by the newest measured learning curve."""

import math
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from taskbook.model.report import FollowUp, LearningCurve
from taskbook.services.books.usable import Milestones
from taskbook.services.insights import tallies
from taskbook.services.insights.progress.report import MilestoneForecast, Outlook
from taskbook.services.jobs import analyses
from taskbook.services.runs import runs, schedule
from taskbook.services.runs.runs import FinishedRun
from taskbook.spec import Target
from taskbook.tables import Book

# A curve says nothing of sizes this many times beyond what was measured.
FURTHEST = 100
# Stands for infinity, of which no quantile can be taken.
COUNTLESS = 1e300


@dataclass(frozen=True)
class RecordsNeeded:
    """The records that a goal takes, as P10, P50 and P90. None where no number gets there."""

    fewest: int | None
    likely: int | None
    most: int | None


@dataclass(frozen=True)
class ExpectedError:
    records: int
    error: float


@dataclass(frozen=True)
class Extrapolation:
    """What a learning curve expects of the book as it is, and as it grows."""

    curve: LearningCurve
    today: ExpectedError
    later: ExpectedError  # At K, or at twice today's records if that is more.
    furthest: ExpectedError


@dataclass(frozen=True)
class EnoughView:
    """What the page "How much is enough" shows."""

    target: Target
    goal_error: float | None
    usable: int
    k_dense: int
    extrapolation: Extrapolation | None  # None until a run has measured a curve.
    needed: RecordsNeeded | None  # None without a curve and a goal.
    forecast: MilestoneForecast | None  # Of the likely number, once the outlook has it.
    measuring: FinishedRun | None  # A run whose newer curve is still to come, or has failed.

    @property
    def likely_records(self) -> int | None:
        return self.needed.likely if self.needed else None

    @property
    def has_enough(self) -> bool:
        return self.likely_records is not None and self.likely_records <= self.usable

    @property
    def cycles_left(self) -> int:
        """How often the book will train by itself on its way to the likely number."""
        if self.likely_records is None or self.has_enough:
            return 0
        return math.ceil(math.log(self.likely_records / max(self.usable, 1), schedule.GROWTH))


def view(tx: Session, book: Book) -> EnoughView:
    curve = _newest_curve(tx, book)
    goal_error = book.policy.goal_error
    usable = tallies.recent(tx, book).usable
    k_dense = Milestones.of(book.trained_spec).k_dense
    needed = _records_needed(curve, goal_error) if curve and goal_error else None
    return EnoughView(
        target=book.spec.targets[0],
        goal_error=goal_error,
        usable=usable,
        k_dense=k_dense,
        extrapolation=_extrapolate(curve, usable, k_dense) if curve else None,
        needed=needed,
        forecast=_stored_forecast(tx, book, needed.likely) if needed else None,
        measuring=_measuring(tx, book),
    )


def records_for_goal(tx: Session, book: Book) -> int | None:
    """Return the records that the book's goal likely takes, if it has one that is within reach."""
    goal_error = book.policy.goal_error
    if goal_error and (curve := _newest_curve(tx, book)):
        return _records_needed(curve, goal_error).likely
    return None


def _newest_curve(tx: Session, book: Book) -> LearningCurve | None:
    for run, report in runs.finished(tx, book):
        if run.target == book.spec.targets[0].key and report.learning:
            return report.learning
    return None


def _measuring(tx: Session, book: Book) -> FinishedRun | None:
    for finished in runs.finished(tx, book):
        report = finished.report
        if report.learning:
            return None
        has_failed = report.follow_up_failure and not finished.recipe.is_classic
        if FollowUp.LEARNING_CURVE in report.to_follow or has_failed:
            return finished
    return None


def _records_needed(curve: LearningCurve, goal_error: float) -> RecordsNeeded:
    def if_within_reach(records: float) -> int | None:
        return max(math.ceil(records), 1) if records <= FURTHEST * curve.records[-1] else None

    by_each_law = [min(law.records_for(goal_error), COUNTLESS) for law in curve.band]
    quantiles = np.quantile(by_each_law, [0.1, 0.5, 0.9], method="nearest")
    return RecordsNeeded(*map(if_within_reach, quantiles.tolist()))


def _extrapolate(curve: LearningCurve, usable: int, k_dense: int) -> Extrapolation:
    def error_with(records: int) -> ExpectedError:
        return ExpectedError(records, curve.likely(records))

    return Extrapolation(
        curve,
        today=error_with(usable),
        later=error_with(max(k_dense, 2 * usable)),
        furthest=error_with(FURTHEST * curve.records[-1]),
    )


def _stored_forecast(tx: Session, book: Book, records: int | None) -> MilestoneForecast | None:
    """Return the outlook's forecast of the goal, unless that was for another number of records."""
    outlook = analyses.read(tx, book, Outlook)
    if outlook and outlook.goal and outlook.goal.records == records:
        return outlook.goal
    return None
