"""Puts a dataset's rows in groups, which no split parts.

Throughout, `photos` is (rows, photo fields, features).
"""

import hashlib
import json
from enum import StrEnum

import numpy as np

from taskbook.methods import copies
from taskbook.methods.arrays import Flags, Floats, Ints

# Scoring, early stopping and fitting each need groups of their own.
FEWEST_GROUPS = 4
# With fewer different cases than this, each often repeated, none can be inferred from the others.
FEWEST_DIFFERENT_CASES = 10
OFTEN_REPEATED = 3
NO_SUBJECT = -1


class Grouping(StrEnum):
    """What the rows of one group have in common. A group is on one side of every split."""

    SUBJECT = "subject"
    VALUES = "values"
    VALUES_DESPITE_SUBJECTS = "values_despite_subjects"  # There are too few subjects.
    RECORD = "record"  # Nothing: there are too few different cases.


def of_rows(subject_hash: Ints, case_hash: Ints) -> tuple[Grouping, Ints]:
    """Group by subject, else by the input values; but by less where that leaves too few groups."""
    has_subject = subject_hash != NO_SUBJECT
    by_subject = np.where(has_subject, subject_hash, case_hash)
    if has_subject.any() and len(np.unique(by_subject)) >= FEWEST_GROUPS:
        return Grouping.SUBJECT, by_subject

    different_cases = len(np.unique(case_hash))
    seldom_repeated = len(case_hash) < OFTEN_REPEATED * different_cases
    if different_cases >= (FEWEST_GROUPS if seldom_repeated else FEWEST_DIFFERENT_CASES):
        grouping = Grouping.VALUES_DESPITE_SUBJECTS if has_subject.any() else Grouping.VALUES
        return grouping, case_hash
    return Grouping.RECORD, np.array([stable_hash(row) for row in range(len(case_hash))], np.int64)


def of_rows_with_photos(
    subject_hash: Ints, case_hash: Ints, record_id: Ints, photos: Floats, count: int
) -> tuple[Grouping, Ints]:
    """Like `of_rows`, but join the groups that share a picture, unless too few would be left.

    Only the first `count` rows are the dataset's. The rest may only join those.
    """
    has_subject = subject_hash != NO_SUBJECT
    ways = {Grouping.VALUES: case_hash}
    if has_subject[:count].any():
        by_subject = np.where(has_subject, subject_hash, case_hash)
        ways = {Grouping.SUBJECT: by_subject, Grouping.VALUES_DESPITE_SUBJECTS: case_hash}
    for grouping, group in ways.items():
        joined = _joined(group, record_id, photos)[:count]
        if len(np.unique(joined)) >= FEWEST_GROUPS:
            return grouping, joined
    return of_rows(subject_hash[:count], case_hash[:count])


def _joined(group: Ints, record_id: Ints, photos: Floats) -> Ints:
    """Return each row's group after joining.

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


def sharing_a_picture(rows: Flags, photos: Floats) -> Flags:
    """Return which of `photos`' rows have a picture that one of these `rows` has."""
    pictures = copies.pictures(photos.reshape(-1, photos.shape[2])).reshape(photos.shape[:2])
    is_shared = np.isin(pictures, pictures[rows]) & (pictures != copies.NO_PICTURE)
    return np.asarray(is_shared.any(axis=1))


def stable_hash(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(value).encode(), digest_size=7).digest())
