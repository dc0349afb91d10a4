"""The classic recipes: the sources' sparse and dense sigmoid networks, which K is counted from.

Inputs and targets are scaled by their declared ranges, and levels are coded ±1.
"""

import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from taskbook.methods import optimisers
from taskbook.methods.arrays import Flags, Floats
from taskbook.model.dataset import TEST_ONE_IN, Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.network import Model
from taskbook.model.recipe import OptimiserName
from taskbook.model.report import ErrorPoint, HeadStart, Timing
from taskbook.training.encoded_targets import EncodedTargets
from taskbook.training.learners.base import Callback, FittedModel, NetworkLearner, ignore_progress
from taskbook.training.learners.classic.least_squares import LeastSquares
from taskbook.training.learners.classic.wiring import Wiring

GRADIENT_EVALUATIONS = 1500
SCAN_SWEEPS = 6
CHECKS = 100
EVALUATIONS_A_CHECK = 3
TIMED_TRIALS = 7
# A line search's evaluations need no gradient, and cost about a third of one that does.
COST_OF_EVALUATION = {"quasi-newton": 1.0, "partan": 0.6, "steepest": 0.6}
# The share of the rows that a hash may pick for validation.
LEAST_VALIDATION = 0.1
MOST_VALIDATION = 0.4
# Two starts are compared at the error that both reached, with this much to spare.
REACHED_ERROR_FACTOR = 1.02


class EncodedDataset(NamedTuple):
    """A dataset as a classic network sees it."""

    encoder: Encoder
    wiring: Wiring
    features: Floats
    targets: EncodedTargets

    def objective_on(self, rows: Flags) -> LeastSquares:
        return LeastSquares(self.wiring, self.features, self.targets, rows)


@dataclass(frozen=True)
class Classic(NetworkLearner):
    """One network, trained on all its rows at once. It keeps the weights that validate best."""

    sparse: bool
    optimiser: OptimiserName
    start: Model | None = None  # An earlier fit of the same network, to resume from.
    fuzzy_start: bool = False

    can_resume = True

    def encode(self, data: Dataset) -> EncodedDataset:
        spec = data.spec
        encoder = Encoder.declared(spec.columns, data.x)
        targets = EncodedTargets.declared(data)
        wiring = Wiring(encoder.owners(spec), spec.n, targets.output_count, self.sparse)
        return EncodedDataset(encoder, wiring, encoder.apply(data.x), targets)

    def fit(self, data: Dataset, callback: Callback = ignore_progress) -> FittedModel:
        encoded = self.encode(data)
        encoder, wiring, features, targets = encoded
        validates = _validation_mask(data)
        training = encoded.objective_on(~validates)
        start = self._first_vector(encoded, ~validates)
        keeper = _BestKeeper(training, encoded.objective_on(validates), start, callback)
        budget = self._budget(wiring)

        def check_now_and_then(search: optimisers.Search) -> None:
            if search.evaluations_left % (budget // CHECKS) == 1:
                keeper.check(search.best)

        search = optimisers.Search(
            training.loss, training.loss_and_gradient, start, budget, check_now_and_then
        )
        keeper.check(optimisers.minimise(self.optimiser, search))

        network = wiring.to_network(keeper.best)
        outputs = network.outputs(features[validates])
        wanted = targets.wanted[validates]
        scales = [
            objective.sharpened(
                scale, outputs[0][:, objective.columns], wanted[:, objective.columns]
            )
            for objective, scale in targets.by_target
        ]
        model = Model(data.spec, encoder, network, scales)
        out_of_fold = np.full(targets.wanted.shape, np.nan)
        out_of_fold[validates] = model.read(outputs)
        return FittedModel(model, out_of_fold, keeper.points)

    def estimate(self, sample: Dataset, fit_sizes: Sequence[int]) -> Timing:
        encoded = self.encode(sample)
        training = encoded.objective_on(np.arange(len(sample)) % TEST_ONE_IN > 0)
        vector = encoded.wiring.random_start()
        rows = sum(fit_sizes)
        evaluations = self._budget(encoded.wiring)
        k3 = _median_seconds(lambda: training.loss(vector)) / len(sample)
        checking = EVALUATIONS_A_CHECK * CHECKS * k3 * rows
        if self.optimiser == "scan":
            return Timing(seconds=k3 * rows * evaluations + checking, k3=k3)
        n = sample.spec.n
        k2 = _median_seconds(lambda: training.loss_and_gradient(vector)) / (n * len(sample))
        passes = evaluations * COST_OF_EVALUATION[self.optimiser]
        return Timing(seconds=k2 * n * rows * passes + checking, k2=k2)

    def head_start(
        self, data: Dataset, points: Sequence[ErrorPoint], callback: Callback
    ) -> HeadStart | None:
        """Fit again from random weights, and count epochs: evaluations on all the records."""
        if not self.fuzzy_start:
            return None
        from_random = replace(self, fuzzy_start=False).fit(data, callback)
        error = REACHED_ERROR_FACTOR * max(points[-1].training, from_random.points[-1].training)
        epochs_a_check = self._budget(self.encode(data).wiring) // CHECKS

        def epochs(curve: Sequence[ErrorPoint]) -> int:
            reached = [point.training <= error for point in curve]
            return epochs_a_check * reached.index(True)

        return HeadStart(error=error, fuzzy=epochs(points), random=epochs(from_random.points))

    def _first_vector(self, encoded: EncodedDataset, trains: Flags) -> Floats:
        _, wiring, features, targets = encoded
        has_verdict = trains & (targets.weight[:, 0] > 0)
        if self.fuzzy_start and has_verdict.any():
            return wiring.fuzzy_start(features[has_verdict], targets.wanted[has_verdict, 0])
        return wiring.to_vector(self.start.network) if self.start else wiring.random_start()

    def _budget(self, wiring: Wiring) -> int:
        """Return how many evaluations of the loss a fit may take."""
        if self.optimiser == "scan":
            return SCAN_SWEEPS * optimisers.SCAN_POINTS * wiring.size
        return GRADIENT_EVALUATIONS


class _BestKeeper:
    """Measures E(t), and keeps the vector with the least validation loss."""

    def __init__(
        self, training: LeastSquares, validation: LeastSquares, start: Floats, callback: Callback
    ) -> None:
        self.training = training
        self.validation = validation
        self.callback = callback
        self.best = start
        self.best_loss = validation.loss(start)
        self.points = [self._point(0.0, start)]
        self.started = time.perf_counter()

    def check(self, vector: Floats) -> None:
        self.points.append(self._point(time.perf_counter() - self.started, vector))
        self.callback(self.points[-1])
        loss = self.validation.loss(vector)
        if loss < self.best_loss:
            self.best = vector
            self.best_loss = loss

    def _point(self, seconds: float, vector: Floats) -> ErrorPoint:
        return ErrorPoint(
            seconds, self.training.relative_error(vector), self.validation.relative_error(vector)
        )


def _validation_mask(data: Dataset) -> Flags:
    """Pick a fifth, by hash if possible, lest a resumed run be validated on what it learnt."""
    by_hash = np.asarray(data.group % TEST_ONE_IN == 1)
    if LEAST_VALIDATION <= by_hash.mean() <= MOST_VALIDATION:
        return by_hash
    return np.asarray(data.folds(TEST_ONE_IN) == 0)


def _median_seconds(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, repeat=TIMED_TRIALS, number=1))
