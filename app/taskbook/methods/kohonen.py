"""A Kohonen map: groups records on a grid, like beside like, with no need of targets."""

import numpy as np
import scipy

from taskbook.methods.arrays import Floats, Ints

ROUNDS = 25


def fit(points: Floats, side: int) -> Floats:
    """Return the cores (side², columns), row by row.

    Each round moves every core to the mean of the points that are nearest to it or to its
    neighbours on the grid, and the neighbourhood shrinks. It starts on the first two principal
    components, so that the result repeats.

    >>> points = np.array([[0.0, 0], [0, 0.1], [5, 5], [5, 5.1]])
    >>> a, b, c, d = cells(points, fit(points, 2))
    >>> bool({a, b}.isdisjoint({c, d}))
    True
    """
    grid = np.indices((side, side)).reshape(2, -1).T
    apart = ((grid[:, None] - grid) ** 2).sum(axis=2)
    mean = points.mean(axis=0)
    _, singular, components = np.linalg.svd(points - mean, full_matrices=False)
    axes = components[:2] * singular[:2, None] / np.sqrt(len(points))
    cores = mean + (grid / (side - 1) * 3 - 1.5)[:, : len(axes)] @ axes
    for radius in np.geomspace(side / 2, 0.5, ROUNDS):
        pull = np.exp(-apart / (2 * radius**2))[:, cells(points, cores)] + 1e-12
        cores = pull @ points / pull.sum(axis=1, keepdims=True)
    return np.asarray(cores)


def cells(points: Floats, cores: Floats) -> Ints:
    """Return each point's nearest core."""
    return np.asarray(scipy.cluster.vq.vq(points, cores.astype(points.dtype))[0])
