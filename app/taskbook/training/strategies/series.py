"""Training on the windows of a series."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from taskbook.errors import Invalid
from taskbook.messages import Message
from taskbook.model.calibration import Calibration
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.model.report import Score
from taskbook.spec.series import Series
from taskbook.training import (
    calibration,
    splits,
)
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import Callback, FittedModel
from taskbook.training.learners.ensemble import Ensemble
from taskbook.training.learners.seasonal_naive import SeasonalNaive
from taskbook.training.splits import Split
from taskbook.training.strategies.base import Prepared, Strategy


@dataclass(frozen=True)
class SeriesStrategy(Strategy):
    """Each row is a window. Neighbouring windows are alike, so only later ones can judge a fit."""

    series: Series

    # Only the server runs this model, and a window has no unknowns, so it needs no student.
    default_network = Ensemble()
    baseline = SeasonalNaive()
    can_subsample = False

    @cached_property
    def single_split(self) -> Split | None:
        # A window's facts reach `ahead` steps past it, into the test rows if it is any nearer.
        return splits.forward(self.data, embargo=self.series.ahead)

    @property
    def splits(self) -> list[Split]:
        if self.single_split is None:
            raise Invalid("There are too few windows to check a forecast against later readings.")
        return [self.single_split]

    @property
    def tested_from(self) -> float:
        return float(self.data.time[self.tested].min())

    def prepare(self, callback: Callback) -> Prepared:
        """Leave out the windows that have no scale, as no model has a say in their forecasts."""
        if self.data.scale is None:
            return Prepared(self.data)
        scaled = self.data[self.data.scale > 0]
        is_enough = len(scaled) > 0 and replace(self, data=scaled).single_split is not None
        return Prepared(scaled if is_enough else self.data)

    def in_own_units(self, held: HeldOut) -> HeldOut:
        data = held.data
        if data.scale is None or data.unscaled_y is None:
            return held
        return HeldOut(replace(data, y=data.unscaled_y), held.predicted * data.scale[:, None])

    def calibrate(self, fit: FittedModel, held: HeldOut) -> Calibration:
        """Leave out the windows that repeat exactly, which would narrow all the others' margins."""
        moving = np.flatnonzero(np.nan_to_num(held.data.y).any(axis=1))
        if len(moving) >= FEWEST_GROUPS:
            held = HeldOut(held.data[moving], held.predicted[moving])
        return calibration.for_series(held)

    def warnings(self, scores: Mapping[str, Score]) -> list[Message]:
        """Warn of nothing, as a series that is not learnt falls back on its last season."""
        return []

    def record_predictions(self, fit: FittedModel) -> None:
        return None
