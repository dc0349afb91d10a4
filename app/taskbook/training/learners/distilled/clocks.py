"""Numbers that rise with the order of the records, such as the day of a trial.

Every later case lies beyond them. Trees and kernels would learn each past spell, do well on random
folds, and give the last spell to all such cases. So with a clock, only the ensemble teaches.
"""

import numpy as np

from taskbook.methods.arrays import Flags, Floats
from taskbook.training.inputs import Inputs

FEWEST_VALUES = 10
# The correlation of a number's rank with the row's position.
LEAST_CORRELATION = 0.95
# This share of the made rows is moved past the newest value, by up to this share of the span.
SHARE_AHEAD = 0.2
FARTHEST_AHEAD = 0.5


def among(inputs: Inputs) -> Flags:
    """Return which of the columns are clocks."""
    is_clock = np.zeros(len(inputs.columns), bool)
    for source, (column, codes) in enumerate(zip(inputs.columns, inputs.x.T, strict=True)):
        if column.is_plain and not column.is_categorical:
            values, ranks = np.unique(codes[~np.isnan(codes)], return_inverse=True)
            if len(values) >= FEWEST_VALUES:
                correlation = np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]
                is_clock[source] = correlation > LEAST_CORRELATION
    return is_clock


def move_ahead(made: Floats, inputs: Inputs, is_clock: Flags, random: np.random.Generator) -> None:
    """Set some made rows' clocks past the newest, so that the student is taught there too."""
    if is_clock.any():
        real = inputs.x[:, is_clock]
        oldest, newest = np.nanmin(real, axis=0), np.nanmax(real, axis=0)
        count = round(SHARE_AHEAD * len(made))
        ahead = FARTHEST_AHEAD * random.random((count, 1))
        made[:count, is_clock] = newest + ahead * (newest - oldest)
