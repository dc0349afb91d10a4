"""Shapley values: each input's share of the difference between two cases' answers."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import comb

from taskbook.methods.arrays import Flags, Floats

EXACT_UP_TO = 8
SAMPLED_CASES = 256


def values(answer: Callable[[Flags], Floats], n: int) -> Floats:
    """Return shares (n, outputs) that add up to answer(all inputs) − answer(none).

    `answer` takes masks (cases, n), True where the case's own value replaces the typical one.
    Exact up to 8 inputs; beyond, averaged over fixed random orders and their reverses.

    >>> values(lambda masks: masks @ np.array([[2.0], [5.0]]), 2).ravel().tolist()
    [2.0, 5.0]
    """
    masks, shares = plan(n)
    return shares @ answer(masks)


@cache
def plan(n: int) -> tuple[Flags, Floats]:
    """Return the masks to evaluate (cases, n) and each one's weight for each input (n, cases)."""
    if n <= EXACT_UP_TO:
        return exact_plan(n)
    random = np.random.default_rng(0)
    ranks = np.array([random.permutation(n) for _ in range(max(2, SAMPLED_CASES // (2 * n)))])
    ranks = np.vstack([ranks, n - 1 - ranks])[:, None, :]
    steps = np.arange(n + 1)[None, :, None]
    gains = (steps == ranks + 1).astype(float) - (steps == ranks)
    return (ranks < steps).reshape(-1, n), gains.reshape(-1, n).T / len(ranks)


def exact_plan(n: int) -> tuple[Flags, Floats]:
    masks = (np.arange(2**n)[:, None] >> np.arange(n)) & 1 == 1
    others = masks.sum(axis=1, keepdims=True) - masks
    return masks, (np.where(masks, 1, -1) / (n * comb(n - 1, others))).T
