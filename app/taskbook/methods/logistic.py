"""Multinomial logistic regression: the linear check for a choice."""

import numpy as np
import scipy
from scipy.special import log_softmax

from taskbook.methods.arrays import Floats

_PRIOR_COUNT = 0.5
# The slope of log odds against a chance, at an even chance.
_USUAL_SLOPE = 4.0
_SLOPE_PENALTY = 0.1
_LBFGS_OPTIONS = {"maxiter": 100, "gtol": 3e-4}


def fit(x: Floats, counts: Floats, alpha: float = 1.0) -> Floats:
    """Return the weights (columns + 1, levels) for `x` (rows, columns), the intercepts last.

    `counts` (rows, levels) is the one-hot target times each row's weight. The objective is log
    loss plus α/2·‖W‖², with no penalty on the intercepts. Half a record of every level is added
    at the mean of `x`, so that the intercept of an unseen level stays finite.

    >>> weights = fit(np.array([[-1.0], [1.0]]), np.eye(2))
    >>> bool(weights[0, 1] > 0 > weights[0, 0])
    True
    """
    row_count, column_count = x.shape
    level_count = counts.shape[1]
    # The extra row is the added record, and the extra column of ones is for the intercepts.
    design = np.ones((row_count + 1, column_count + 1))
    design[:-1, :-1] = x
    design[-1, :-1] = x.mean(axis=0)
    # As (levels, rows), since NumPy is slow to sum along a short last axis.
    counts = np.vstack([counts, np.full(level_count, _PRIOR_COUNT)]).T.copy()
    row_weights = counts.sum(axis=0)
    penalties = np.append(np.full(column_count, alpha), 0.0)[:, None]
    weights_shape = (column_count + 1, level_count)

    def loss_and_gradient(flat_weights: Floats) -> tuple[float, Floats]:
        weights = flat_weights.reshape(weights_shape)
        log_probabilities = log_softmax(weights.T @ design.T, axis=0)
        loss = (penalties * weights**2).sum() / 2 - (counts * log_probabilities).sum()
        residuals = np.exp(log_probabilities) * row_weights - counts
        gradient = (residuals @ design).T + penalties * weights
        return float(loss) / len(design), gradient.ravel() / len(design)

    initial_weights = np.zeros(weights_shape).ravel()
    solution = scipy.optimize.minimize(
        loss_and_gradient, initial_weights, jac=True, method="L-BFGS-B", options=_LBFGS_OPTIONS
    )  # type: ignore[call-overload]
    return np.asarray(solution.x).reshape(weights_shape)


def calibrate(scores: Floats, counts: Floats) -> tuple[float, Floats]:
    """Return the slope and the intercepts (levels,) that turn scores (rows, levels) into log odds.

    The scores come from regressing each level as 0 or 1, and `counts` is as in `fit`.

    >>> slope, intercepts = calibrate(np.array([[0.9, 0.1], [0.1, 0.9]]), 50 * np.eye(2))
    >>> bool(slope > 4)
    True
    """
    level_count = scores.shape[1]
    usual = np.append(_USUAL_SLOPE, np.zeros(level_count))
    penalties = np.append(_SLOPE_PENALTY, np.ones(level_count))
    row_weights = counts.sum(axis=1, keepdims=True)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        log_probabilities = log_softmax(weights[0] * scores + weights[1:], axis=1)
        loss = (penalties * (weights - usual) ** 2).sum() / 2 - (counts * log_probabilities).sum()
        residuals = np.exp(log_probabilities) * row_weights - counts
        gradient = np.append((residuals * scores).sum(), residuals.sum(axis=0))
        return float(loss), gradient + penalties * (weights - usual)

    weights = scipy.optimize.minimize(loss_and_gradient, usual, jac=True, method="L-BFGS-B").x
    return float(weights[0]), weights[1:]
