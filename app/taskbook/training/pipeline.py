"""One run from end to end: fit the network, score the candidates, choose, calibrate, report."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from taskbook.errors import Invalid
from taskbook.messages import Message
from taskbook.messages import training as messages
from taskbook.methods import convergence
from taskbook.model.bundle import Bundle
from taskbook.model.calibration import Calibration
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head
from taskbook.model.recipe import Recipe
from taskbook.model.report import EDITION, ErrorPoint, LearningCurve, Progress, Report, Timing
from taskbook.model.run_result import BundleRole, RunResult
from taskbook.model.seen import seen_in
from taskbook.training import diagnostics, learning_curve, review, timing
from taskbook.training.candidates import CHALLENGERS, Candidate, choose, network_for
from taskbook.training.learners.base import FittedModel, Learner, NetworkLearner
from taskbook.training.rival import Rival
from taskbook.training.strategies import Prepared, Strategy, strategy_for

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


class _Tracker:
    """Passes a run's progress on. Whoever hears of it stops the run by raising."""

    def __init__(self, on_progress: Callable[[Progress], None], estimate: Timing) -> None:
        self.on_progress = on_progress
        self.estimate = estimate
        self.progress = Progress(stage=messages.Fitting())
        self.started = time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def begin(self, stage: Message) -> None:
        self.progress.stage = stage

    def chart(self, point: ErrorPoint | None) -> None:
        """Add a point to the curve that users watch. One at time 0 starts the curve afresh."""
        # A diverged network's could not be stored.
        if point and np.isfinite(point.training + (point.validation or 0)):
            earlier = self.progress.points if point.seconds else []
            self.progress.points = [*earlier, point]
        self.tick(point)

    def tick(self, _: ErrorPoint | None) -> None:
        """Report the time that is left. This is the callback of the fits that are not charted."""
        self.progress.seconds_left = max(self.estimate.seconds - self.elapsed, 0)
        self.on_progress(self.progress)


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
    tracker = _Tracker(on_progress, timing.estimate(data, config.recipe))
    prepared = strategy_for(data).prepare(tracker.tick)
    contest = _hold_contest(strategy_for(prepared.data), config, tracker)
    strategy = contest.strategy

    tracker.begin(messages.Diagnosing())
    calibration = strategy.calibrate(contest.winner_fit, contest.winner.held)
    report = _report(prepared, config, contest, calibration, tracker)
    bundle = Bundle(
        model=contest.winner_fit.model,
        calibration=calibration,
        seen=list(map(seen_in, data.spec.columns, data.x.T)),
        split_rule=strategy.data.split_rule,
        provisional=config.provisional,
        warnings=report.warnings,
        tested_from=strategy.tested_from,
    )
    record_predictions = strategy.record_predictions(contest.winner_fit)
    return RunResult(_bundles_by_role(bundle, contest), report, record_predictions)


def _hold_contest(strategy: Strategy, config: TrainingConfig, tracker: _Tracker) -> _Contest:
    """Score every candidate, choose the winner, and fit it and the network on all the rows."""
    started = time.thread_time()
    network = network_for(config.recipe, strategy, config.start.model if config.start else None)
    network_fit = network.fit(strategy.data, tracker.chart)
    fitted = time.thread_time()

    _refuse_unless(bool(network_fit.points) and network_fit.model.network.is_finite)
    drifting = strategy.drifting(network_fit)
    if drifting:
        strategy = strategy.scoring_the_newest()

    tracker.begin(messages.Scoring())
    scoring_start = strategy.comparable_model(config.scoring_start)
    # The same network, but resumed from weights that never saw the test rows.
    twin = network_for(config.recipe, strategy, scoring_start)
    candidates = [
        Candidate(learner, strategy.score(learner, tracker.tick))
        for learner in (twin, *config.challengers, strategy.baseline)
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
    tracker: _Tracker,
) -> Report:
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
        learning=_learning_curve(contest, tracker),
        significance=diagnostics.significance(held),
        scored_by=strategy.scored_by,
        winner=contest.winner.learner.name,
        head_start=contest.network.head_start(data, contest.network_fit, tracker.tick),
        held_back=config.rival.holds_back(strategy, held, tracker.tick) if config.rival else None,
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
        estimate=tracker.estimate,
        fit_seconds=contest.fit_seconds,
        scoring_seconds=contest.scoring_seconds,
        seconds=tracker.elapsed,
        edition=EDITION,
    )


def _learning_curve(contest: _Contest, tracker: _Tracker) -> LearningCurve | None:
    if not (contest.network.measures_learning_curve and contest.strategy.can_subsample):
        return None
    learner, held = contest.winner
    return learning_curve.measure(learner, contest.strategy, held, tracker.tick)


def _bundles_by_role(serving: Bundle, contest: _Contest) -> dict[BundleRole, Bundle]:
    """Return the bundles to store.

    Cross-validation has no one scoring model, so a small book keeps none.
    """
    models = {BundleRole.SERVING: serving.model, BundleRole.SCORER: contest.winner.held.only_model}
    if contest.network.can_resume:
        models[BundleRole.START] = contest.network_fit.model
        models[BundleRole.SCORING_START] = contest.candidates[0].held.only_model
    return {role: replace(serving, model=model) for role, model in models.items() if model}
