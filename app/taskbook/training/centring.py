"""Moves a fitted model's answers to where they are right on average, whatever its learner.

A number that was learnt on a warped scale comes back too low. And under a forward split, a model
of all the records is moved to the level of the newest.
"""

from dataclasses import replace

import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head, OutputScale
from taskbook.model.heads.number import NumberHead
from taskbook.model.losses import beyond_chance
from taskbook.training import drift, splits
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import FittedModel

# Added to each level's count, so that one with no records has a finite shift.
PRIOR_COUNT = 0.5
# A greater change in a level's odds is more likely a batch of picked cases than a trend.
GREATEST_ODDS_FACTOR = 4.0
FITTING_ROUNDS = 20


def centred(fit: FittedModel, data: Dataset) -> FittedModel:
    """Return a fit on `data`, with its out-of-fold predictions, moved."""
    for head in data.heads:
        if isinstance(head, NumberHead):
            fit = _at_the_mean(fit, data, head)
    if data.split_rule.forward and drift.has_dates(data.time):
        newest = splits.newest(data)
        unseen = HeldOut(data[newest], fit.out_of_fold[newest])
        for head in data.heads:
            fit = _at_the_level_of(unseen, fit, head)
    return fit


def _at_the_mean(fit: FittedModel, data: Dataset, head: NumberHead) -> FittedModel:
    """Scale the answers' heights above the warp's origin, so that they add up to the verdicts'."""
    warp = fit.model.scales[head.position].warp
    if warp.kind == "none":
        return fit
    predicted, y = HeldOut(data, fit.out_of_fold).scorable(head)
    total_height = (predicted - warp.origin).sum()
    if not total_height > 0 or not (y > warp.origin).any():
        return fit
    gain = (y - warp.origin).sum() / total_height
    if warp.kind == "log":
        return _rescaled(fit, head, shift=np.log(gain))
    return _rescaled(fit, head, factor=np.sqrt(gain))


def _at_the_level_of(unseen: HeldOut, fit: FittedModel, head: Head) -> FittedModel:
    predicted, y = unseen.scorable(head)
    if len(y) < 2:
        return fit
    if isinstance(head, NumberHead):
        errors = head.errors(predicted, y, fit.model.scales[head.position].warp)
        [shift] = beyond_chance(errors.mean(axis=0), errors.var(axis=0, ddof=1) / len(y))
        return _rescaled(fit, head, shift=shift)
    return _with_odds(fit, head, _log_odds_factors(predicted, y))


def _log_odds_factors(chances: Floats, y: Floats) -> Floats:
    """Return the change in each level's odds that makes the chances add up to its count."""
    counts = np.bincount(y.astype(int), minlength=chances.shape[1]) + PRIOR_COUNT
    log_factors = np.zeros(len(counts))
    for _ in range(FITTING_ROUNDS):
        log_factors += np.log(
            counts / (_reweighted(chances, log_factors).sum(axis=0) + PRIOR_COUNT)
        )
    log_factors -= log_factors[counts.argmax()]
    information = (chances * (1 - chances)).sum(axis=0) + PRIOR_COUNT
    reach = np.log(GREATEST_ODDS_FACTOR)
    return np.clip(beyond_chance(log_factors, 1 / information), -reach, reach)


def _reweighted(chances: Floats, log_factors: Floats) -> Floats:
    odds = chances * np.exp(log_factors)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def _rescaled(
    fit: FittedModel, head: NumberHead, factor: float = 1.0, shift: float = 0.0
) -> FittedModel:
    """Return the fit with a number's warped answers multiplied by `factor`, plus `shift`."""
    scales = list(fit.model.scales)
    old = scales[head.position]
    centre = float(factor * old.centre + shift)
    scales[head.position] = OutputScale(centre, float(factor * old.spread), old.warp)
    moved = old.warp.inverse(factor * old.warp.forward(fit.out_of_fold[:, head.columns]) + shift)
    out_of_fold = fit.out_of_fold.copy()
    out_of_fold[:, head.columns] = np.clip(moved, head.low, head.high)
    return replace(fit, model=replace(fit.model, scales=scales), out_of_fold=out_of_fold)


def _with_odds(fit: FittedModel, head: Head, log_factors: Floats) -> FittedModel:
    """Return the fit with the odds of each of a choice's levels multiplied."""
    network = fit.model.network
    bias = network.skip.bias.copy()
    bias[..., head.columns] += log_factors / fit.model.scales[head.position].spread
    moved = replace(network, skip=replace(network.skip, bias=bias))
    out_of_fold = fit.out_of_fold.copy()
    out_of_fold[:, head.columns] = _reweighted(fit.out_of_fold[:, head.columns], log_factors)
    return replace(fit, model=replace(fit.model, network=moved), out_of_fold=out_of_fold)
