"""Chooses the answers by which a run shows how much its model can take over."""

from dataclasses import replace

import numpy as np

from taskbook.model.bundle import Bundle
from taskbook.model.heads.number import NumberHead
from taskbook.model.held_answers import HeldAnswers
from taskbook.model.report import ScoredBy
from taskbook.training import calibration
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import FittedModel
from taskbook.training.strategies import Strategy

# With fewer test rows a bound would be timid, so the other rows' out-of-fold answers join them.
ENOUGH_TEST_ROWS = 2000
# More would hardly tighten it.
MOST_ROWS = 10_000


def collect(
    bundle: Bundle, strategy: Strategy, fit: FittedModel, scored: HeldOut
) -> HeldAnswers | None:
    """Return the winner's answers to records that it had not learnt from, if any may score it.

    If the newest records are the test rows, no others say how it does today.
    """
    held = scored
    are_few = scored.data.scorable[:, 0].sum() < ENOUGH_TEST_ROWS
    if are_few and strategy.scored_by is ScoredBy.TEST_MASK:
        held = _with_out_of_fold(strategy, fit, scored)
    rows = held.data.scorable.any(axis=1) & ~np.isnan(held.predicted[:, 0])
    if not rows.any():
        return None
    held = HeldOut(held.data[rows], held.predicted[rows]).sample(MOST_ROWS)
    return HeldAnswers.of(bundle, held.data, held.predicted)


def _with_out_of_fold(strategy: Strategy, fit: FittedModel, scored: HeldOut) -> HeldOut:
    """Add the other rows. A number's errors there are stretched to the size of the test rows'."""
    data = strategy.data.with_header(warps=fit.model.warps)
    tested = strategy.tested
    own = np.full_like(fit.out_of_fold, np.nan)
    own[tested] = scored.predicted
    y = data.y.copy()
    for head in data.heads:
        if isinstance(head, NumberHead):
            times = calibration.optimism(head, HeldOut(data, fit.out_of_fold), HeldOut(data, own))
            errors = data.y[:, head.position] - fit.out_of_fold[:, head.columns.start]
            y[~tested, head.position] += (times - 1) * errors[~tested]
    return HeldOut(replace(data, y=y), np.where(tested[:, None], own, fit.out_of_fold))
