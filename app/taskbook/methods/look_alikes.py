"""Groups of photos that look alike. `points` (photos, features) are rows of `likeness.unit`."""

import numpy as np

from taskbook.methods.arrays import Floats, Ints

# A group ends early where the next photo is this many times as far from the first as the last was.
_CLEAR_STEP = 1.3
# So that two shots of one leaf do not make a group by themselves.
_FEWEST = 3


def around(points: Floats, first: int, most: int) -> Ints:
    """Return the indices of `first` and of the photos most like it, the likest first.

    >>> around(np.array([[0.0], [9], [1.2], [1], [9.5], [1.1]]), first=0, most=5).tolist()
    [0, 3, 5, 2]
    """
    distances = np.linalg.norm(points - points[first], axis=1)
    by_distance = np.argsort(distances, kind="stable")
    nearest = np.append(first, by_distance[by_distance != first])[:most]
    for size in range(_FEWEST, len(nearest)):
        if distances[nearest[size]] > _CLEAR_STEP * distances[nearest[size - 1]]:
            return nearest[:size]
    return nearest
