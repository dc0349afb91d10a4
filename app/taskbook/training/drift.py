"""Tells whether a model's errors follow the date, so that only the newest say how it will do."""

import numpy as np
from scipy.special import stdtrit

from taskbook.methods.arrays import Floats
from taskbook.methods.ranks import ranks
from taskbook.model import coding
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head
from taskbook.spec.columns import DayColumn
from taskbook.training import splits
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import FittedModel

SECONDS_A_DAY = 86_400
FEWEST_ROWS = 15
# The order of the rows of one or two sittings may be that of a sorted file.
FEWEST_DAYS = 3
# For all the comparisons together.
FALSE_ALARM_RATE = 0.005
# A weaker link than this correlation moves the errors too little to matter.
NOTABLE_CORRELATION = 0.08
DAYS_OF_NEARLY_A_YEAR = 330


def has_dates(times: Floats) -> bool:
    """Return True if the rows are from enough days for their order to mean something."""
    return len(np.unique(times // SECONDS_A_DAY)) >= FEWEST_DAYS


def as_if_asked_now(fit: FittedModel, data: Dataset) -> Floats:
    """Return the out-of-fold predictions, less what they owe to knowing how late each row is.

    A model follows a trend between known days but not beyond them, so it must not hide one.
    Until the records span a year, the season too tells how late a row is.
    """
    dates = [
        columns
        for columns in coding.parameter_columns(data.spec)
        if isinstance(data.spec.columns[columns.start], DayColumn)
    ]
    if not dates:
        return fit.out_of_fold
    now = data.x.copy()
    for columns in dates:
        days = data.x[:, columns.start]
        if (is_dated := ~np.isnan(days)).any():
            # The last column is the weekday, which comes round in any book.
            is_whole_year = np.ptp(days[is_dated]) >= DAYS_OF_NEARLY_A_YEAR
            late = slice(columns.start, columns.start + 1 if is_whole_year else columns.stop - 1)
            now[is_dated, late] = data.x[np.nanargmax(days), late]
    return fit.out_of_fold + fit.model.predict(now) - fit.model.predict(data.x)


def follows_date(head: Head, unseen: HeldOut) -> bool:
    """Return True if the errors' sign, size or slope has a trend, or differs in the newest rows."""
    rows = unseen.scorable_rows(head)
    if rows.sum() < FEWEST_ROWS or not has_dates(unseen.data.time[rows]):
        return False
    days = unseen.data.time[rows] // SECONDS_A_DAY
    predicted, _ = unseen.scorable(head)
    errors = unseen.errors(head)
    signs = np.hstack([errors, np.abs(errors), errors * (predicted - predicted.mean(axis=0))])
    if not head.target.options:
        signs = np.apply_along_axis(ranks, 0, signs)  # Or a few large errors would decide.
    # By whole days, as the order within one says nothing.
    is_newest = days >= days[splits.newest(unseen.data)[rows]].min(initial=days.max())
    clocks = np.column_stack([ranks(days), is_newest])
    correlations = np.abs(_standardised(clocks).T @ _standardised(signs)) / len(days)
    freedom = len(days) - 2
    t = -stdtrit(freedom, FALSE_ALARM_RATE / (2 * correlations.size))
    by_chance = t / np.sqrt(freedom + t**2)
    return bool(correlations.max() > max(by_chance, NOTABLE_CORRELATION))


def _standardised(columns: Floats) -> Floats:
    deviations = columns.std(axis=0)
    return np.asarray((columns - columns.mean(axis=0)) / np.where(deviations > 0, deviations, 1))
