"""The baseline of a series: the last season, repeated."""

import numpy as np

from taskbook.model.dataset import Dataset
from taskbook.model.encoding import Encoder
from taskbook.model.heads import OutputScale
from taskbook.model.network import Layer, Model, Network
from taskbook.model.report import LearnerName
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import Callback, FittedModel, Learner, ignore_progress


class SeasonalNaive(Learner):
    """A series' targets are measured from the seasonal-naive forecast, so this answers 0."""

    name = LearnerName.BASELINE

    def fit(self, data: Dataset, callback: Callback = ignore_progress) -> FittedModel:
        steps_ahead = len(data.spec.targets)
        network = Network([], Layer.zero(steps_ahead))
        model = Model(data.spec, Encoder(parts=[]), network, [OutputScale()] * steps_ahead)
        return FittedModel(model, np.zeros((len(data), steps_ahead)))

    def beats(self, held: HeldOut, best: HeldOut, standing: float) -> bool:
        """Return True if it is no worse over all the steps together, as it is the safer one."""
        return _total_loss(held) <= _total_loss(best)


def _total_loss(held: HeldOut) -> float:
    return float(sum(losses.sum() for losses in held.losses_by_target()))
