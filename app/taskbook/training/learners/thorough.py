"""The thorough recipe: the default, with as much more effort as its time allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

from taskbook.model.dataset import Dataset
from taskbook.model.report import Timing
from taskbook.training.learners.base import (
    Callback,
    FittedModel,
    NetworkLearner,
    ScalableLearner,
    ignore_progress,
)

LEAST_EFFORT = 1.5
MOST_EFFORT = 100


@dataclass
class Thorough(NetworkLearner):
    """Its first fit sets the effort, so that the fits that score a model are made as it was."""

    default: ScalableLearner
    budget: float  # Seconds for the whole run.
    fits: float  # The run's fits, counted in those on all its rows.
    _chosen: ScalableLearner | None = None

    standing = 2

    @property
    def lacked_time(self) -> bool:
        return self._chosen is self.default

    def estimate(self, sample: Dataset, fit_sizes: Sequence[int]) -> Timing:
        plain = self.default.estimate(sample, fit_sizes).seconds
        return Timing(seconds=min(max(self.budget, plain), MOST_EFFORT * plain))

    def fit(self, data: Dataset, callback: Callback = ignore_progress) -> FittedModel:
        if self._chosen is None:
            started = perf_counter()
            plain = self.default.fit(data, callback)
            seconds = perf_counter() - started
            effort = (self.budget - seconds) / (self.fits * seconds)
            if effort < LEAST_EFFORT:
                self._chosen = self.default
                return plain
            self._chosen = self.default.with_effort(min(effort, MOST_EFFORT))
        return self._chosen.fit(data, callback)
