"""One run from end to end: fit the network, score the candidates, choose, calibrate, report.

It does only what a model must wait for before it serves. `follow_up.py` does the rest.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from taskbook.errors import Invalid
from taskbook.messages import training as messages
from taskbook.methods import convergence
from taskbook.model.bundle import Bundle
from taskbook.model.calibration import Calibration
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head
from taskbook.model.recipe import Recipe
from taskbook.model.report import EDITION, FollowUp, Progress, Report, Timing
from taskbook.model.run_result import BundleRole, RunResult
from taskbook.model.seen import seen_by_column
from taskbook.training import diagnostics, gaps, held_answers, learning_curve, review, timing
from taskbook.training.candidates import CHALLENGERS, Candidate, choose, network_for
from taskbook.training.learners.base import FittedModel, Learner, NetworkLearner
from taskbook.training.rival import Rival
from taskbook.training.strategies import Prepared, Strategy, strategy_for
from taskbook.training.tracking import Tracker

LEAST_CYCLE_SECONDS = 1e-3


@dataclass(frozen=True)
class TrainingConfig:
    """What a run must know beside its dataset."""

    recipe: Recipe = field(default_factory=Recipe)
    challengers: Sequence[Learner] = CHALLENGERS
    provisional: bool = False
    cycle_seconds: float | None = None  # None for a book's first run, which sets it.
    rival: Rival | None = None  # What the new model must not be clearly worse than.
    # The networks to resume from. Only the second has never seen the test rows.
    start: Bundle | None = None
    scoring_start: Bundle | None = None


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Compute on one thread. That is as fast for layers this small, and repeats exactly."""
    torch.set_num_threads(1)
    with threadpool_limits(1):
        yield


@dataclass(frozen=True)
class _Contest:
    """The scored candidates, with the fits on all the rows of the first and of the winner."""

    strategy: Strategy
    drifting: list[Head]  # The targets whose errors follow the date.
    network: NetworkLearner
    network_fit: FittedModel
    candidates: list[Candidate]  # The network is first.
    winner: Candidate
    winner_fit: FittedModel
    fit_seconds: float
    scoring_seconds: float


@on_one_thread()
def train(
    data: Dataset,
    config: TrainingConfig,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> RunResult:
    """Train on a dataset, and return the bundles to store with the run's report."""
    tracker = Tracker(on_progress)
    unprepared = strategy_for(data)
    estimate = timing.Estimate.of(unprepared, config.recipe, config.rival)
    tracker.expect(estimate.plan(unprepared))
    tracker.begin(messages.Preparing())
    prepared = unprepared.prepare(tracker.tick)
    contest = _hold_contest(strategy_for(prepared.data), config, estimate, tracker)
    strategy = contest.strategy

    calibration = strategy.calibrate(contest.winner_fit, contest.winner.held)
    report = _report(prepared, config, contest, calibration, estimate.total(unprepared))
    if FollowUp.LEARNING_CURVE in report.to_follow:
        report.curve_end = learning_curve.end_point(
            strategy, contest.winner_fit, contest.winner.held
        )
    if config.rival:
        tracker.begin(messages.Comparing())
        report.held_back = config.rival.holds_back(strategy, contest.winner.held, tracker.tick)
    report.seconds = tracker.elapsed
    bundle = Bundle(
        model=contest.winner_fit.model,
        calibration=calibration,
        seen=seen_by_column(data.spec, data.x),
        split_rule=strategy.data.split_rule,
        provisional=config.provisional,
        warnings=report.warnings,
        tested_from=strategy.tested_from,
        averaged=np.flatnonzero(gaps.averaged_by(contest.winner_fit.model, strategy.data)).tolist(),
    )
    record_predictions = strategy.record_predictions(contest.winner_fit)
    held = None
    if bundle.answers_cases:
        held = held_answers.collect(bundle, strategy, contest.winner_fit, contest.winner.held)
    return RunResult(_bundles_by_role(bundle, contest), report, record_predictions, held)


def _hold_contest(
    strategy: Strategy, config: TrainingConfig, estimate: timing.Estimate, tracker: Tracker
) -> _Contest:
    """Score every candidate, choose the winner, and fit it and the network on all the rows."""
    tracker.begin(messages.Fitting())
    started = time.thread_time()
    network = network_for(config.recipe, strategy, config.start.model if config.start else None)
    network_fit = network.fit(strategy.data, tracker.chart)
    fitted = time.thread_time()

    _refuse_unless(bool(network_fit.points) and network_fit.model.network.is_finite)
    drifting = strategy.drifting(network_fit)
    if drifting:
        strategy = strategy.scoring_the_newest()

    tracker.expect(estimate.plan_after_fit(strategy))
    scoring_start = strategy.comparable_model(config.scoring_start)
    # The same network, but resumed from weights that never saw the test rows.
    twin = network_for(config.recipe, strategy, scoring_start) if network.can_resume else network
    models = []
    for stage, split in zip(timing.scoring_stages(strategy), strategy.splits, strict=True):
        tracker.begin(stage)
        models.append(strategy.fit(twin, strategy.data[split.train], tracker.tick).model)

    tracker.begin(messages.Calibrating())
    candidates = [Candidate(twin, strategy.held_out(models))] + [
        Candidate(learner, strategy.score(learner, tracker.tick))
        for learner in (*config.challengers, strategy.baseline)
    ]
    _refuse_unless(bool(np.isfinite(candidates[0].held.predicted).all()))
    winner = choose(candidates)
    if winner.learner is twin:
        winner_fit = strategy.centred(network_fit, strategy.data)
    else:
        winner_fit = strategy.fit(winner.learner, strategy.data, tracker.tick)
    return _Contest(
        strategy,
        drifting,
        network,
        network_fit,
        candidates,
        winner,
        winner_fit,
        fit_seconds=fitted - started,
        scoring_seconds=time.thread_time() - fitted,
    )


def _refuse_unless(is_finite: bool) -> None:
    if not is_finite:
        raise Invalid("The network diverged, so it will not serve.")


def _report(
    prepared: Prepared,
    config: TrainingConfig,
    contest: _Contest,
    calibration: Calibration,
    estimate: Timing,
) -> Report:
    """Return the report as it is before the comparison with a rival, and with no length yet."""
    strategy = contest.strategy
    data = strategy.data
    held = contest.winner.held
    shown = strategy.in_own_units(held)
    scores = review.scores(
        shown,
        {learner.name: strategy.in_own_units(scored) for learner, scored in contest.candidates},
    )
    points = contest.network_fit.points
    cycle_seconds = config.cycle_seconds or max(points[-1].seconds, LEAST_CYCLE_SECONDS)
    cycles = [point.seconds / cycle_seconds for point in points]
    return Report(
        scores=scores,
        diagnostics={
            head.target.key: review.diagnose(head, held, shown, calibration[head.position])
            for head in data.heads
            if head.target.key in scores
        },
        to_follow=list(_to_follow(contest, config.recipe)),
        significance=diagnostics.significance(held),
        scored_by=strategy.scored_by,
        winner=contest.winner.learner.name,
        held_back=None,
        warnings=strategy.warnings(scores),
        unlearnt=[
            *prepared.notes,
            *(messages.ErrorsFollowDate(target=head.target.name) for head in contest.drifting),
            *diagnostics.unlearnt(data),
        ],
        outliers=prepared.outliers,
        points=points,
        cycle_seconds=cycle_seconds,
        curve=convergence.fit(cycles, [point.training for point in points]),
        estimate=estimate,
        lacked_time=contest.network.lacked_time,
        fit_seconds=contest.fit_seconds,
        scoring_seconds=contest.scoring_seconds,
        seconds=0,
        edition=EDITION,
    )


def _to_follow(contest: _Contest, recipe: Recipe) -> Iterator[FollowUp]:
    strategy = contest.strategy
    is_measured = contest.network.measures_learning_curve and strategy.can_subsample
    if is_measured and learning_curve.can_measure(strategy):
        yield FollowUp.LEARNING_CURVE
    if recipe.fuzzy_start:
        yield FollowUp.HEAD_START


def _bundles_by_role(serving: Bundle, contest: _Contest) -> dict[BundleRole, Bundle]:
    """Return the bundles to store.

    Cross-validation has no one scoring model, so a small book keeps none.
    """
    models = {BundleRole.SERVING: serving.model, BundleRole.SCORER: contest.winner.held.only_model}
    if contest.network.can_resume:
        models[BundleRole.START] = contest.network_fit.model
        models[BundleRole.SCORING_START] = contest.candidates[0].held.only_model
    return {role: replace(serving, model=model) for role, model in models.items() if model}
