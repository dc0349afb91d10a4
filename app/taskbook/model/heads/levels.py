"""The head of a target that is one of some levels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from taskbook.methods.arrays import Flags, Floats
from taskbook.methods.warping import Warp
from taskbook.model.coding import at_verdicts, level_name
from taskbook.model.heads.base import Head, LoggedScore, OutputScale
from taskbook.model.misses import Misses
from taskbook.model.report import Confusion, Diagnostics, Metric, ReliabilityBin

# So that one confident mistake has a finite log loss.
LEAST_PROBABILITY = 1e-7
RELIABILITY_BINS = 5


@dataclass(frozen=True)
class LevelsHead(Head):
    """It has one column a level, with that level's probability."""

    metric = Metric.LOG_LOSS

    @cached_property
    def level_names(self) -> list[str]:
        return [level_name(level) for level in self.target.options]

    def read(self, outputs: Floats, scale: OutputScale) -> Floats:
        return np.asarray(softmax(scale.spread * outputs, axis=-1).mean(axis=0))

    def likeliest(self, predicted: Floats) -> Floats:
        return np.asarray(predicted.argmax(axis=1), dtype=float)

    @property
    def detail_names(self) -> list[str]:
        return [f"p {name}" for name in self.level_names]

    def errors(self, predicted: Floats, y: Floats, warp: Warp) -> Floats:
        return np.asarray((y[:, None] == np.arange(predicted.shape[1])) - predicted)

    def losses(self, predicted: Floats, y: Floats) -> Floats:
        return np.asarray(-np.log(np.maximum(at_verdicts(predicted, y), LEAST_PROBABILITY)))

    def error(self, mean_loss: float) -> float:
        return max(float(mean_loss), 0.0)

    def score_logged(self, logged: Mapping[str, Any], verdict: str | bool) -> LoggedScore:
        name = level_name(verdict)
        chance = max(logged["probabilities"].get(name, 0), LEAST_PROBABILITY)
        is_right = chance >= max(logged["probabilities"].values())
        return LoggedScore(-math.log(chance), name in logged["plausible"], is_right)

    def accuracy(self, predicted: Floats, y: Floats) -> float:
        return float((self.likeliest(predicted) == y).mean())

    def diagnose(self, predicted: Floats, y: Floats) -> Diagnostics:
        show = self.target.column.show
        pairs, counts = np.unique([y, self.likeliest(predicted)], axis=1, return_counts=True)
        confusions = [
            Confusion(show(verdict), show(answer), count)
            for (verdict, answer), count in zip(pairs.T.tolist(), counts.tolist(), strict=True)
        ]
        return Diagnostics(confusions=confusions, reliability=_reliability(predicted, y))

    def misses(self, predicted: Floats, y: Floats) -> Misses:
        return Misses.of_levels(predicted, y, self.level_names)

    def neighbour_error(self, y: Floats, paired: Flags, across_values: bool) -> float:
        steps = np.diff(y)[paired]
        shares = np.bincount(y.astype(int)) / len(y)
        unavoidable = int(np.count_nonzero(shares)) - 1 if across_values else 0
        disagreements = max(int(np.count_nonzero(steps)) - unavoidable, 0)
        disagreement_by_chance = 1 - shares @ shares
        return math.sqrt(disagreements / len(steps) / disagreement_by_chance)


def _reliability(predicted: Floats, y: Floats) -> list[ReliabilityBin]:
    """Sort the probabilities of all levels into bins, and see how often each bin's came true."""
    chances = predicted.ravel()
    came_true = (y[:, None] == np.arange(predicted.shape[1])).ravel()
    bins = np.minimum(chances * RELIABILITY_BINS, RELIABILITY_BINS - 1).astype(int)
    masks = (bins == number for number in np.unique(bins))
    return [
        ReliabilityBin(chances[in_bin].mean(), came_true[in_bin].mean(), int(in_bin.sum()))
        for in_bin in masks
    ]
