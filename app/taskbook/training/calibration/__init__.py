"""Measures how wide answers must be to hold the truth nine times in ten.

It needs only held-out predictions, so it serves any learner.
"""

from dataclasses import replace

import numpy as np

from taskbook.methods.arrays import Flags
from taskbook.model.calibration import AnyCalibration, Calibration
from taskbook.model.heads import Head
from taskbook.model.heads.number import NumberHead
from taskbook.model.losses import beyond_chance, standard_error
from taskbook.training import gaps, review
from taskbook.training.calibration import intervals, levels, unknowns
from taskbook.training.held_out import HeldOut


def for_table(out_of_fold: HeldOut, scored: HeldOut, tested: Flags, is_newest: bool) -> Calibration:
    """Return each target's calibration, or None if it could not be learnt.

    `out_of_fold` has all the rows, as the fit on all of them predicted them. `scored` has the
    `tested` rows with their models; if they are the newest, they count most.
    """
    out_of_fold = _with_rule_verdicts_if_needed(out_of_fold)
    scored = _with_rule_verdicts_if_needed(scored)
    data = out_of_fold.data
    own = np.full_like(out_of_fold.predicted, np.nan)
    own[tested] = scored.predicted
    # A student's out-of-fold answers are its teachers', so its own come first. A single
    # network has few, so the test rows make up the number.
    first, second = (out_of_fold.predicted, own) if is_newest else (own, out_of_fold.predicted)
    unseen = HeldOut(data, np.where(np.isnan(first), second, first))
    newest = scored if is_newest else None

    def for_target(head: Head) -> AnyCalibration | None:
        if not _can_calibrate(head, unseen):
            return None
        if not isinstance(head, NumberHead):
            return levels.measure(head, unseen, newest)
        times = 1 if is_newest else optimism(head, out_of_fold, HeldOut(data, own))
        return intervals.measure(head, unseen, newest, stretches=np.where(tested, 1, times))

    is_averaged = gaps.averaged_by(scored.models[0].model, data)
    return unknowns.measured(list(map(for_target, data.heads)), scored, is_averaged)


def for_series(scored: HeldOut) -> Calibration:
    """Return one margin a step, from the test rows. A window's gaps are filled, so cost nothing."""
    return [
        intervals.constant(head, scored)
        if isinstance(head, NumberHead) and _can_calibrate(head, scored)
        else None
        for head in scored.data.heads
    ]


def optimism(head: NumberHead, out_of_fold: HeldOut, own: HeldOut) -> float:
    """Return how many times a model's `own` errors exceed the out-of-fold ones, on the same rows.

    Out-of-fold errors chose the stopping points and the blend, and leave out what a student loses.
    """
    rows = out_of_fold.scorable_rows(head) & own.scorable_rows(head)
    misses, hoped = (
        np.abs(held.errors(head)[rows[held.scorable_rows(head)], 0]) for held in (own, out_of_fold)
    )
    if not misses.sum() > hoped.sum() > 0:
        return 1
    variance = standard_error(misses / misses.mean() - hoped / hoped.mean()) ** 2
    return float(np.exp(beyond_chance(np.log(misses.mean() / hoped.mean()), variance)))


def _can_calibrate(head: Head, held: HeldOut) -> bool:
    return review.is_learnable(held.data, head) and bool(held.scorable_rows(head).any())


def _with_rule_verdicts_if_needed(held: HeldOut) -> HeldOut:
    """Return `held` with rules' verdicts made scorable, on each target that has no others."""
    data = held.data
    scorable = np.where(data.scorable.any(axis=0), data.scorable, data.weight > 0)
    return replace(held, data=replace(data, scorable=scorable))
