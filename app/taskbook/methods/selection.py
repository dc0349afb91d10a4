"""In which order unlabelled records teach a model the most."""

import numpy as np
import scipy

from taskbook.methods.arrays import Flags, Floats, Ints


def useful_first(points: Floats, known: Floats, count: int, doubt: Floats | None = None) -> Ints:
    """Return `count` rows of `points`, each far from the `known` ones and from those before it.

    With no `doubt` they are drawn as k-means++ draws its seeds, which covers the inputs without
    chasing outliers. With it, each is the row with the greatest doubt × √distance.

    >>> useful_first(np.array([[0.0], [0.1], [5]]), np.array([[9.0]]), 2, np.ones(3)).tolist()
    [0, 2]
    """
    random = np.random.default_rng(len(known))
    gap = (
        scipy.cluster.vq.vq(points, known)[1]
        if len(known) and len(points)
        else np.full(len(points), 1e3)
    )
    free, chosen = np.ones(len(points), bool), []
    for _ in range(min(count, len(points))):
        score = (
            gap**2 / random.exponential(size=len(gap)) if doubt is None else doubt * np.sqrt(gap)
        )
        row = int(np.where(free, score, -1).argmax())
        chosen.append(row)
        free[row] = False
        gap = np.minimum(gap, np.linalg.norm(points - points[row], axis=1))
    return np.array(chosen, dtype=int)


def with_random_share(
    points: Floats, known: Floats, scoring: Flags, count: int, doubt: Floats | None = None
) -> Ints:
    """Order the rows that will score the model at random, and deal them evenly among the others.

    Choosing those by their difficulty would bias the score.
    """
    random = np.random.default_rng(len(known))
    others = np.flatnonzero(~scoring)
    useful = others[
        useful_first(points[others], known, count, None if doubt is None else doubt[others])
    ]
    drawn = random.permutation(np.flatnonzero(scoring))[:count]
    places = [
        (np.arange(len(rows)) + 0.5) / max(total, 1)
        for rows, total in ((useful, len(others)), (drawn, scoring.sum()))
    ]
    return np.concatenate([useful, drawn])[
        np.argsort(np.concatenate(places), kind="stable")[:count]
    ]
