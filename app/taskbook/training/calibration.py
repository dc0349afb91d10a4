"""How wide an answer must be to hold the truth nine times in ten."""

from dataclasses import replace

import numpy as np

from taskbook.methods import conformal
from taskbook.methods.arrays import Floats
from taskbook.model import scoring
from taskbook.training import review
from taskbook.training.held_out import HeldOut

BLANKED_ROWS = 2000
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
    """Blank each parameter in turn, and see how far each target's 90% bound on the loss rises."""
    held = _judged(held.first(BLANKED_ROWS))
    spec, x = held.data.spec, held.data.x

    def bounds(answers: HeldOut) -> Floats:
        losses = map(answers.losses, range(len(spec.targets)))
        return np.array([conformal.threshold(own) if len(own) else 0 for own in losses])

    before, costs = bounds(held), np.zeros((len(spec.targets), spec.n))
    for at in np.flatnonzero(np.isnan(x).mean(axis=0) < USUAL_GAPS):
        blanked = np.where(np.arange(spec.n) == at, np.nan, x)
        costs[:, at] = np.maximum(bounds(held.on(blanked)) - before, 0)
    return [own.tolist() for own in costs]


def _judged(held: HeldOut) -> HeldOut:
    """Where only rules have settled a target, their verdicts are all there is to go by."""
    data = held.data
    rows = np.where(data.scorable.any(axis=0), data.scorable, data.weight > 0)
    return replace(held, data=replace(data, scorable=rows))
