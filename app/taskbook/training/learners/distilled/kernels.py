"""The kernels of the Gaussian processes, with r = ‖(a − b)/ℓ‖:

    rough:   height·exp(−r) + slope·(a/ℓ)·(b/ℓ)
    smooth:  height·(1 + r)·exp(−r) + slope·(a/ℓ)·(b/ℓ)

The smooth one also measures r along a few learnt directions, and so finds that a target depends
on a sum or a difference of inputs.
"""

import math

import numpy as np
import torch
from torch import Tensor

from taskbook.methods.arrays import Ints
from taskbook.training.optimiser import AdamW

# The logarithms of the first height, slope and noise, for a target of variance 1.
FIRST_SIZES = (0.0, -1.5, -1.5)
# It keeps the kernel's matrix invertible in single precision.
LEAST_NOISE = 1e-3
LEAST_SQUARED_DISTANCE = 1e-8
# A slice of this many rows of the kernel stays in the processor's cache.
ROWS_AT_ONCE = 128
RATE = 0.2
LENGTH_PENALTY = 3.0  # On the lengths' differences from each other.

# With more directions or less penalty, they learn the records that are meant to judge them.
DIRECTIONS = 2
DIRECTION_PENALTY = 8.0
DIRECTION_RATE = 0.03
FIRST_DIRECTION_SPREAD = 0.03


class RoughKernel:
    """Features with the same source share a length ℓ. Lengths and sizes are kept as logarithms."""

    steps = 30  # To tune it.

    def __init__(self, sources: Ints, plain_count: int) -> None:
        columns, owners = np.unique(sources, return_inverse=True)
        self._owners = torch.from_numpy(owners)
        self._plain_count = plain_count
        first = -math.log(max(len(columns), 1)) / 2
        self._inverse_lengths = torch.full((len(columns),), first, requires_grad=True)
        self._sizes = torch.tensor(FIRST_SIZES, requires_grad=True)

    def optimisers(self) -> list[AdamW]:
        return [AdamW([self._inverse_lengths, self._sizes], RATE)]

    def penalty(self) -> Tensor:
        """Return −2·log prior of what is tuned."""
        unevenness = self._inverse_lengths - self._inverse_lengths.mean()
        return LENGTH_PENALTY * unevenness.square().sum()

    def among(self, features: Tensor, weight: Tensor) -> Tensor:
        """Return the covariance of noisy verdicts. One with less weight is noisier."""
        points = self._points(features)
        height, slope, noise = self._sizes.exp()
        products = points @ points.T
        squares = products.diagonal()
        distances = (squares[:, None] + squares).sub_(products, alpha=2)
        covariance: Tensor = (height * self._decay(distances)).addcmul_(slope, products)
        covariance.diagonal().add_(noise / weight + LEAST_NOISE)
        return covariance

    @torch.no_grad()
    def predict(self, asked: Tensor, known: Tensor, dual: Tensor) -> Tensor:
        """Return the kernel between the asked features and the known ones, times `dual`."""
        asked, known = self._points(asked), self._points(known)
        height, slope, _ = self._sizes.exp()
        known_squares = known.square().sum(dim=1)
        near = []
        for rows in torch.split(asked, ROWS_AT_ONCE):
            distances = torch.addmm(known_squares, rows, known.T, alpha=-2)
            distances += rows.square().sum(dim=1, keepdim=True)
            near.append(self._decay(distances) @ dual)
        straight = asked @ (known.T @ dual)
        return torch.addcmul(height * torch.cat(near), slope, straight)

    def _points(self, features: Tensor) -> Tensor:
        return features * self._inverse_lengths.exp()[self._owners]

    def _decay(self, squared_distances: Tensor) -> Tensor:
        return _roots(squared_distances).neg().exp_()


class SmoothKernel(RoughKernel):
    steps = 60

    def __init__(self, sources: Ints, plain_count: int) -> None:
        super().__init__(sources, plain_count)
        first = np.random.default_rng(0).normal(size=(plain_count, DIRECTIONS))
        self._directions = torch.from_numpy(FIRST_DIRECTION_SPREAD * first).float()
        self._directions.requires_grad_()

    def optimisers(self) -> list[AdamW]:
        return [*super().optimisers(), AdamW([self._directions], DIRECTION_RATE)]

    def penalty(self) -> Tensor:
        squares = self._directions.square().sum()
        return super().penalty() + DIRECTION_PENALTY * self._plain_count * squares

    def _points(self, features: Tensor) -> Tensor:
        along = features[:, : self._plain_count] @ self._directions
        return torch.cat([super()._points(features), along], dim=1)

    def _decay(self, squared_distances: Tensor) -> Tensor:
        distances = _roots(squared_distances)
        return (1 + distances) * distances.neg().exp_()


def _roots(squares: Tensor) -> Tensor:
    """Overwrite squared distances with their roots, which have no gradient at 0."""
    return squares.clamp_min_(LEAST_SQUARED_DISTANCE).sqrt_()
