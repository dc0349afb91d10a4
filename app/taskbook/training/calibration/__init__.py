"""Measures how wide answers must be to hold the truth nine times in ten.

It needs only held-out predictions, so it serves any learner.
"""

from dataclasses import replace

import numpy as np

from taskbook.model.calibration import AnyCalibration, Calibration
from taskbook.model.heads import Head
from taskbook.model.heads.number import NumberHead
from taskbook.training import gaps, review
from taskbook.training.calibration import intervals, levels, unknowns
from taskbook.training.held_out import HeldOut


def for_table(unseen: HeldOut, scored: HeldOut, is_newest: bool) -> Calibration:
    """Return each target's calibration, or None if it could not be learnt.

    `unseen` has as many of the rows as could be predicted without being trained on. `scored` has
    the test rows with their models; if they are the newest, they count most.
    """
    unseen = _with_rule_verdicts_if_needed(unseen)
    scored = _with_rule_verdicts_if_needed(scored)
    newest = scored if is_newest else None
    calibration = [_for_target(head, unseen, newest) for head in unseen.data.heads]
    return unknowns.measured(calibration, scored, gaps.may_blank(unseen.data))


def for_series(scored: HeldOut) -> Calibration:
    """Return one margin a step, from the test rows. A window's gaps are filled, so cost nothing."""
    return [
        intervals.constant(head, scored)
        if isinstance(head, NumberHead) and _can_calibrate(head, scored)
        else None
        for head in scored.data.heads
    ]


def _for_target(head: Head, unseen: HeldOut, newest: HeldOut | None) -> AnyCalibration | None:
    if not _can_calibrate(head, unseen):
        return None
    if isinstance(head, NumberHead):
        return intervals.measure(head, unseen, newest)
    return levels.measure(head, unseen, newest)


def _can_calibrate(head: Head, held: HeldOut) -> bool:
    return review.is_learnable(held.data, head) and bool(held.scorable_rows(head).any())


def _with_rule_verdicts_if_needed(held: HeldOut) -> HeldOut:
    """Return `held` with rules' verdicts made scorable, on each target that has no others."""
    data = held.data
    scorable = np.where(data.scorable.any(axis=0), data.scorable, data.weight > 0)
    return replace(held, data=replace(data, scorable=scorable))
