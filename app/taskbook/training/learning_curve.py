"""Measures the learning curve: the error of the same learner on fewer records."""

from collections.abc import Iterator

import numpy as np

from taskbook.messages.training import Analysing
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.model.losses import standard_error
from taskbook.model.report import CurvePoint, LearningCurve, Report
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import FittedModel, Learner
from taskbook.training.splits import OUTER_FOLDS, Split, fit_share
from taskbook.training.strategies import Strategy
from taskbook.training.tracking import Plan, Tracker

SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
FEWEST_RECORDS = 12
FEWEST_SMALLER_FITS = 2


def can_measure(strategy: Strategy) -> bool:
    """Return True if the book is large enough to show a trend."""
    return sum(1 for _ in _smaller_splits(strategy)) >= FEWEST_SMALLER_FITS


def end_point(strategy: Strategy, fit: FittedModel, held: HeldOut) -> CurvePoint | None:
    """Return a run's own point, from its fit on all the rows and its test rows' predictions.

    Test rows are few, so the others' out-of-fold predictions count too, unless errors drift.
    """
    data = strategy.data
    predicted = fit.out_of_fold.copy()
    if data.split_rule.forward:
        predicted[:] = np.nan
    predicted[strategy.tested] = held.predicted
    if split := strategy.single_split:
        records = data[split.train].usable_count
    else:
        records = int(data.usable_count * (1 - 1 / OUTER_FOLDS))
    return point_of(HeldOut(data, predicted), records)


def point_of(held: HeldOut, records: int) -> CurvePoint | None:
    """Return the point of a model that learnt from so many records, if enough rows score it."""
    head = held.data.heads[0]
    losses = held.losses(head)
    if len(losses) < FEWEST_GROUPS:
        return None
    error = held.error(head)
    noise = head.error(losses.mean() + standard_error(losses)) / error - 1 if error else 0
    misses = head.misses(*held.scorable(head))
    return CurvePoint(records=records, error=error, noise=noise, misses=misses)


def measure(
    learner: Learner, strategy: Strategy, report: Report, tracker: Tracker
) -> LearningCurve | None:
    """Return the first target's curve, or None if the run could not score that target."""
    data = strategy.data
    if report.curve_end is None:
        return None
    smaller = list(_smaller_splits(strategy))
    plan: Plan = {
        Analysing(step=step, steps=len(smaller)): report.fit_seconds
        * fit_share(int(rows.sum()), len(data))
        for step, (rows, _) in enumerate(smaller, start=1)
    }
    tracker.expect(plan)
    points = []
    for stage, (train, test) in zip(plan, smaller, strict=True):
        tracker.begin(stage)
        model = strategy.fit(learner, data[train], tracker.tick).model
        if point := point_of(HeldOut.by(model, data[test]), data[train].usable_count):
            points.append(point)
    return LearningCurve(points=[*points, report.curve_end])


def _smaller_splits(strategy: Strategy) -> Iterator[Split]:
    """Yield each share of the training groups that is large enough, with the rows to score it."""
    data = strategy.data
    split = strategy.single_split
    pool = split.train if split else np.ones(len(data), bool)
    groups = np.random.default_rng(0).permutation(np.unique(data.group[pool]))
    for share in SHARES:
        chosen_groups = groups[: int(share * len(groups))]
        rows = pool & np.isin(data.group, chosen_groups)
        test = split.test if split and data.split_rule.forward else ~rows
        is_enough = data.scorable[rows, 0].sum() >= FEWEST_RECORDS
        if is_enough and len(chosen_groups) >= FEWEST_GROUPS and data.scorable[test, 0].any():
            yield Split(rows, test)
