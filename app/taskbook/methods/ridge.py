"""Ridge regression: the check that runs before and after every network."""

import numpy as np
from numpy.typing import ArrayLike

from taskbook.methods.arrays import Floats

ALPHAS = np.logspace(-4, 4, 17)


def fit(x: ArrayLike, y: ArrayLike, alpha: float = 0.1) -> Floats:
    """Return the weights, with no intercept. `x` may have fewer rows than columns.

        V = (XᵀX + αI)⁻¹XᵀJ

    >>> fit([[1, 0], [0, 1]], [2, 4], alpha=1).tolist()
    [1.0, 2.0]
    """
    x = np.asarray(x, dtype=float)
    return np.linalg.solve(x.T @ x + alpha * np.eye(x.shape[1]), x.T @ np.asarray(y, dtype=float))


def choose_alpha(x: ArrayLike, y: ArrayLike, centred: bool = False) -> float:
    """Return the α with the least leave-one-out error, which one SVD gives for every α.

    Pass `centred` if the means were taken out of `x` and `y`, as that fitted an intercept.
    """
    y = np.asarray(y, dtype=float)
    basis, singular, _ = np.linalg.svd(np.asarray(x, dtype=float), full_matrices=False)
    kept = singular[:, None] ** 2 / (singular[:, None] ** 2 + ALPHAS)
    fitted = basis @ (kept * (basis.T @ y)[:, None])
    leverage = basis**2 @ kept + centred / len(y)
    errors = (((y[:, None] - fitted) / np.maximum(1 - leverage, 1e-12)) ** 2).sum(axis=0)
    return float(ALPHAS[errors.argmin()])
