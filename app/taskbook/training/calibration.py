"""How wide an answer must be to hold the truth nine times in ten."""

from dataclasses import replace

import numpy as np
from scipy.optimize import linprog

from taskbook.methods import conformal
from taskbook.methods.arrays import Flags, Floats
from taskbook.model import scoring
from taskbook.training import review
from taskbook.training.held_out import HeldOut

BLANKED_ROWS = 2000
BLANKED_SETS = 32
# Gaps in this share of the records are part of the usual case, so the margins allow for them.
USUAL_GAPS = 0.1


def margins(unseen: HeldOut) -> list[float | None]:
    data, known = unseen.data, _judged(unseen)
    misses = (
        scoring.misses(target, *known.scorable(at)) for at, target in enumerate(data.spec.targets)
    )
    return [
        conformal.threshold(own) if review.is_learnable(data, at) and len(own) else None
        for at, own in enumerate(misses)
    ]


def gap_costs(held: HeldOut) -> list[list[float]]:
    """Blank sets of parameters, and see how far each target's 90% bound on the loss rises.

    Two that stand in for each other cost little one at a time. So the costs are the least
    that add up to the rise of every set tried.
    """
    held = _judged(held.first(BLANKED_ROWS))
    spec, x = held.data.spec, held.data.x

    def bounds(answers: HeldOut) -> Floats:
        losses = map(answers.losses, range(len(spec.targets)))
        return np.array([conformal.threshold(own) if len(own) else 0 for own in losses])

    shares = np.linspace(0, 1, BLANKED_SETS)[:, None]
    drawn = np.random.default_rng(0).random((BLANKED_SETS, spec.n)) < shares
    rare = np.isnan(x).mean(axis=0) < USUAL_GAPS
    sets = np.unique(np.vstack([np.eye(spec.n, dtype=bool), drawn]) & rare, axis=0)
    found = np.array([bounds(held.on(np.where(one, np.nan, x))) for one in sets])
    rises = np.maximum(found - found[0], 0)  # The empty set sorts first.
    return [_least_costs(sets, own).tolist() for own in rises.T]


def _least_costs(sets: Flags, rises: Floats) -> Floats:
    unit = rises.max() or 1  # The solver's tolerances are absolute.
    found = linprog(1 + sets.sum(axis=0), A_ub=-1.0 * sets, b_ub=-rises / unit)
    assert found.x is not None  # Costs can always be raised until they suffice.
    return np.asarray(unit * np.maximum(found.x, 0))


def _judged(held: HeldOut) -> HeldOut:
    """Where only rules have settled a target, their verdicts are all there is to go by."""
    data = held.data
    rows = np.where(data.scorable.any(axis=0), data.scorable, data.weight > 0)
    return replace(held, data=replace(data, scorable=rows))
