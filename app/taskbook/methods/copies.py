"""Finds the photos that are one picture, even if it was saved again, resized, turned or mirrored.

A photo's features end in its miniature: `SIDE` by `SIDE` greys. The encoder's own features cannot
tell, as they move more with a picture's sharpness than from one leaf to the next.
"""

import hashlib

import numpy as np
import scipy
from scipy import sparse

from taskbook.methods.arrays import Floats, Ints

SIDE = 8
# What one of the 255 steps from black to white counts for: too little to sway a model or likeness.
GREY_STEP = 1e-5
# The root mean square difference of two miniatures of one picture, at most.
TOLERANCE = 2 * GREY_STEP
# More files than this with one miniature are of a scene that hardly varies, and are no copies.
MOST_COPIES = 16
NO_PICTURE = -1


def pictures(features: Floats) -> Ints:
    """Return, for each row of (photos, features), the first row that has the same picture.

    A row of gaps has `NO_PICTURE`.
    """
    rows = np.flatnonzero(~np.isnan(features[:, 0]))
    first_rows: dict[bytes, int] = {}
    firsts = np.full(len(features), NO_PICTURE)
    for row in rows.tolist():
        firsts[row] = first_rows.setdefault(hashlib.sha256(features[row].tobytes()).digest(), row)
    if first_rows:
        files = np.array(list(first_rows.values()))
        miniatures = features[files, -(SIDE**2) :].astype(float).reshape(-1, SIDE, SIDE)
        firsts[rows] = files[_first_files(miniatures)][np.searchsorted(files, firsts[rows])]
    return firsts


def originals(features: Floats) -> Ints:
    """Return one row of (photos, features) for each different picture."""
    return np.flatnonzero(pictures(features) == np.arange(len(features)))


def first_linked(count: int, starts: Ints, ends: Ints) -> Ints:
    """Return, for each of so many items, the first that a chain of these links joins it to.

    >>> first_linked(4, np.array([3, 2]), np.array([2, 1])).tolist()
    [0, 1, 1, 1]
    """
    links = sparse.coo_array((np.ones(len(starts)), (starts, ends)), shape=(count, count))
    _, components = sparse.csgraph.connected_components(links, directed=False)
    return np.asarray(np.unique(components, return_index=True)[1][components])


def _first_files(miniatures: Floats) -> Ints:
    """Return, for each of (files, side, side), the first file of its picture."""
    count, reach = len(miniatures), TOLERANCE * SIDE
    sides = (miniatures, miniatures[:, ::-1])
    turned = [np.rot90(side, turns, (1, 2)) for side in sides for turns in range(4)]
    # The mean of the turns is the same for each, so one search finds all that may match.
    corners = np.mean(turned, axis=0)[:, : SIDE // 2, : SIDE // 2].reshape(count, -1)
    _, near = scipy.spatial.KDTree(corners).query(
        corners, MOST_COPIES + 1, distance_upper_bound=reach / 2
    )
    starts, ranks = np.nonzero(near < count)
    ends = np.asarray(near)[starts, ranks]
    apart = [np.linalg.norm(miniatures[starts] - other[ends], axis=(1, 2)) for other in turned]
    is_copy = np.min(apart, axis=0) <= reach
    firsts = first_linked(count, starts[is_copy], ends[is_copy])
    return np.where(np.bincount(firsts)[firsts] > MOST_COPIES, np.arange(count), firsts)
