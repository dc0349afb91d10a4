"""Numbers that may count time, such as the day of a trial, so that every later case lies past them.

Trees and kernels learn each past spell, and would give the last one to all such cases. So past the
newest value, the student learns from the ensemble alone. If the records came in the order of
such a number, it is certainly a clock, and no other teacher is used at all.
"""

from typing import NamedTuple, Self

import numpy as np

from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.training.inputs import Inputs

FEWEST_VALUES = 10
# The correlation of a number's rank with the row's position.
LEAST_CORRELATION = 0.95
# A measurement thins out toward its greatest value, and a count of days does not: the greatest
# tenth of its values cover at most this share of their span.
WIDEST_LAST_TENTH = 0.15
# This share of the made rows is moved past the newest value, by up to this share of the span.
SHARE_AHEAD = 0.1
FARTHEST_AHEAD = 0.6


class Clocks(NamedTuple):
    """By column. Taking some other number for a possible clock does little harm."""

    possible: Flags
    certain: Flags

    @classmethod
    def among(cls, inputs: Inputs) -> Self:
        is_counter, follows_rows = np.zeros((2, len(inputs.columns)), bool)
        for source, (column, codes) in enumerate(zip(inputs.columns, inputs.x.T, strict=True)):
            if column.is_categorical or not column.is_plain:
                continue
            present = codes[~np.isnan(codes)]
            values, ranks = np.unique(present, return_inverse=True)
            if len(values) >= FEWEST_VALUES:
                last_tenth = values[-1] - np.quantile(present, 0.9)
                ends_abruptly = last_tenth <= WIDEST_LAST_TENTH * np.ptp(values)
                is_counter[source] = ends_abruptly and not (values % 1).any()
                correlation = np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]
                follows_rows[source] = correlation > LEAST_CORRELATION
        return cls(possible=is_counter | follows_rows, certain=follows_rows)


def move_ahead(made: Floats, real: Floats, clocks: Flags, random: np.random.Generator) -> Ints:
    """Set a clock past its newest real value in some of the made rows, and return those rows."""
    rows = np.arange(round(SHARE_AHEAD * len(made)) * clocks.any())
    columns = np.resize(np.flatnonzero(clocks), len(rows))
    applies = ~np.isnan(made[rows, columns])
    rows, columns = rows[applies], columns[applies]
    oldest, newest = np.fmin.reduce(real)[columns], np.fmax.reduce(real)[columns]
    # Most lie just past it, where the student must turn.
    ahead = FARTHEST_AHEAD * random.random(len(rows)) ** 2
    made[rows, columns] = newest + ahead * (newest - oldest)
    return rows
