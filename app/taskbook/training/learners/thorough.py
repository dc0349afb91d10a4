"""The thorough recipe: the default, with as much more effort as its time allows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from taskbook.model.dataset import Dataset
from taskbook.model.report import Timing
from taskbook.training.learners.base import (
    Callback,
    FittedModel,
    NetworkLearner,
    ScalableLearner,
    ignore_progress,
)

# Beyond this the teachers of a wide book would fill the memory.
MOST_EFFORT = 100


@dataclass(frozen=True)
class Thorough(NetworkLearner):
    default: ScalableLearner
    budget: float  # Seconds for the whole run.
    fit_count: int  # The fits that share them.

    standing = 2

    def estimate(self, sample: Dataset, fit_sizes: Sequence[int]) -> Timing:
        plain = self.default.estimate(sample, fit_sizes).seconds
        return Timing(seconds=min(max(self.budget, plain), (1 + MOST_EFFORT) * plain))

    def fit(self, data: Dataset, callback: Callback = ignore_progress) -> FittedModel:
        """Time the default on these rows, and fit again if there is time for twice its effort."""
        started = time.perf_counter()
        plain = self.default.fit(data, callback)
        effort = int(self.budget / self.fit_count / (time.perf_counter() - started)) - 1
        if effort < 2:
            return plain
        return self.default.with_effort(min(effort, MOST_EFFORT)).fit(data, callback)
