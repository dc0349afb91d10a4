"""Measures the learning curve: the error of the same learner on fewer records."""

from collections.abc import Iterator

import numpy as np

from taskbook.messages.training import Analysing
from taskbook.methods import learning_curve
from taskbook.methods.conformal import NORMAL_REACH
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.model.report import LearningCurve, Report
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import Learner
from taskbook.training.splits import OUTER_FOLDS, Split, fit_share
from taskbook.training.strategies import Strategy
from taskbook.training.tracking import Plan, Tracker

SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
FEWEST_RECORDS = 12
FEWEST_SMALLER_FITS = 2


def can_measure(strategy: Strategy) -> bool:
    """Return True if the book is large enough to show a trend."""
    return sum(1 for _ in _smaller_splits(strategy)) >= FEWEST_SMALLER_FITS


def measure(
    learner: Learner, strategy: Strategy, report: Report, tracker: Tracker
) -> LearningCurve | None:
    """Return the first target's curve, or None if it has no error to follow.

    The last point is the run's own score.
    """
    data = strategy.data
    split = strategy.single_split
    head = data.heads[0]
    score = report.scores.get(head.target.key)
    if score is None or not score.error:
        return None
    smaller = list(_smaller_splits(strategy))
    plan: Plan = {
        Analysing(step=step, steps=len(smaller)): report.fit_seconds
        * fit_share(int(rows.sum()), len(data))
        for step, (rows, _) in enumerate(smaller, start=1)
    }
    tracker.expect(plan)
    counts, errors = [], []
    for stage, (train, test) in zip(plan, smaller, strict=True):
        tracker.begin(stage)
        counts.append(data[train].usable_count)
        model = strategy.fit(learner, data[train], tracker.tick).model
        errors.append(HeldOut.by(model, data[test]).error(head))

    if split:
        counts.append(data[split.train].usable_count)
    else:
        counts.append(int(data.usable_count * (1 - 1 / OUTER_FOLDS)))
    errors.append(score.error)
    relative_noise = (score.high - score.low) / (2 * NORMAL_REACH * score.error)
    band = learning_curve.bootstrap(np.array(counts, float), np.array(errors), relative_noise)
    return LearningCurve(records=counts, errors=errors, band=band)


def _smaller_splits(strategy: Strategy) -> Iterator[Split]:
    """Yield each share of the training groups that is large enough, with the rows to score it."""
    data = strategy.data
    split = strategy.single_split
    pool = split.train if split else np.ones(len(data), bool)
    groups = np.random.default_rng(0).permutation(np.unique(data.group[pool]))
    for share in SHARES:
        chosen_groups = groups[: int(share * len(groups))]
        rows = pool & np.isin(data.group, chosen_groups)
        test = split.test if split else ~rows
        is_enough = data.scorable[rows, 0].sum() >= FEWEST_RECORDS
        if is_enough and len(chosen_groups) >= FEWEST_GROUPS and data.scorable[test, 0].any():
            yield Split(rows, test)
