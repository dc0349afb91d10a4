"""One run from end to end: fit, score, check against the yardsticks, calibrate."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from taskbook.errors import Invalid
from taskbook.methods import convergence
from taskbook.model.bundle import Bundle, Notes, Seen
from taskbook.model.dataset import Dataset
from taskbook.model.outcome import Outcome
from taskbook.model.recipe import Recipe
from taskbook.model.report import HeadStart, Point, Progress, Report
from taskbook.training import calibration, held_out, insight, learning, linear, review, timing
from taskbook.training.classic import Classic
from taskbook.training.ensemble import Ensemble
from taskbook.training.held_out import HeldOut
from taskbook.training.problem import Fit, Learner, Watcher
from taskbook.training.thorough import Thorough


@dataclass(frozen=True)
class Brief:
    """What a run must know beside its dataset."""

    recipe: Recipe = field(default_factory=Recipe)
    provisional: bool = False
    cycle_seconds: float | None = None  # None for a book's first run, which sets it.
    serving: Bundle | None = None  # The serving run's scoring model.
    # The networks to resume from. Only the second has never seen the records that score.
    start: Bundle | None = None
    scoring_start: Bundle | None = None


@contextmanager
def on_one_thread() -> Iterator[None]:
    """That is as fast for layers this small, repeats exactly, and leaves the server a core."""
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield


def learner_for(recipe: Recipe, data: Dataset, start: Bundle | None = None) -> Learner:
    if recipe.is_classic:
        return Classic(
            recipe.recipe == "kolmogorov",
            recipe.teacher,
            start.model.network if start else None,
            recipe.fuzzy_start,
        )
    if recipe.recipe == "thorough":
        return Thorough(recipe.budget / (1 + len(held_out.splits(data))))
    return Ensemble()


class _Tracker:
    """Passes a run's progress on. Whoever hears of it stops the run by raising."""

    def __init__(self, report: Callable[[Progress], None], estimate: float) -> None:
        self.report, self.estimate = report, estimate
        self.progress, self.started = Progress(stage="Training"), time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def trace(self, point: Point) -> None:
        """A search starts many curves; the newest is the one to show."""
        self.progress.points = [*self.progress.points, point] if point.seconds else [point]
        self.touch(point)

    def touch(self, _: Point) -> None:
        self.progress.seconds_left = max(self.estimate - self.elapsed, 0)
        self.report(self.progress)


@on_one_thread()
def train(data: Dataset, brief: Brief, report: Callable[[Progress], None]) -> Outcome:
    recipe, estimate = brief.recipe, timing.estimate(data, brief.recipe)
    tracker = _Tracker(report, estimate.seconds)
    began = time.thread_time()
    taught = learner_for(recipe, data, brief.start)(data, tracker.trace)
    fit_seconds = time.thread_time() - began

    tracker.progress.stage = "Scoring on unseen records"
    untainted = brief.scoring_start if review.is_comparable(brief.scoring_start, data) else None
    learner = learner_for(recipe, data, untainted)
    plainest = linear.fit_naive if data.terms.series else linear.fit_constant
    by_network, by_linear, by_constant = (
        held_out.score(each, data, tracker.touch) for each in (learner, linear.fit, plainest)
    )
    if (
        not taught.points
        or not np.isfinite(by_network.predicted).all()
        or not taught.model.network.is_finite
    ):
        raise Invalid("The network diverged, so it will not serve.")
    winner, served = learner, by_network
    if review.linear_is_better(by_network, by_linear):
        winner, served = linear.fit, by_linear
    if data.terms.series and review.naive_is_better(served, by_constant):
        winner, served = plainest, by_constant
    fit = taught if winner is learner else winner(data, tracker.touch)
    scoring_seconds = time.thread_time() - began - fit_seconds

    tracker.progress.stage = "Measuring what matters, and how much is enough"
    curve = None
    if recipe.recipe == "default" and not data.terms.series:
        curve = learning.measure(winner, data, served, tracker.touch)
    scores = dict(review.scores(served, by_network, by_linear, by_constant))
    leaks = [] if data.terms.series else list(insight.leaks(data))
    notes = Notes(
        seen=list(map(Seen.of, data.spec.parameters, data.x.T)),
        # Neighbouring windows are alike, so only later ones can tell how wrong a forecast is.
        margins=calibration.margins(
            served if data.terms.series else HeldOut(data, fit.out_of_fold)
        ),
        gap_costs=[] if data.terms.series else calibration.gap_costs(served),
        series=data.terms.series,
        provisional=brief.provisional,
        warnings=[*review.warnings(data, scores), *leaks],
        split=data.terms.split,
    )
    points = taught.points
    cycle_seconds = brief.cycle_seconds or max(points[-1].seconds, 1e-3)
    summary = Report(
        scores=scores,
        pictures={
            target.key: insight.picture(served, at, notes.margins[at])
            for at, target in enumerate(data.spec.targets)
            if target.key in scores
        },
        significance=insight.significance(served),
        scored_by="folds" if served.model is None else "newest" if data.terms.forward else "fifth",
        linear_serves=served is by_linear,
        naive_serves=served is by_constant,
        head_start=_head_start(learner, data, taught, tracker.touch),
        held_back=review.held_back(served, brief.serving, data),
        warnings=notes.warnings,
        unlearnt=list(review.unlearnt(data)),
        points=points,
        cycle_seconds=cycle_seconds,
        curve=convergence.fit(
            [one.seconds / cycle_seconds for one in points], [one.training for one in points]
        ),
        learning=curve,
        estimate=estimate,
        fit_seconds=fit_seconds,
        scoring_seconds=scoring_seconds,
        seconds=tracker.elapsed,
    )
    bundle = Bundle(fit.model, notes)
    kept = {"serving": fit.model, "scorer": served.model}
    if recipe.is_classic:
        kept |= {"start": taught.model, "scoring start": by_network.model}
    bundles = {role: replace(bundle, model=model) for role, model in kept.items() if model}
    return Outcome(bundles, summary, fit.out_of_fold)


def _head_start(learner: Learner, data: Dataset, taught: Fit, watch: Watcher) -> HeadStart | None:
    if not isinstance(learner, Classic) or not learner.fuzzy_start:
        return None
    return learner.head_start(data, taught, replace(learner, fuzzy_start=False)(data, watch))
