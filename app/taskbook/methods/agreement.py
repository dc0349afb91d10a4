"""How far experts agree, and how reliable each is. `votes` is (records, experts), NaN for none."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from scipy.special import softmax

from taskbook.methods.arrays import Floats

ROUNDS = 30

Scale = Literal["nominal", "ordinal", "interval"]


def krippendorff_alpha(votes: Floats, scale: Scale) -> float | None:
    """Return α = 1 − observed disagreement / disagreement by chance, or None if it is undefined.

    >>> krippendorff_alpha(np.array([[0.0, 0], [1, 1], [1, np.nan]]), "nominal")
    1.0
    """
    votes = votes[(~np.isnan(votes)).sum(axis=1) > 1]
    present = ~np.isnan(votes)
    if len(np.unique(votes[present])) < 2:
        return None
    if scale == "ordinal":
        # The ordinal distance between two levels is the distance between their mid-ranks.
        votes = scipy.stats.rankdata(votes, nan_policy="omit").reshape(votes.shape)
    counts, total = present.sum(axis=1), present.sum()
    if scale == "nominal":
        tally = np.stack(
            [(votes == level).sum(axis=1) for level in np.unique(votes[present])], axis=1
        )
        within, overall = (
            counts**2 - (tally**2).sum(axis=1),
            total**2 - (tally.sum(axis=0) ** 2).sum(),
        )
    else:
        within, overall = counts**2 * np.nanvar(votes, axis=1), total**2 * np.nanvar(votes)
    return float(1 - (within / (counts - 1)).sum() * (total - 1) / overall)


@dataclass(frozen=True)
class Confusions:
    prior: Floats  # (levels,)
    matrices: Floats  # (experts, true level, level given)

    def posterior(self, votes: Floats) -> Floats:
        """Return each record's probability of each level."""
        logs = np.tile(np.log(self.prior), (len(votes), 1))
        for matrix, own in zip(self.matrices, votes.T, strict=True):
            voted = ~np.isnan(own)
            logs[voted] += np.log(matrix[:, own[voted].astype(int)]).T
        return softmax(logs, axis=1)


def dawid_skene(votes: Floats, levels: int) -> Confusions:
    """Estimate each expert's confusions together with the true levels, starting from the majority.

    Each row of a matrix is drawn toward the expert's overall accuracy, as by ten more votes, or
    a rare level would be judged on a handful.
    """
    given = votes[:, :, None] == np.arange(levels)
    truth = given.sum(axis=1) / given.sum(axis=(1, 2))[:, None]
    for _ in range(ROUNDS):
        counts = np.tensordot(truth, given, axes=(0, 0)).transpose(1, 0, 2)
        right = (np.trace(counts, axis1=1, axis2=2) + 4) / (counts.sum(axis=(1, 2)) + 5)
        right = right[:, None, None]
        smoothed = counts + 10 * np.where(np.eye(levels), right, (1 - right) / (levels - 1))
        found = Confusions(
            (truth.sum(axis=0) + 1) / (len(truth) + levels),
            smoothed / smoothed.sum(axis=2, keepdims=True),
        )
        truth = found.posterior(votes)
    return found


@dataclass(frozen=True)
class Errors:
    bias: Floats  # (experts,)
    spread: Floats

    def consensus(self, votes: Floats) -> Floats:
        """Return each record's mean of the unbiased votes, weighted by 1 / spread²."""
        weights = ~np.isnan(votes) / self.spread**2
        return np.asarray(np.nansum((votes - self.bias) * weights, axis=1) / weights.sum(axis=1))


def bias_and_spread(votes: Floats) -> Errors:
    """Estimate each expert's constant offset and scatter, by expectation-maximisation.

    Votes cannot show an offset that all share, so the biases' weighted mean is taken to be 0.
    """
    present = ~np.isnan(votes)
    counts = np.maximum(present.sum(axis=0), 1)
    truth = np.nanmedian(votes, axis=1)
    pooled = max(float(np.nanmean((votes - truth[:, None]) ** 2)), 1e-12)
    doubt = pooled / present.sum(axis=1)
    for _ in range(ROUNDS):
        offsets = np.nan_to_num(votes - truth[:, None])
        bias = offsets.sum(axis=0) / counts
        scatter = (((offsets - bias) ** 2 + doubt[:, None]) * present).sum(axis=0)
        variance = (scatter + pooled / 2) / (counts + 0.5)
        found = Errors(bias - np.average(bias, weights=counts / variance), np.sqrt(variance))
        truth, doubt = found.consensus(votes), 1 / (present / variance).sum(axis=1)
    return found
