"""Ridge regression: the linear check that runs before and after every network."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import lsqr

from taskbook.methods.arrays import Floats

ALPHAS = np.logspace(-4, 4, 17)  # The penalties that `choose_alpha` tries.
_MIN_DIVISOR = 1e-12
_TOLERANCE = 1e-3


def fit(x: ArrayLike, y: ArrayLike, alpha: float = 0.1) -> Floats:
    """Return the weights (columns,) for `x` (rows, columns) and `y` (rows,), with no intercept.

        V = (XᵀX + αI)⁻¹XᵀJ

    `x` may have fewer rows than columns.

    >>> fit([[1, 0], [0, 1]], [2, 4], alpha=1).tolist()
    [1.0, 2.0]
    """
    x = np.asarray(x, dtype=float)
    y = np.asarray(y, dtype=float)
    return np.linalg.solve(x.T @ x + alpha * np.eye(x.shape[1]), x.T @ y)


def fit_sparse(x: sparse.csr_array, y: Floats, alpha: float) -> Floats:
    """Like `fit`, for many columns that are mostly zero, and `y` (rows, outputs).

    >>> fit_sparse(sparse.eye_array(2, format="csr"), np.array([[2.0], [4.0]]), 1).round(3).tolist()
    [[1.0], [2.0]]
    """
    solutions = (lsqr(x, column, alpha**0.5, _TOLERANCE, _TOLERANCE) for column in y.T)
    return np.column_stack([solution[0] for solution in solutions])


def choose_alpha(x: ArrayLike, y: ArrayLike, centred: bool = False) -> float:
    """Return the α with the least leave-one-out error on `x` (rows, columns) and `y` (rows,).

    One SVD gives that error for every α, with no refitting. Pass `centred` if the means were taken
    out of `x` and `y`: that fitted an intercept, which adds to each row's leverage.
    """
    x = np.asarray(x, dtype=float)
    y = np.asarray(y, dtype=float)
    basis, singular_values, _ = np.linalg.svd(x, full_matrices=False)
    eigenvalues = singular_values[:, None] ** 2
    shrinkage = eigenvalues / (eigenvalues + ALPHAS)  # (components, alphas)
    fitted = basis @ (shrinkage * (basis.T @ y)[:, None])  # (rows, alphas)
    leverage = basis**2 @ shrinkage
    if centred:
        leverage += 1 / len(y)
    left_out_residuals = (y[:, None] - fitted) / np.maximum(1 - leverage, _MIN_DIVISOR)
    squared_errors = (left_out_residuals**2).sum(axis=0)
    return float(ALPHAS[squared_errors.argmin()])
