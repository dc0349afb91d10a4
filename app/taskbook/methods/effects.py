"""Accumulated local effects, and the shape of such a curve.

A case is only ever moved between the two points that it lies between. So inputs that go together
are never pulled apart into a case that could not occur.
"""

from collections.abc import Callable
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from taskbook.methods.arrays import Floats, Ints


class LocalEffects(NamedTuple):
    curves: Floats  # (points, outputs): each output, counted from the first point.
    scatter: Floats  # (steps, outputs): how far the cases differ in what one step does to them.
    # (outputs,): the share of the cases' changes that changes the other way cancel, from 0 to 1.
    cancelled: Floats


def accumulate(
    positions: Floats, point_count: int, predict_at: Callable[[Ints, Ints], Floats], most_rows: int
) -> LocalEffects:
    """Return the sum of the average changes from each point to the next.

    `positions` place the rows among the points: 1.5 is between the second and third, and NaN is
    nowhere. Every step must have a row, and uses at most `most_rows`. `predict_at(rows, points)`
    gives (rows, outputs) with each of those rows moved to its point.
    """
    random = np.random.default_rng(0)
    by_step = [
        random.permutation(np.flatnonzero((step <= positions) & (positions <= step + 1)))[
            :most_rows
        ]
        for step in range(point_count - 1)
    ]
    sizes = list(map(len, by_step))
    rows = np.concatenate(by_step)
    starts = np.repeat(np.arange(point_count - 1), sizes)
    changes = np.split(
        predict_at(rows, starts + 1) - predict_at(rows, starts), np.cumsum(sizes)[:-1]
    )
    steps = np.array([of_step.mean(axis=0) for of_step in changes])
    curves = np.vstack([np.zeros_like(steps[:1]), steps.cumsum(axis=0)])
    scatter = np.array([of_step.std(axis=0) for of_step in changes])
    moved = np.sum([np.abs(of_step).mean(axis=0) for of_step in changes], axis=0)
    return LocalEffects(curves, scatter, 1 - np.abs(steps).sum(axis=0) / np.where(moved, moved, 1))


class Shape(StrEnum):
    RISES = auto()
    FALLS = auto()
    PEAKS = auto()
    DIPS = auto()
    WAVES = auto()  # It turns more than once.
    DIFFERS = auto()  # Between levels that have no order.
    DEPENDS = auto()  # It goes one way in some cases, and the other way in others.


def shape_of(curve: Floats, tolerance: float) -> Shape:
    """Return how a curve runs. A turn counts only if it comes back by more than `tolerance`.

    >>> shape_of(np.array([0, 5, 9, 8.5]), 1).value, shape_of(np.array([0, 5, 9, 6]), 1).value
    ('rises', 'peaks')
    """
    legs: list[Shape] = []
    lowest = highest = curve[0]  # Since the last turn.
    for height in curve:
        lowest = min(lowest, height)
        highest = max(highest, height)
        if height - lowest > tolerance and legs[-1:] != [Shape.RISES]:
            legs.append(Shape.RISES)
            highest = height
        elif highest - height > tolerance and legs[-1:] != [Shape.FALLS]:
            legs.append(Shape.FALLS)
            lowest = height
    if len(legs) > 2:
        return Shape.WAVES
    if len(legs) == 2:
        return Shape.PEAKS if legs[0] is Shape.RISES else Shape.DIPS
    return Shape.RISES if curve.argmax() > curve.argmin() else Shape.FALLS
