"""Chooses the scale on which each skewed number is learnt, by trying them on a small ensemble."""

import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.methods.warping import Warp, WarpKind
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head
from taskbook.model.heads.number import NumberHead
from taskbook.training import centring
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import Callback
from taskbook.training.learners.ensemble import Ensemble

# The skewness from which each is worth a trial.
LEAST_SKEWNESS: dict[WarpKind, float] = {"root": 0.3, "log": 1.0}
# Over a narrower span than this ratio, a root or a logarithm is all but straight.
LEAST_RATIO = 2.0
FEWEST_ROWS = 12
TRIAL_ROWS = 3000
TRIAL_LEARNER = Ensemble(members=5, patience=60)


def choose(data: Dataset, callback: Callback) -> dict[str, Warp]:
    """Return the warp of each target that is learnt better on one, by its key."""
    trials = [_trial(data, kind) for kind in LEAST_SKEWNESS]
    if not any(trials):
        return {}
    sample = data[np.sort(np.random.default_rng(0).permutation(len(data))[:TRIAL_ROWS])]
    plain = _unseen(sample, callback)
    tried = [_unseen(sample.with_header(warps=warps), callback) for warps in trials if warps]
    chosen = {}
    for head in data.heads:
        key = head.target.key
        warped = [unseen for unseen in tried if key in unseen.data.header.warps]
        if warped and plain.scorable_rows(head).any():
            best = min([plain, *warped], key=lambda unseen: _badness(head, unseen))
            chosen[key] = best.data.warp(head)
    return chosen


def seconds_to_choose(data: Dataset) -> float:
    """Return about how long `choose` will take on this machine."""
    tried = sum(bool(_trial(data, kind)) for kind in LEAST_SKEWNESS)
    fit_sizes = [min(len(data), TRIAL_ROWS)] * (1 + tried)
    return TRIAL_LEARNER.estimate(data, fit_sizes).seconds if tried else 0


def _trial(data: Dataset, kind: WarpKind) -> dict[str, Warp]:
    """Return a warp of this kind for each target that it might suit.

    A tolerance is in a target's own units, so a target that has one is learnt in those.
    """
    warps = {}
    for head in data.heads:
        y = data.y[data.weight[:, head.position] > 0, head.position]
        is_free = isinstance(head, NumberHead) and not data.header.tolerances.get(head.target.key)
        is_wide = len(y) >= FEWEST_ROWS and np.ptp(y) > 0 and y.max() > LEAST_RATIO * y.min()
        if is_free and is_wide and _skewness(y) > LEAST_SKEWNESS[kind]:
            warps[head.target.key] = Warp.suiting(kind, y)
    return warps


def _skewness(y: Floats) -> float:
    scaled = (y - y.min()) / np.ptp(y)  # Or the cubes might overflow.
    return float(np.mean((scaled - scaled.mean()) ** 3) / scaled.std() ** 3)


def _unseen(data: Dataset, callback: Callback) -> HeldOut:
    fit = centring.centred(TRIAL_LEARNER.fit(data, callback), data)
    return HeldOut(data, fit.out_of_fold)


def _badness(head: Head, unseen: HeldOut) -> float:
    """Return the product of two errors: one that large cases decide, and one that all share in."""
    misses = np.sqrt(unseen.losses(head))
    return float(unseen.error(head) * np.sqrt(misses).mean() ** 2)
