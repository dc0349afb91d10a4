"""Multinomial logistic regression: the linear check for a choice."""

import numpy as np
import scipy
from scipy.special import log_softmax

from taskbook.methods.arrays import Floats


def fit(x: Floats, counts: Floats, alpha: float = 1.0) -> Floats:
    """Return weights (columns + 1, levels), the last row being the intercepts.

    `counts` (rows, levels) holds each row's weight under its level. Minimises log loss plus
    α/2·‖W‖². Half a record of every level is added, so that an unseen level stays finite.

    >>> weights = fit(np.array([[-1.0], [1.0]]), np.eye(2))
    >>> bool(weights[0, 1] > 0 > weights[0, 0])
    True
    """
    design = np.ones((len(x) + 1, x.shape[1] + 1))
    design[:-1, :-1], design[-1, :-1] = x, x.mean(axis=0)
    counts = np.vstack([counts, np.full(counts.shape[1], 0.5)])
    totals = counts.sum(axis=1, keepdims=True)
    shape = (design.shape[1], counts.shape[1])
    penalty = np.append(np.full(x.shape[1], alpha), 0.0)[:, None]

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)
        logs = log_softmax(design @ weights, axis=1)
        loss = (penalty * weights**2).sum() / 2 - (counts * logs).sum()
        gradient = design.T @ (np.exp(logs) * totals - counts) + penalty * weights
        return float(loss) / len(design), gradient.ravel() / len(design)

    options = {"maxiter": 100, "gtol": 3e-4}
    found = scipy.optimize.minimize(
        loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options
    )  # type: ignore[call-overload]
    return np.asarray(found.x).reshape(shape)
