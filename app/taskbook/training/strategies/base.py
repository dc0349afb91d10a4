"""What every strategy does with a dataset: prepare it, split it, score and calibrate."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from taskbook.messages import Message
from taskbook.messages.training import OutliersLeftOut
from taskbook.methods.arrays import Flags, Floats
from taskbook.model.bundle import Bundle
from taskbook.model.calibration import Calibration
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head
from taskbook.model.network import Model
from taskbook.model.report import Score, ScoredBy
from taskbook.training.held_out import FoldModel, HeldOut
from taskbook.training.learners.base import (
    Callback,
    FittedModel,
    Learner,
    ScalableLearner,
    ignore_progress,
)
from taskbook.training.splits import Split, fit_share


@dataclass(frozen=True)
class Prepared:
    """A dataset that is ready to be learnt."""

    data: Dataset
    outliers: dict[str, list[int]] = field(default_factory=dict)  # As `Report` has them.

    @property
    def notes(self) -> list[Message]:
        """What the admin should know of it."""
        return [
            OutliersLeftOut(target=target.name, records=len(self.outliers[target.key]))
            for target in self.data.spec.targets
            if target.key in self.outliers
        ]


@dataclass(frozen=True)
class Strategy(ABC):
    """A dataset, with the way to split it, the baseline to beat on it and the way to calibrate."""

    data: Dataset

    default_network: ClassVar[ScalableLearner]
    baseline: ClassVar[Learner]
    # True if a random part of the rows is like a smaller book, as a learning curve assumes.
    can_subsample: ClassVar[bool]

    @property
    @abstractmethod
    def single_split(self) -> Split | None:
        """The one split to score on, or None if the book is too small to spare any rows."""

    @property
    @abstractmethod
    def splits(self) -> list[Split]:
        """The splits to score on."""

    @abstractmethod
    def calibrate(self, fit: FittedModel, held: HeldOut) -> Calibration:
        """Return the calibration of a learner, from its fit on all the rows and its score."""

    @abstractmethod
    def warnings(self, scores: Mapping[str, Score]) -> list[Message]:
        """Return what everyone who asks the model should know."""

    @abstractmethod
    def record_predictions(self, fit: FittedModel) -> Floats | None:
        """Return the predictions to show beside the book's records, if the rows are those."""

    @property
    def tested_from(self) -> float | None:
        """The time from which a series' windows are test rows."""
        return None

    @property
    def scored_by(self) -> ScoredBy:
        if len(self.splits) > 1:
            return ScoredBy.FOLDS
        return ScoredBy.NEWEST if self.data.split_rule.forward else ScoredBy.TEST_MASK

    @property
    def tested(self) -> Flags:
        """The rows that some split scores on."""
        return np.asarray(np.any([split.test for split in self.splits], axis=0))

    @property
    def split_shares(self) -> list[float]:
        """The time of a fit on each split, as a share of that on all the rows."""
        return [fit_share(int(split.train.sum()), len(self.data)) for split in self.splits]

    def prepare(self, callback: Callback) -> Prepared:
        """Return the dataset without what would mislead a learner, and on the best scales."""
        return Prepared(self.data)

    def seconds_to_prepare(self) -> float:
        """Return about how long `prepare` will take."""
        return 0

    def as_prepared_for(self, bundle: Bundle) -> Self:
        """Return the strategy by which a bundle was trained on the dataset, with no new trial."""
        return replace(self, data=self.prepare(ignore_progress).data)

    def drifting(self, fit: FittedModel) -> list[Head]:
        """Return the targets on which the errors of a fit on all the rows follow the date."""
        return []

    def scoring_the_newest(self) -> Self:
        """Return this strategy with a forward split."""
        split_rule = self.data.split_rule.model_copy(update={"forward": True})
        return replace(self, data=self.data.with_header(split_rule=split_rule))

    def fit(self, learner: Learner, data: Dataset, callback: Callback) -> FittedModel:
        """Fit a learner on some of the rows, as the model that answers is fitted on all."""
        return self.centred(learner.fit(data, callback), data)

    def centred(self, fit: FittedModel, data: Dataset) -> FittedModel:
        """Return a fit on `data` with its answers moved to where they are right on average."""
        return fit

    def score(self, learner: Learner, callback: Callback) -> HeldOut:
        """Fit a learner on each split, and return its predictions for the test rows."""
        fits = (self.fit(learner, self.data[split.train], callback) for split in self.splits)
        return self.held_out([fit.model for fit in fits])

    def held_out(self, models: Sequence[Model]) -> HeldOut:
        """Return the test rows' predictions by these models, which are one for each split."""
        tested = self.tested
        pairs = zip(models, self.splits, strict=True)
        folds = [FoldModel(model, split.test[tested]) for model, split in pairs]
        return HeldOut.by_folds(folds, self.data[tested])

    def in_own_units(self, held: HeldOut) -> HeldOut:
        """Return held-out verdicts and predictions in the units that a report gives."""
        return held

    def comparable_model(self, scorer: Bundle | None) -> Model | None:
        """Return an earlier scorer's model if it suits this dataset and never saw its test rows."""
        if scorer is None or self.single_split is None:
            return None
        if scorer.split_rule != self.data.split_rule or not scorer.model.suits(self.data.spec):
            return None
        return scorer.model
