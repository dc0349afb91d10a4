"""Tells a row that is unlike some others, from a summary that holds none of them.

The summary is their mean, and the few directions in which they vary most. A row's distance is what
is left of it without those.
"""

from typing import NamedTuple

import numpy as np

from taskbook.methods.arrays import Floats

MOST_DIRECTIONS = 8
ROWS_A_DIRECTION = 10
FITTED_ROWS = 400
FOLDS = 5
USUAL_SHARE = 0.99
# The limit lies this share beyond the usual distances, and further where few rows show them.
MARGIN = 0.05
MARGIN_OF_ONE_ROW = 2.0
_LEAST_SQUARE = 1e-12


class Summary(NamedTuple):
    centre: Floats  # (columns,)
    directions: Floats  # (few, columns), of length 1

    def distances(self, x: Floats) -> Floats:
        """Return how far each row lies from those that were summarised. A gap gives NaN."""
        centred = x - self.centre
        return np.asarray(
            np.linalg.norm(centred - centred @ self.directions.T @ self.directions, axis=1)
        )


def summarise(x: Floats) -> Summary:
    """Return the summary of (rows, columns) with no gap.

    >>> summarise(np.array([[0.0, 1], [2, 1]])).distances(np.array([[1.0, 4]])).tolist()
    [3.0]
    """
    centre = x.mean(axis=0)
    some = x[np.random.default_rng(0).permutation(len(x))[:FITTED_ROWS]] - centre
    squares, vectors = np.linalg.eigh(some @ some.T)
    leading = np.argsort(-squares)[: min(len(x) // ROWS_A_DIRECTION, MOST_DIRECTIONS)]
    leading = leading[squares[leading] > _LEAST_SQUARE]
    return Summary(centre, (vectors[:, leading] / np.sqrt(squares[leading])).T @ some)


def limit(x: Floats) -> float:
    """Return the distance that at most about one new row in a hundred passes, if it is like these.

    It is measured on rows that their summary did not see, so no row may be a copy of another.
    """
    folds = np.arange(len(x)) % FOLDS
    unseen = [summarise(x[folds != fold]).distances(x[folds == fold]) for fold in np.unique(folds)]
    usual = np.quantile(np.concatenate(unseen), USUAL_SHARE)
    return float(usual * (1 + MARGIN + MARGIN_OF_ONE_ROW / len(x)))
