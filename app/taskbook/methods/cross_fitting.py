"""Ridge regression on many dense columns, with each row's prediction by a fit that left it out.

One eigendecomposition gives those predictions for every fold and every penalty.
"""

from typing import NamedTuple

import numpy as np

from taskbook.methods.arrays import Floats, Ints

# The penalties that are tried, as multiples of a row's mean squared length.
PENALTIES = np.logspace(-2, 0.5, 8)
_LEAST_EIGENVALUE = 1e-9


class CrossFit(NamedTuple):
    slopes: Floats  # (columns, outputs)
    # (rows, outputs): by a fit without the row's fold, less the mean of that fit's own `y`.
    unseen: Floats


class Design:
    """The rows `x` (rows, columns), each with a positive weight, in at least two `folds`."""

    def __init__(self, x: Floats, weight: Floats, folds: Ints) -> None:
        self._shares = weight / weight.sum()
        self._root_weight = np.sqrt(weight / weight.mean())[:, None]
        self._folds = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        self.centre = self._shares @ x
        self._x = (x - self.centre) * self._root_weight
        self._squares, self._basis = _spectrum(self._x)

    def fit(self, y: Floats) -> CrossFit:
        """Return the fit of `y` (rows, outputs) whose penalty does best on the rows left out."""
        centred = y - self._shares @ y
        weighted = centred * self._root_weight
        alphas = PENALTIES * self._squares.sum() / len(y)
        tried = {alpha: self._left_out_residuals(weighted, alpha) for alpha in alphas.tolist()}
        alpha = min(tried, key=lambda alpha: np.square(tried[alpha]).sum())
        unseen = centred - tried[alpha] / self._root_weight
        for rows in self._folds:
            # The mean of the other rows falls as these rows' own rises, and would give them away.
            shares = self._shares[rows]
            unseen[rows] += shares @ centred[rows] / (1 - shares.sum())
        dual = self._basis @ (self._basis.T @ weighted / (self._squares + alpha)[:, None])
        return CrossFit(self._x.T @ dual, unseen)

    def _left_out_residuals(self, y: Floats, alpha: float) -> Floats:
        shrunk = self._basis * np.sqrt(self._squares / (self._squares + alpha))
        # The hat matrix is root·rootᵀ. The last column is the intercept's.
        root = np.column_stack([shrunk, np.sqrt(self._shares)])
        residuals = y - root @ (root.T @ y)
        for rows in self._folds:
            residuals[rows] = _without_leverage(root[rows], residuals[rows])
        return np.asarray(residuals)


def _without_leverage(root: Floats, residuals: Floats) -> Floats:
    """Return (I − root·rootᵀ)⁻¹·residuals, by the smaller of two systems."""
    rows, columns = root.shape
    if rows <= columns:
        return np.linalg.solve(np.eye(rows) - root @ root.T, residuals)
    inner = np.linalg.solve(np.eye(columns) - root.T @ root, root.T @ residuals)
    return np.asarray(residuals + root @ inner)


def _spectrum(x: Floats) -> tuple[Floats, Floats]:
    """Return the squared singular values that are not 0, and their left vectors (rows, values)."""
    is_wide = len(x) <= x.shape[1]
    squares, vectors = np.linalg.eigh(x @ x.T if is_wide else x.T @ x)
    kept = squares > _LEAST_EIGENVALUE * squares[-1]
    squares, vectors = squares[kept], vectors[:, kept]
    return squares, vectors if is_wide else x @ vectors / np.sqrt(squares)
