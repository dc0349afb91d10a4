"""HEOM: one distance between records that mix numbers, levels and gaps."""

import math

import numpy as np
from numpy.typing import ArrayLike

from taskbook.methods.arrays import Flags, Floats

WIDEST_NUMBER = 2.0
WIDEST_NOMINAL = 2 * math.sqrt(2)


def scale(x: ArrayLike, low: ArrayLike, high: ArrayLike) -> Floats:
    """Map the declared range to −1..1, so that scaling does not move between samples.

        x' = 2·(x − x_min) / (x_max − x_min) − 1

    >>> scale([0, 7, 14], 0, 14).tolist()
    [-1.0, 0.0, 1.0]
    """
    return np.asarray(2 * np.subtract(x, low) / np.subtract(high, low) - 1)


def heom(a: Floats, b: Floats, nominal: Flags) -> Floats:
    """Return distances (rows of a, rows of b). Numbers are scaled; a nominal is any code.

    A number contributes its difference, a nominal the distance between its ±1 codes, and a gap
    the widest distance of its type.

    >>> heom(np.array([[0.0, 1]]), np.array([[1, 2], [np.nan, 1]]), np.array([False, True]))
    array([[3., 2.]])
    """
    squares = np.zeros((len(a), len(b)))
    for column, is_nominal in enumerate(nominal):
        difference = a[:, column, None] - b[:, column]
        if is_nominal:
            squares += WIDEST_NOMINAL**2 * (difference != 0)
        else:
            squares += np.nan_to_num(difference**2, copy=False, nan=WIDEST_NUMBER**2)
    return np.sqrt(squares)


def embed(x: Floats, nominal: Flags, most_levels: int = 20) -> Floats:
    """Return points whose Euclidean distance is HEOM, but for gaps, which go to the middle.

    Only the commonest levels of a nominal get a column.
    """
    columns = [np.empty((len(x), 0))]
    for values, is_nominal in zip(x.T, nominal, strict=True):
        present = values[~np.isnan(values)]
        if is_nominal:
            levels, counts = np.unique(present, return_counts=True)
            common = levels[np.argsort(-counts, kind="stable")[:most_levels]]
            columns.append(np.where(values[:, None] == common, 1.0, -1.0))
        elif len(present):
            columns.append(np.nan_to_num(values, nan=present.mean())[:, None])
    return np.hstack(columns, dtype=np.float32)
