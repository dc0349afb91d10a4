"""Adaptation: one linear neuron that learns from a zero start, with no bias."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from taskbook.methods.arrays import Floats

USUAL_RATE = 0.2


def safe_rate(x: Floats, batch: bool) -> float:
    """Return 0.2, or less if the data needs it.

    It diverges from 2 / λ_max(XᵀX) in batch, and from 2 / max‖x‖² in sequence.
    """
    size = np.linalg.norm(x, 2) ** 2 / 1.5 if batch else (x**2).sum(axis=1).max()
    return min(USUAL_RATE, 1 / float(size)) if size else USUAL_RATE


def learn(
    x: ArrayLike, y: ArrayLike, rate: float | None = None, passes: int = 30, batch: bool = False
) -> Iterator[Floats]:
    """Yield the weights after each pass: w += rate·error·x, for each record or summed over all."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    rate, weights = rate or safe_rate(x, batch), np.zeros(x.shape[1])
    for _ in range(passes):
        if batch:
            weights = weights + rate * (y - x @ weights) @ x
        else:
            for row, wanted in zip(x, y, strict=True):
                weights = weights + rate * (wanted - row @ weights) * row
        yield weights


def adapt(
    x: ArrayLike, y: ArrayLike, rate: float | None = None, passes: int = 30, batch: bool = False
) -> Floats:
    """Return the weights after the last pass. With no `rate`, it is taken from the data.

    >>> adapt([[1, 0], [0, 1]], [2, 4], passes=100).round(3).tolist()
    [2.0, 4.0]
    """
    return [np.zeros(np.shape(x)[1]), *learn(x, y, rate, passes, batch)][-1]
