"""One run from end to end: fit, score, check against the yardsticks, calibrate."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from taskbook.errors import Invalid
from taskbook.methods import conformal, convergence
from taskbook.model import scoring
from taskbook.model.bundle import Bundle, Notes, Seen
from taskbook.model.dataset import Dataset
from taskbook.model.network import Model
from taskbook.model.outcome import Outcome
from taskbook.model.report import Point, Progress, Report
from taskbook.training import held_out, learning, linear, review
from taskbook.training.ensemble import Ensemble
from taskbook.training.held_out import HeldOut
from taskbook.training.problem import Learner


@dataclass(frozen=True)
class Brief:
    """What a run must know beside its dataset."""

    learner: Learner = field(default_factory=Ensemble)
    provisional: bool = False
    cycle_seconds: float | None = None  # None for a book's first run, which sets it.
    serving: Model | None = None  # The serving run's scoring model.


def train(data: Dataset, brief: Brief, report: Callable[[Progress], None]) -> Outcome:
    """`report` hears of every step forward, and stops the run by raising."""
    # One thread is as fast for layers this small, repeats exactly, and leaves the server a core.
    torch.set_num_threads(1)
    with threadpool_limits(1):
        return _train(data, brief, report)


def _train(data: Dataset, brief: Brief, report: Callable[[Progress], None]) -> Outcome:
    progress = Progress(stage="Training")

    def trace(point: Point) -> None:
        progress.points.append(point)
        report(progress)

    def stay_in_touch(_: Point) -> None:
        report(progress)

    started = time.perf_counter()
    fit = brief.learner(data, trace)
    fitted = time.perf_counter()
    progress.stage = "Scoring on unseen records"
    by_network, by_linear, by_constant = (
        held_out.score(learner, data, stay_in_touch)
        for learner in (brief.learner, linear.fit, linear.fit_constant)
    )
    finite = np.isfinite(fit.out_of_fold).all() and np.isfinite(by_network.predicted).all()
    if not finite or not fit.points:
        raise Invalid("The network diverged, so it will not serve.")

    points = fit.points
    linear_serves = scoring.clearly_above(by_network.losses(0), by_linear.losses(0), 1)
    served = by_linear if linear_serves else by_network
    if linear_serves:
        fit = linear.fit(data, stay_in_touch)

    scored = time.perf_counter()
    progress.stage = "Measuring how the error falls with more records"
    learner = linear.fit if linear_serves else brief.learner
    curve = learning.measure(learner, data, served, stay_in_touch)

    scores = dict(review.scores(served, by_network, by_linear, by_constant))
    warnings = list(review.warnings(data, scores))
    cycle_seconds = brief.cycle_seconds or max(points[-1].seconds, 1e-3)
    notes = Notes(
        seen=list(map(Seen.of, data.spec.parameters, data.x.T)),
        margins=_margins(HeldOut(data, fit.out_of_fold, None)),
        provisional=brief.provisional,
        warnings=warnings,
    )
    summary = Report(
        scores=scores,
        cross_validated=served.model is None,
        linear_serves=linear_serves,
        held_back=review.held_back(served, brief.serving),
        warnings=warnings,
        unlearnt=list(review.unlearnt(data, fit.model.encoder)),
        points=points,
        cycle_seconds=cycle_seconds,
        curve=convergence.fit(
            [point.seconds / cycle_seconds for point in points],
            [point.training for point in points],
        ),
        learning=curve,
        fit_seconds=fitted - started,
        scoring_seconds=scored - fitted,
    )
    bundle = Bundle(fit.model, notes)
    scorer = replace(bundle, model=served.model) if served.model else None
    return Outcome(bundle, scorer, summary, fit.out_of_fold)


def _margins(out_of_fold: HeldOut) -> list[float | None]:
    data = out_of_fold.data
    # Where only rules have settled a target, their verdicts are all there is to go by.
    rows = np.where(data.scorable.any(axis=0), data.scorable, data.weight > 0)
    known = replace(out_of_fold, data=replace(data, scorable=rows))
    return [
        conformal.threshold(scoring.misses(target, *known.scorable(at)))
        if review.is_learnable(data, at)
        else None
        for at, target in enumerate(data.spec.targets)
    ]
