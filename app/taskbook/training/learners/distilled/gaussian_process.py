"""A Gaussian process, which is smooth, and the best teacher where records are few.

A column has one length ℓ for its value, and one for its ramps, along which only order counts.
Levels are regressed as 0 or 1, and those scores are then turned into log odds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from taskbook.methods import logistic
from taskbook.methods.arrays import Floats, Ints
from taskbook.model.encoder_parts import Ramps
from taskbook.model.encoding import Encoder
from taskbook.model.network import ROWS_ENCODED_AT_ONCE, in_slices
from taskbook.training.learners.distilled.kernels import RoughKernel
from taskbook.training.learners.distilled.teacher import Task, Teacher

FEWEST_ROWS = 8
MOST_ROWS = 2500  # Its solve is cubic, so it samples a larger book.
ROWS_A_STEP = 300
BINS = 12
# The squared distance from one end of a column's ramps to the other, before its length is learnt.
RAMPS_SPAN = 3.5
# A value counts for this much where its ramps count too.
BESIDE_RAMPS = 0.5


class _Features:
    """The encoded columns, centred. `sources` has the same number for those that share a length."""

    def __init__(self, task: Task) -> None:
        self._encoder = Encoder.fit(task.columns, task.x, BINS)
        self._centre = self._encoder.apply(task.x).mean(axis=0)
        ramps = [part for part in self._encoder.parts if isinstance(part, Ramps)]
        sources, plain = self._encoder.sources, self._encoder.plain_feature_count
        self.sources = np.append(sources[:plain], sources[plain:] + len(task.columns))
        self.plain_count = plain
        has_ramps = np.isin(sources[:plain], sources[plain:])
        scales = [np.where(has_ramps, BESIDE_RAMPS, 1)]
        for part in ramps:
            bins = part.feature_count - 1  # Its first feature is the rank, which is left out.
            scales += [np.zeros(1), np.full(bins, math.sqrt(RAMPS_SPAN / bins) / part.height)]
        self._scales = np.concatenate(scales, dtype=np.float32)

    def of(self, x: Floats) -> Tensor:
        return torch.from_numpy((self._encoder.apply(x) - self._centre) * self._scales)


@dataclass(frozen=True)
class GaussianProcess:
    kernel: type[RoughKernel] = RoughKernel

    def can_teach(self, task: Task) -> bool:
        return len(task.settled) >= FEWEST_ROWS

    def fit(self, task: Task, tick: Callable[[], None]) -> Teacher:
        random = np.random.default_rng(0)
        sample = task[random.permutation(task.settled)[:MOST_ROWS]]
        encoded = _Features(sample)
        mean, deviation = sample.wanted.mean(axis=0), math.sqrt(sample.wanted.var(axis=0).mean())
        y = torch.from_numpy((sample.wanted - mean) / (deviation or 1))
        features, weight = encoded.of(sample.x), torch.from_numpy(sample.weight)
        kernel = self.kernel(encoded.sources, encoded.plain_count)
        _tune(kernel, features, y, weight, random, tick)
        with torch.no_grad():
            dual, dual_by_fold = _solve(kernel.among(features, weight), y, sample.folds)

        def scores(x: Floats, dual: Tensor) -> Floats:
            slices = in_slices(x, ROWS_ENCODED_AT_ONCE)
            standard = torch.cat(
                [kernel.predict(encoded.of(rows), features, dual) for rows in slices]
            )
            return np.asarray(mean + deviation * standard.numpy())

        unseen = np.empty(task.wanted.shape)
        for fold in np.unique(task.folds).tolist():
            rows = task.folds == fold
            unseen[rows] = scores(task.x[rows], dual_by_fold.get(fold, dual))
        if task.is_number:
            return Teacher(unseen, lambda: scores(task.asked, dual))
        slope, intercepts = logistic.calibrate(unseen, task.wanted * task.weight[:, None])
        return Teacher(
            slope * unseen + intercepts, lambda: slope * scores(task.asked, dual) + intercepts
        )


def _tune(
    kernel: RoughKernel,
    features: Tensor,
    y: Tensor,
    weight: Tensor,
    random: np.random.Generator,
    tick: Callable[[], None],
) -> None:
    """Raise the marginal likelihood of a fresh sample of the rows at each step."""
    optimisers = kernel.optimisers()
    for step in range(kernel.steps):
        rows = torch.from_numpy(random.permutation(len(y))[:ROWS_A_STEP])
        covariance = kernel.among(features[rows], weight[rows])
        inverse = _inverse(covariance.detach())
        dual = inverse @ y[rows]
        # This has the gradient of −2·log likelihood, and spares differentiating the inverse.
        loss = ((inverse - dual @ dual.T / y.shape[1]) * covariance).sum()
        torch.autograd.backward(loss + len(rows) / len(y) * kernel.penalty())
        for optimiser in optimisers:
            optimiser.step(min(1, 2 * (1 - step / kernel.steps)))
        tick()


def _inverse(covariance: Tensor) -> Tensor:
    return torch.cholesky_inverse(torch.linalg.cholesky(covariance))


def _solve(covariance: Tensor, y: Tensor, folds: Ints) -> tuple[Tensor, dict[int, Tensor]]:
    """Return the rows' dual weights, and by fold what they would be without its rows."""
    inverse = _inverse(covariance)
    dual = inverse @ y
    by_fold = {}
    for fold in np.unique(folds).tolist():
        rows = torch.from_numpy(folds == fold)
        residuals = torch.linalg.solve(inverse[rows][:, rows], dual[rows])
        by_fold[fold] = dual - inverse[rows].T @ residuals
    return dual, by_fold
