"""Joins the groups of a dataset that have a picture in common, so that no split parts them."""

import numpy as np

from taskbook.methods import copies
from taskbook.methods.arrays import Floats, Ints


def joined(group: Ints, record_id: Ints, photos: Floats) -> Ints:
    """Return each row's group after joining. `photos` is (rows, photo fields, features).

    Joined groups take the hash of the oldest record with a shared picture, so a copy that comes
    later goes to its original's side.
    """
    _, fields, features = photos.shape
    pictures = copies.pictures(photos.reshape(-1, features))
    has_picture = pictures != copies.NO_PICTURE
    starts, ends = np.flatnonzero(has_picture) // fields, pictures[has_picture] // fields
    is_shared = (record_id[starts] != record_id[ends]) | (group[starts] != group[ends])
    starts, ends = starts[is_shared], ends[is_shared]

    hashes, places = np.unique(group, return_inverse=True)
    families = copies.first_linked(len(hashes), places[starts], places[ends])[places]
    sharing = np.union1d(starts, ends)
    oldest_first = sharing[np.argsort(record_id[sharing], kind="stable")]
    led, leaders = np.unique(families[oldest_first], return_index=True)
    hashes[led] = group[oldest_first[leaders]]
    return np.asarray(hashes[families])
