"""How many records are really enough, by the newest measured learning curve."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy.orm import Session

from taskbook.messages import Message
from taskbook.messages.training import WeakModel
from taskbook.model import readiness
from taskbook.model.misses import FEWEST_TO_FIND
from taskbook.model.readiness import Readiness, RecordsNeeded, Standing
from taskbook.model.report import FollowUp, LearningCurve
from taskbook.services.books.usable import Milestones
from taskbook.services.insights import tallies
from taskbook.services.insights.progress import remedies
from taskbook.services.insights.progress.report import MilestoneForecast, Outlook
from taskbook.services.jobs import analyses
from taskbook.services.runs import flattening, live, runs, schedule, serving
from taskbook.services.runs.runs import FinishedRun
from taskbook.spec import Target
from taskbook.spec.goals import ErrorGoal, Find, Goal, Right, Within, unit_of
from taskbook.tables import Book

# "More records" are at least this many times today's, however near K is.
TIMES_MORE = 4


@dataclass(frozen=True)
class MeasuredRun:
    """A run with a learning curve."""

    finished: FinishedRun
    curve: LearningCurve

    @property
    def records(self) -> int:
        return self.finished.run.records

    def needed(self, judged: Readiness) -> RecordsNeeded:
        """Return the records for a goal. One that this run misses takes another run at least."""
        if judged.is_met:
            return RecordsNeeded(self.records, self.records, self.records)
        return judged.needed(at_least=math.ceil(self.records * schedule.GROWTH))


@dataclass(frozen=True)
class EnoughView:
    """What the page "How much is enough" and the book's headline show."""

    target: Target
    goal: Goal | None
    usable: int
    k_dense: int
    measured: MeasuredRun | None  # None until a run has measured a curve.
    measuring: FinishedRun | None  # A run whose newer curve is still to come, or has failed.
    outlook: Outlook | None
    serving_id: int | None
    has_decayed: bool
    remedies: tuple[Message, ...] = ()  # Empty unless `is_stuck`.

    fewest_cases = FEWEST_TO_FIND

    @property
    def unit(self) -> str:
        return unit_of(self.target)

    @property
    def leads(self) -> bool:
        """True if the headline is about what was measured, and not about K."""
        return self.judged is not None or (self.is_flat and self.goal is None)

    @cached_property
    def judged(self) -> Readiness | None:
        """How the goal stands. None without a goal, or a curve that can measure it."""
        return (
            readiness.judge(self.goal, self.measured.curve) if self.goal and self.measured else None
        )

    @cached_property
    def shown_goal(self) -> Goal:
        """The goal, or without one a goal whose measure says in plain words how good a model is."""
        if self.goal:
            return self.goal
        if self.measured and self.measured.curve.points[-1].misses is None:
            return ErrorGoal(target=self.target.key, error=0)
        if self.target.options:
            return Right(target=self.target.key)
        return Within(target=self.target.key, amount=1)

    @cached_property
    def shown(self) -> Readiness | None:
        """The measure of `shown_goal`."""
        return readiness.judge(self.shown_goal, self.measured.curve) if self.measured else None

    @property
    def needed(self) -> RecordsNeeded | None:
        return self.measured.needed(self.judged) if self.measured and self.judged else None

    @property
    def likely_records(self) -> int | None:
        return self.needed.likely if self.needed else None

    @property
    def records_to_go(self) -> int:
        return max((self.likely_records or 0) - self.usable, 0)

    @property
    def cycles_left(self) -> int:
        """How often the book will train by itself on its way to the likely number."""
        if self.likely_records is None or not self.records_to_go:
            return 0
        return math.ceil(math.log(self.likely_records / max(self.usable, 1), schedule.GROWTH))

    @property
    def forecast(self) -> MilestoneForecast | None:
        """The outlook's forecast of the goal, unless that was for another number of records."""
        forecast = self.outlook.goal if self.outlook else None
        return forecast if forecast and forecast.records == self.likely_records else None

    @property
    def later_records(self) -> int:
        return self.k_dense if self.usable < self.k_dense else 2 * self.usable

    @cached_property
    def gain(self) -> float:
        """The share of the model's error that should go with `later_records`."""
        if self.measured is None:
            return 0
        return self.measured.curve.band.gain(self.measured.records, self.later_records)

    @property
    def is_flat(self) -> bool:
        """True if the book is short of K, and neither K nor records beyond it would gain much."""
        if self.measured is None or self.usable >= self.k_dense:
            return False
        records = self.measured.records
        further_gain = self.measured.curve.band.gain(records, TIMES_MORE * records)
        if further_gain >= flattening.STILL_FLAT_GAIN:
            return False
        return self.measured.finished.run.flattened or self.gain < flattening.FLAT_GAIN

    @property
    def is_weak(self) -> bool:
        """True if the model is little better than one fixed answer."""
        warnings = self.measured.finished.report.warnings if self.measured else []
        return WeakModel(target=self.target.name) in warnings

    @property
    def is_stuck(self) -> bool:
        """True if more records are not the way forward."""
        if self.judged:
            return self.judged.standing in (Standing.UNLIKELY, Standing.OUT_OF_REACH)
        return self.is_flat and self.is_weak

    @property
    def lacks_cases(self) -> bool:
        """True if only more cases of a level stand between the curve and judging the goal."""
        return bool(self.measured and self.measured.curve.points[-1].misses and not self.shown)

    @property
    def level_to_find(self) -> str:
        """The level to offer for a goal: the rarest that can be judged."""
        misses = self.measured.curve.points[-1].misses if self.measured else None
        findings = misses.findings if misses else {}
        return min(findings, key=lambda level: findings[level].records, default="")

    @property
    def cost_to_find(self) -> float | None:
        """The cost of missing the goal's level at which answers find as many as it asks."""
        misses = self.measured.curve.points[-1].misses if self.measured else None
        if isinstance(self.goal, Find) and self.judged and misses:
            return misses.cost_to_find(self.goal.level, self.goal.percent)
        return None


def view(tx: Session, book: Book) -> EnoughView:
    """Return how the goal stands, and what more records would bring. The book must have inputs."""
    target = book.spec.targets[0]
    serving_id = serving.run_id(tx, book)
    measured, measuring = _newest_runs(tx, book)
    found = EnoughView(
        target=target,
        goal=None if book.series else book.policy.goal_for(target),
        usable=tallies.recent(tx, book).usable,
        k_dense=Milestones.of(book.trained_spec).k_dense,
        measured=measured,
        measuring=measuring,
        outlook=analyses.read(tx, book, Outlook),
        serving_id=serving_id,
        has_decayed=bool(serving_id and live.decay_of(tx, book, serving_id)),
    )
    if measured and found.is_stuck:
        return replace(found, remedies=tuple(remedies.find(tx, book, measured.finished.report)))
    return found


def records_for_goal(tx: Session, book: Book) -> int | None:
    """Return the records that the book's goal likely takes, if it has one that is within reach."""
    goal = book.policy.goal_for(book.spec.targets[0])
    measured = _newest_runs(tx, book)[0] if goal else None
    judged = readiness.judge(goal, measured.curve) if goal and measured else None
    return measured.needed(judged).likely if measured and judged else None


def _newest_runs(tx: Session, book: Book) -> tuple[MeasuredRun | None, FinishedRun | None]:
    """Return the newest run with a curve of the first target, and a newer one that lacks its."""
    measuring = None
    for run in () if book.series else runs.of_book(tx, book):
        report = runs.report_of(run) if run.target == book.spec.targets[0].key else None
        if report is None:
            continue
        finished = FinishedRun(run, report)
        if report.learning:
            return MeasuredRun(finished, report.learning), measuring
        has_failed = report.follow_up_failure and not finished.recipe.is_classic
        if FollowUp.LEARNING_CURVE in report.to_follow or has_failed:
            measuring = measuring or finished
    return None, measuring
