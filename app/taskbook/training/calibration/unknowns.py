"""Measures what unknown values do to answers, by blanking values in held-out rows.

Two parameters that stand in for each other matter little one at a time, so whole sets are blanked.
A model that averages over unknowns gives a number's added variance itself, which is only scaled.
Its chances are averages already, and each level's threshold only follows them.
"""

import math
from itertools import compress

import numpy as np
from scipy.optimize import linprog, nnls

from taskbook.methods.arrays import Flags, Floats
from taskbook.model import coding
from taskbook.model.calibration import (
    AnyCalibration,
    Averaged,
    Calibration,
    IntervalCalibration,
    LevelsCalibration,
    Unknowns,
)
from taskbook.model.heads import Head
from taskbook.training import gaps
from taskbook.training.calibration import averaging, levels
from taskbook.training.held_out import HeldOut

BLANKED_ROWS = 2000
RANDOM_SETS = 32
# If more answers than this held by luck, widening need not keep that up.
MOST_RESTORED = 0.93
# Too little is known when the unknowns have over half of the reliance. Where records usually
# lack more, it takes more than all but the emptiest of them lack, up to the second figure.
MOST_RELIANCE = (0.5, 0.9)
USUAL_RECORDS = 0.99
# So that rounding cannot decide a case that is just at the limit.
LEEWAY = 1e-3


class _Blanked:
    """Held-out predictions with some parameters unknown. The inputs are large, so are not kept."""

    def __init__(self, held: HeldOut, parameters: Flags) -> None:
        self.held = held
        self.parameters = parameters
        self.predicted, self.variances = held.varied(self.inputs())

    def inputs(self) -> Floats:
        spec = self.held.data.spec
        x = np.where(self.parameters[spec.column_owners], np.nan, self.held.data.x)
        return coding.without_inapplicable(spec, x)


def measured(calibration: Calibration, held: HeldOut, is_averaged: Flags) -> Calibration:
    """Return the calibration with each target's `unknowns`. `is_averaged` is by parameter."""
    held = held.sample(BLANKED_ROWS)
    unknown = coding.unknown(held.data.spec, held.data.x)
    # Usual gaps are calibrated already.
    is_seldom_unknown = is_averaged | (unknown.mean(axis=0) < gaps.USUAL_SHARE)
    sets = _sets_to_blank(is_seldom_unknown)
    blanked = [_Blanked(held, parameters) for parameters in sets]
    averaged = list(compress(blanked, _within(sets, is_averaged)))
    costed = _within(sets, is_seldom_unknown & ~is_averaged)

    def with_unknowns(head: Head, target: AnyCalibration) -> AnyCalibration:
        needed = [_costs_needed(head, target, answers) for answers in compress(blanked, costed)]
        rises = _restoring_costs(np.array(needed), _promised_groups(head, target, held))
        reliance = _reliance(head, sets, blanked)
        usual_reliance = np.quantile(unknown @ reliance, USUAL_RECORDS)
        unknowns = Unknowns(
            costs=_least_costs(sets[costed], rises).tolist(),
            reliance=reliance.tolist(),
            most_reliance=np.clip(usual_reliance, *MOST_RELIANCE) + LEEWAY,
        )
        target = target.model_copy(update={"unknowns": unknowns})
        if isinstance(target, IntervalCalibration):
            unknowns.averaged = _averaged(head, target, averaged) if is_averaged.any() else None
        elif is_averaged.any() and held.scorable_rows(head).any():
            target.costs_by_level = _costs_by_level(head, unknowns, averaged).tolist()
        return target

    pairs = zip(held.data.heads, calibration, strict=True)
    return [with_unknowns(head, target) if target else None for head, target in pairs]


def _sets_to_blank(is_seldom_unknown: Flags) -> Flags:
    """Return (sets, parameters): the empty set first, each parameter alone, and random sets."""
    count = len(is_seldom_unknown)
    shares = np.linspace(0, 1, RANDOM_SETS)[:, None]
    random_sets = np.random.default_rng(0).random((RANDOM_SETS, count)) < shares
    sets = [np.eye(count, dtype=bool), random_sets, random_sets & is_seldom_unknown]
    return np.unique(np.vstack(sets), axis=0)


def _within(sets: Flags, parameters: Flags) -> Flags:
    """Return which sets have none but these parameters."""
    return np.asarray(~(sets & ~parameters).any(axis=1))


def _averaged(head: Head, target: IntervalCalibration, blanked: list[_Blanked]) -> Averaged:
    """Return the costs of the parameters that a model averages over, from sets of only those."""
    trials = []
    for answers in blanked:
        rows = answers.held.scorable_rows(head)
        x, predicted = answers.inputs()[rows], answers.predicted[rows, head.columns]
        miss, reach = target.miss_and_reach(x, predicted, answers.held.data.y[rows, head.position])
        trials.append(averaging.Trial(miss, reach, answers.variances[rows, head.position]))
    return averaging.measure(np.array([answers.parameters for answers in blanked]), trials)


def _costs_by_level(head: Head, unknowns: Unknowns, blanked: list[_Blanked]) -> Floats:
    """Return `levels.costs_by_level`, from those sets that leave enough known for an answer."""
    answered = [answers for answers in blanked if not unknowns.are_too_many(answers.parameters)]
    held = blanked[0].held
    rows = held.scorable_rows(head)
    return levels.costs_by_level(
        np.array([answers.parameters for answers in answered]),
        np.array([answers.predicted[rows, head.columns] for answers in answered]),
        held.data.y[rows, head.position],
    )


def _costs_needed(head: Head, target: AnyCalibration, blanked: _Blanked) -> Floats:
    """Return the cost at which each scorable row's answer would just hold."""
    rows = blanked.held.scorable_rows(head)
    y = blanked.held.data.y[rows, head.position]
    return target.costs_needed(blanked.inputs()[rows], blanked.predicted[rows, head.columns], y)


def _restoring_costs(needed: Floats, groups: list[Flags]) -> Floats:
    """Return, for each set, the cost at which as many answers hold as with nothing blanked.

    `needed` is (sets, rows), the empty set first. The cost must do that for each group of rows.
    """
    costs = np.zeros(len(needed))
    for rows in groups:
        held_before = min((needed[0, rows] <= 0).sum(), math.ceil(MOST_RESTORED * rows.sum()))
        if held_before:
            costs = np.maximum(costs, np.sort(needed[:, rows], axis=1)[:, held_before - 1])
    return costs


def _promised_groups(head: Head, target: AnyCalibration, held: HeldOut) -> list[Flags]:
    """Return the scorable rows for which answers should hold: all, and each judged level's."""
    _, y = held.scorable(head)
    judged = np.flatnonzero(target.is_judged if isinstance(target, LevelsCalibration) else [])
    return [np.ones(len(y), bool), *(y == code for code in judged)]


def _least_costs(sets: Flags, rises: Floats) -> Floats:
    """Return the least costs by parameter that add up to the rise of every set."""
    unit = rises.max() or 1  # The solver's tolerances are absolute.
    solution = linprog(1 + sets.sum(axis=0), A_ub=-sets.astype(float), b_ub=-rises / unit)
    assert solution.x is not None  # Costs can always be raised until they suffice.
    return np.asarray(unit * (1 + LEEWAY) * np.maximum(solution.x, 0))


def _reliance(head: Head, sets: Flags, blanked: list[_Blanked]) -> Floats:
    """Return each parameter's share in how far answers move when values are blanked."""
    predictions = np.array([answers.predicted[:, head.columns] for answers in blanked])
    moves = ((predictions - predictions[0]) ** 2).mean(axis=(1, 2))
    shares, _ = nnls(sets.astype(float), moves / (moves.max() or 1))
    if not shares.any():
        shares += 1
    return np.asarray(shares / shares.sum())
