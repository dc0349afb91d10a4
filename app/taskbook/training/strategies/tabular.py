"""Training on a table of records."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from taskbook.messages import Message
from taskbook.methods.arrays import Floats
from taskbook.model.bundle import Bundle
from taskbook.model.calibration import Calibration
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head
from taskbook.model.report import Score, ScoredBy
from taskbook.training import (
    calibration,
    centring,
    diagnostics,
    drift,
    outliers,
    review,
    splits,
    warps,
)
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import Callback, FittedModel
from taskbook.training.learners.constant import Constant
from taskbook.training.learners.distilled import Distilled
from taskbook.training.splits import Split
from taskbook.training.strategies.base import Prepared, Strategy


@dataclass(frozen=True)
class TabularStrategy(Strategy):
    """Each row is a record."""

    default_network = Distilled()
    baseline = Constant()
    can_subsample = True

    @cached_property
    def single_split(self) -> Split | None:
        if self.data.split_rule.forward:
            return splits.forward(self.data)
        return splits.hashed(self.data)

    @cached_property
    def splits(self) -> list[Split]:
        return [self.single_split] if self.single_split else splits.cross_validation(self.data)

    def prepare(self, callback: Callback) -> Prepared:
        cleaned, left_out = outliers.remove(self.data)
        return Prepared(cleaned.with_header(warps=warps.choose(cleaned, callback)), left_out)

    def seconds_to_prepare(self) -> float:
        return warps.seconds_to_choose(self.data)

    def as_prepared_for(self, bundle: Bundle) -> Self:
        cleaned, _ = outliers.remove(self.data)
        data = cleaned.with_header(warps=bundle.model.warps, split_rule=bundle.split_rule)
        return replace(self, data=data)

    def drifting(self, fit: FittedModel) -> list[Head]:
        unseen = HeldOut(self.data, drift.as_if_asked_now(fit, self.data))
        return [head for head in self.data.heads if drift.follows_date(head, unseen)]

    def centred(self, fit: FittedModel, data: Dataset) -> FittedModel:
        return centring.centred(fit, data)

    def calibrate(self, fit: FittedModel, held: HeldOut) -> Calibration:
        # A classic network learns on no warp, and may answer below the origin of one.
        data = self.data.with_header(warps=fit.model.warps)
        return calibration.for_table(
            HeldOut(data, fit.out_of_fold),
            replace(held, data=data[self.tested]),
            self.tested,
            is_newest=self.scored_by is ScoredBy.NEWEST,
        )

    def warnings(self, scores: Mapping[str, Score]) -> list[Message]:
        return [*review.target_warnings(self.data, scores), *diagnostics.leaks(self.data)]

    def record_predictions(self, fit: FittedModel) -> Floats:
        return fit.out_of_fold
