"""Blends the teachers of one target, by how each did on the rows that it had not seen."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from taskbook.methods.arrays import Floats
from taskbook.training.learners.distilled.teacher import Task, Teacher

# How strongly the shares are pulled toward equal, in the units of a log likelihood.
PULL = 15.0
# And their sum toward 1. It may be more, as teachers that agree are together surer than each.
PULL_OF_SUM = 100.0
LEAST_VARIANCE = 1e-9
# A teacher with a smaller share is not worth the time of asking it.
LEAST_SHARE = 0.03
GREATEST_SHARE = 1.5


def blend(teachers: list[Teacher], task: Task) -> Teacher:
    """Return a weighted sum of the teachers' outputs."""
    if len(teachers) == 1:
        return teachers[0]
    unseen = np.array([teacher.out_of_fold for teacher in teachers])
    shares = _shares(unseen[:, task.settled], task[task.settled])
    asked = [(share, teacher) for share, teacher in zip(shares, teachers, strict=True) if share]
    return Teacher(
        np.tensordot(shares, unseen, 1),
        lambda: np.sum([share * teacher.answer() for share, teacher in asked], axis=0),
    )


def _shares(unseen: Floats, task: Task) -> Floats:
    """Return shares, none negative and in all about 1, for `unseen` (teachers, rows, outputs)."""
    equal = np.full(len(unseen), 1 / len(unseen))

    def mean_loss(shares: Floats) -> float:
        outputs = np.tensordot(shares, unseen, 1)
        if task.is_number:
            variance = np.average((outputs - task.wanted)[:, 0] ** 2, weights=task.weight)
            loss = np.log(variance + LEAST_VARIANCE) / 2
        else:
            by_row = -(log_softmax(outputs, axis=1) * task.wanted).sum(axis=1)
            loss = np.average(by_row, weights=task.weight)
        penalty = PULL * ((shares - equal) ** 2).sum() + PULL_OF_SUM * (shares.sum() - 1) ** 2
        return float(loss + penalty / task.weight.sum())

    shares = minimize(mean_loss, equal, method="SLSQP", bounds=[(0, GREATEST_SHARE)] * len(equal)).x
    kept = np.where(shares < min(LEAST_SHARE, shares.max()), 0, shares)
    return np.asarray(kept * shares.sum() / kept.sum())
