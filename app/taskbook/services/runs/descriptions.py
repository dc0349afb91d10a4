"""One run's model, described for its page and its card."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlalchemy.orm import Session

from taskbook.messages import Message
from taskbook.messages.answers import Decayed
from taskbook.methods import accumulation
from taskbook.model.bundle import Bundle
from taskbook.model.decisions import Costs
from taskbook.model.outcomes import TargetOutcomes
from taskbook.model.recipe import Recipe
from taskbook.model.report import Confusion, Diagnostics, Report, Score
from taskbook.services.runs import editions, live, runs, serving
from taskbook.spec import EncodableField, Target
from taskbook.spec.fields.number import Number
from taskbook.spec.series import forecastable
from taskbook.tables import Book, Run

MOST_LEVELS_IN_MATRIX = 15


class ConfusionMatrix(NamedTuple):
    """For each level as the verdict, how many records got each level as their answer."""

    levels: list[str]
    rows: dict[str, dict[str, int]]


class ScoredTarget(NamedTuple):
    target: Target
    score: Score
    diagnostics: Diagnostics
    matrix: ConfusionMatrix
    outcomes: TargetOutcomes | None  # None for a number.


class UsedParameter(NamedTuple):
    parameter: EncodableField
    seen: str  # What training saw of it, in words.
    rise: float  # The share by which the error grows without it.


@dataclass(frozen=True)
class ModelDescription:
    run: Run
    recipe: Recipe
    report: Report
    bundle: Bundle
    is_serving: bool
    costs: Mapping[str, Costs]  # The book's, as they are now.
    decay: Decayed | None
    outdated: Message | None  # For a model of an earlier release: what becomes of it.
    reading: Number | None  # What a series' model forecasts. Its scores are in this one's unit.

    @property
    def first_target(self) -> Target:
        return self.bundle.spec.targets[0]

    @property
    def first_score(self) -> Score | None:
        return self.report.scores.get(self.first_target.key)

    @property
    def first_outcomes(self) -> TargetOutcomes | None:
        return self.outcomes.get(self.first_target.key)

    @cached_property
    def outcomes(self) -> dict[str, TargetOutcomes]:
        """What is found and missed of each scored target that has levels, by its key."""
        keys = (target.key for target in self.bundle.spec.targets)
        found = {key: self.outcomes_with(key, self.costs.get(key, {})) for key in keys}
        return {key: outcomes for key, outcomes in found.items() if outcomes}

    def outcomes_with(self, key: str, costs: Costs) -> TargetOutcomes | None:
        """Return what a target's answers would do with these costs, if it has scored levels."""
        target = self.bundle.spec.target(key)
        diagnostics = self.report.diagnostics.get(key)
        if target and diagnostics and diagnostics.confusions:
            return TargetOutcomes(target, diagnostics, costs)
        return None

    @property
    def targets(self) -> list[ScoredTarget]:
        """The targets that could be scored, in the book's order."""
        scored = []
        for target in self.bundle.spec.targets:
            if score := self.report.scores.get(target.key):
                diagnostics = self.report.diagnostics[target.key]
                matrix = _matrix(diagnostics.confusions)
                outcomes = self.outcomes.get(target.key)
                scored.append(ScoredTarget(target, score, diagnostics, matrix, outcomes))
        return scored

    @property
    def parameters(self) -> list[UsedParameter]:
        rises = dict(self.report.significance.rises)
        seen = self.bundle.describe_seen()
        used = []
        for parameter in self.bundle.spec.parameters:
            name = self.bundle.spec.distinct_names[parameter.key]
            # A report from before format 0005 has bare titles.
            rise = rises[name if name in rises else parameter.name]
            used.append(UsedParameter(parameter, seen[parameter.key], rise))
        return used

    @property
    def largest_rise(self) -> float:
        return max(rise for _, rise in self.report.significance.rises)

    @property
    def k(self) -> int:
        return accumulation.k_dense(self.bundle.spec.n)

    @property
    def k_without_spare(self) -> int:
        """What K would be without the parameters that the model hardly uses."""
        return accumulation.k_dense(self.bundle.spec.n - len(self.report.significance.spare))


def of_run(tx: Session, book: Book, run_id: int) -> ModelDescription:
    """Describe one of the book's runs, or refuse if it has no model."""
    run = runs.get(tx, book, run_id)
    bundle = serving.of_run(tx, run)
    report = Report.model_validate(run.report)
    is_serving = run.id == serving.run_id(tx, book)
    return ModelDescription(
        run,
        runs.recipe_of(run),
        report,
        bundle,
        is_serving,
        costs=book.policy.costs,
        decay=live.decay_of(tx, book, run.id),
        outdated=editions.prospect(tx, book) if is_serving else None,
        reading=forecastable(book.spec).get(bundle.series.parameter) if bundle.series else None,
    )


def deleted(tx: Session, book: Book, run_id: int | None) -> Run | None:
    """Return the run with this id if it is the book's, and its model has been deleted."""
    run = runs.find(tx, book, run_id)
    return run if run and run.model_deleted_at else None


def find(tx: Session, book: Book, run_id: int | None) -> ModelDescription | None:
    """Describe the run asked for, or else the serving one. Return None if there is no model."""
    run = runs.find(tx, book, run_id or serving.run_id(tx, book))
    return of_run(tx, book, run.id) if run and run.report else None


def _matrix(confusions: Sequence[Confusion]) -> ConfusionMatrix:
    verdicts = [confusion.verdict for confusion in confusions]
    answers = [confusion.answer for confusion in confusions]
    levels = list(dict.fromkeys(verdicts + answers))[:MOST_LEVELS_IN_MATRIX]
    counts: Counter[tuple[str, str]] = Counter()
    for verdict, answer, records in confusions:
        counts[verdict, answer] += records
    rows = {verdict: {answer: counts[verdict, answer] for answer in levels} for verdict in levels}
    return ConfusionMatrix(levels, rows)
