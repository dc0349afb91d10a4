"""The head of a target that is a number."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from taskbook.methods.arrays import Flags, Floats
from taskbook.methods.warping import Warp
from taskbook.model.heads.base import Head, LoggedScore, OutputScale
from taskbook.model.misses import Misses
from taskbook.model.report import Diagnostics, Metric

DRAWN_ROWS = 400


@dataclass(frozen=True)
class NumberHead(Head):
    """It has one column, the value, which it keeps between `low` and `high`."""

    low: float
    high: float

    metric = Metric.RMSE

    def read(self, outputs: Floats, scale: OutputScale) -> Floats:
        value = scale.warp.inverse(scale.centre + scale.spread * outputs.mean(axis=0))
        return np.asarray(np.clip(value, self.low, self.high))

    def likeliest(self, predicted: Floats) -> Floats:
        return predicted[:, 0]

    @property
    def detail_names(self) -> list[str]:
        return ["low", "high"]

    def errors(self, predicted: Floats, y: Floats, warp: Warp) -> Floats:
        return warp.forward(y[:, None]) - warp.forward(predicted)

    def losses(self, predicted: Floats, y: Floats) -> Floats:
        return np.asarray((predicted[:, 0] - y) ** 2)

    def error(self, mean_loss: float) -> float:
        return math.sqrt(max(mean_loss, 0.0))

    def score_logged(self, logged: Mapping[str, Any], verdict: float) -> LoggedScore:
        return LoggedScore(
            loss=(logged["value"] - verdict) ** 2,
            covered=logged["low"] <= verdict <= logged["high"],
        )

    def diagnose(self, predicted: Floats, y: Floats) -> Diagnostics:
        drawn = np.random.default_rng(0).permutation(len(y))[:DRAWN_ROWS]
        return Diagnostics(actual=y[drawn].tolist(), predicted=predicted[drawn, 0].tolist())

    def misses(self, predicted: Floats, y: Floats) -> Misses:
        return Misses.of_numbers(predicted[:, 0], y)

    def neighbour_error(self, y: Floats, paired: Flags, across_values: bool) -> float:
        steps = np.diff(y)[paired]
        # A difference of two rows has twice the variance of one.
        return float(np.sqrt(np.mean(steps**2) / 2) / y.std())
