"""Ways to split a dataset into rows to train on and rows to score on."""

from typing import NamedTuple

import numpy as np

from taskbook.methods.arrays import Flags
from taskbook.model.dataset import TEST_ONE_IN, Dataset
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.training.calibration.levels import FEWEST_TO_JUDGE

# Fewer test rows say too little, so a small book is cross-validated instead.
FEWEST_TEST_ROWS = 30
# So is a book with too few test rows at a rare level, unless it is larger than this.
MOST_ROWS_TO_FOLD = 5000
MOST_TEST_SHARE = 0.5
OUTER_FOLDS = 5
# A fit's time grows about as this power of its rows.
GROWTH_WITH_ROWS = 0.6


class Split(NamedTuple):
    """Two masks over a dataset's rows. A row may be in neither."""

    train: Flags
    test: Flags


def hashed(data: Dataset) -> Split | None:
    """Return the split by the dataset's test mask, or None if the book is too small for it."""
    test = data.test_mask
    if data.scorable[test, 0].sum() < FEWEST_TEST_ROWS or test.mean() >= MOST_TEST_SHARE:
        return None
    if len(data) <= MOST_ROWS_TO_FOLD and _slights_a_level(data, test):
        return None
    return _if_trainable(data, Split(~test, test))


def _slights_a_level(data: Dataset, test: Flags) -> bool:
    """Return True if a level has enough records to be judged, but too few among the test rows."""
    for head in data.heads:
        y = np.where(data.scorable[:, head.position], data.y[:, head.position], np.nan)
        at_level = y[:, None] == np.arange(len(head.target.options))
        is_judged = at_level.sum(axis=0) >= FEWEST_TO_JUDGE
        if (is_judged & (at_level[test].sum(axis=0) < FEWEST_TO_JUDGE)).any():
            return True
    return False


def forward(data: Dataset, embargo: float = 0) -> Split | None:
    """Return a split that scores on the newest fifth, or None if that leaves too little to train.

    Rows less than `embargo` before the test rows do not train. Nor do earlier rows of the test
    rows' groups, unless the groups all run on, so that this would leave less than half.
    A test row's picture never trains.
    """
    test = newest(data)
    earlier = ~test & (data.time <= data.time[test].min() - embargo)
    earlier &= ~data.has_a_picture_of(test)
    of_other_groups = earlier & ~np.isin(data.group, data.group[test])
    train = of_other_groups if of_other_groups.sum() >= earlier.sum() / 2 else earlier
    return _if_trainable(data, Split(train, test))


def newest(data: Dataset) -> Flags:
    """Return the rows from the time of the newest fifth of those that can score."""
    time_rank = np.argsort(np.argsort(data.time, kind="stable"))
    scorable_ranks = np.sort(time_rank[data.scorable[:, 0]])
    count = max(len(scorable_ranks) // TEST_ONE_IN, FEWEST_GROUPS)
    return np.asarray(time_rank >= scorable_ranks[-count:].min(initial=len(data)))


def cross_validation(data: Dataset) -> list[Split]:
    """Return splits that between them score on every row once."""
    folds = data.folds(OUTER_FOLDS)
    return [Split(folds != fold, folds == fold) for fold in np.unique(folds)]


def fit_share(rows: int, all_rows: int) -> float:
    """Return the time of a fit on so many rows, as a share of that on all of them."""
    return float((rows / all_rows) ** GROWTH_WITH_ROWS)


def _if_trainable(data: Dataset, split: Split) -> Split | None:
    return split if len(np.unique(data.group[split.train])) >= FEWEST_GROUPS else None
