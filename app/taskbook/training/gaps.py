"""Tells gaps that mean something from those that only leave a value unknown."""

import numpy as np

from taskbook.methods.arrays import Flags
from taskbook.model import coding
from taskbook.model.dataset import Dataset
from taskbook.model.network import Model

# Gaps in this share of the records are part of the usual case.
USUAL_SHARE = 0.1
# Rarer gaps mean something if their records' verdicts differ by so many standard errors.
TELLING = 3.5
FEWEST_TO_TELL = 10


def averaged_by(model: Model, data: Dataset) -> Flags:
    """Return, by parameter, whether a model of this dataset averages over its unknown values."""
    return may_blank(data) & model.averages_unknowns


def may_blank(data: Dataset) -> Flags:
    """Return, by parameter, whether a gap should be answered by the average over its values.

    Otherwise the records themselves show what a gap in it means.
    """
    unknown = coding.unknown(data.spec, data.x)
    is_telling = np.zeros(data.spec.n, bool)
    for head in data.heads:
        rows = data.weight[:, head.position] > 0
        y = data.y[rows, head.position, None]
        verdicts = (y == np.unique(y)).astype(float) if head.target.options else y
        if len(y) and verdicts.std(axis=0).all():
            standard = (verdicts - verdicts.mean(axis=0)) / verdicts.std(axis=0)
            counts = unknown[rows].sum(axis=0)
            differences = np.abs(standard.T @ unknown[rows]).max(axis=0)
            is_telling |= (counts >= FEWEST_TO_TELL) & (differences > TELLING * np.sqrt(counts))
    return np.asarray((unknown.mean(axis=0) < USUAL_SHARE) & ~is_telling)
