"""A Gaussian process, which is smooth, and the best teacher where records are few.

    k(a, b) = height·exp(−‖(a − b)/ℓ‖) + slope·(a/ℓ)·(b/ℓ)

A column has one length ℓ for its value, and one for its ramps, along which only order counts.
Levels are regressed as 0 or 1, and those scores are then turned into log odds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from taskbook.methods import logistic
from taskbook.methods.arrays import Floats, Ints
from taskbook.model.encoder_parts import Ramps
from taskbook.model.encoding import Encoder
from taskbook.training.learners.distilled.teacher import Task, Teacher
from taskbook.training.optimiser import AdamW

FEWEST_ROWS = 8
# The logarithms of the first height, slope and noise, for a target of variance 1.
FIRST_SIZES = (0.0, -1.5, -1.5)
# It keeps the kernel's matrix invertible in single precision.
LEAST_NOISE = 1e-3
LEAST_SQUARED_DISTANCE = 1e-8
# A slice of this many rows of the kernel stays in the processor's cache.
ROWS_AT_ONCE = 256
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
        has_ramps = np.isin(sources[:plain], sources[plain:])
        scales = [np.where(has_ramps, BESIDE_RAMPS, 1)]
        for part in ramps:
            bins = part.feature_count - 1  # Its first feature is the rank, which is left out.
            scales += [np.zeros(1), np.full(bins, math.sqrt(RAMPS_SPAN / bins) / part.height)]
        self._scales = np.concatenate(scales, dtype=np.float32)

    def of(self, x: Floats) -> Tensor:
        return torch.from_numpy((self._encoder.apply(x) - self._centre) * self._scales)


class _Kernel:
    """Features with the same source share a length. The tensors are logarithms."""

    def __init__(self, sources: Ints) -> None:
        columns, owners = np.unique(sources, return_inverse=True)
        self._owners = torch.from_numpy(owners)
        first = -math.log(max(len(columns), 1)) / 2
        self.inverse_lengths = torch.full((len(columns),), first, requires_grad=True)
        self.sizes = torch.tensor(FIRST_SIZES, requires_grad=True)

    def between(self, first: Tensor, second: Tensor) -> Tensor:
        scaling = self.inverse_lengths.exp()[self._owners]
        first, second = first * scaling, second * scaling
        products = first @ second.T
        squares = first.square().sum(dim=1, keepdim=True) + second.square().sum(dim=1)
        distances = squares.sub(products, alpha=2).clamp_min(LEAST_SQUARED_DISTANCE).sqrt()
        return (self.sizes[0] - distances).exp() + self.sizes[1].exp() * products

    def among(self, features: Tensor, weight: Tensor) -> Tensor:
        """Return the covariance of noisy verdicts. One with less weight is noisier."""
        noise = self.sizes[2].exp() / weight + LEAST_NOISE
        return self.between(features, features) + noise.diag()


@dataclass(frozen=True)
class GaussianProcess:
    most_rows: int = 2500  # Its solve is cubic, so it samples a larger book.
    rows_a_step: int = 300
    steps: int = 30
    rate: float = 0.2
    length_penalty: float = 3.0  # On the lengths' differences from each other.
    seed: int = 0

    def variant(self, seed: int) -> Self:
        """Return a process that samples other rows, to fit beside this one."""
        return replace(self, seed=seed)

    def can_teach(self, task: Task) -> bool:
        return len(task.settled) >= FEWEST_ROWS

    def fit(self, task: Task, tick: Callable[[], None]) -> Teacher:
        random = np.random.default_rng(self.seed)
        sample = task[random.permutation(task.settled)[: self.most_rows]]
        encoded = _Features(sample)
        mean, deviation = sample.wanted.mean(axis=0), math.sqrt(sample.wanted.var(axis=0).mean())
        y = torch.from_numpy((sample.wanted - mean) / (deviation or 1))
        features, weight = encoded.of(sample.x), torch.from_numpy(sample.weight)
        kernel = _Kernel(encoded.sources)
        self._tune(kernel, features, y, weight, random, tick)
        with torch.no_grad():
            dual, dual_by_fold = _solve(kernel.among(features, weight), y, sample.folds)

        @torch.no_grad()
        def scores(x: Floats, dual: Tensor) -> Floats:
            slices = torch.split(encoded.of(x), ROWS_AT_ONCE)
            standard = torch.cat([kernel.between(rows, features) @ dual for rows in slices])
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
        self,
        kernel: _Kernel,
        features: Tensor,
        y: Tensor,
        weight: Tensor,
        random: np.random.Generator,
        tick: Callable[[], None],
    ) -> None:
        """Raise the marginal likelihood of a fresh sample of the rows at each step."""
        optimiser = AdamW([kernel.inverse_lengths, kernel.sizes], self.rate)
        for step in range(self.steps):
            rows = torch.from_numpy(random.permutation(len(y))[: self.rows_a_step])
            covariance = kernel.among(features[rows], weight[rows])
            inverse = _inverse(covariance.detach())
            dual = inverse @ y[rows]
            # This has the gradient of −2·log likelihood, and spares differentiating the inverse.
            loss = ((inverse - dual @ dual.T / y.shape[1]) * covariance).sum()
            unevenness = (kernel.inverse_lengths - kernel.inverse_lengths.mean()).square().sum()
            torch.autograd.backward(loss + self.length_penalty * len(rows) / len(y) * unevenness)
            optimiser.step(min(1, 2 * (1 - step / self.steps)))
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
