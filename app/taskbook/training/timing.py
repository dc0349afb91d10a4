"""How long each stage of a run will take, from a moment's trial on this machine.

a pass of gradient descent over R records:  k2·n·R
a sweep of scanning W weights at a points:  k3·R·a·W
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from taskbook.messages import Message
from taskbook.messages import training as messages
from taskbook.model.dataset import Dataset
from taskbook.model.recipe import Recipe
from taskbook.model.report import Timing
from taskbook.training.candidates import network_for
from taskbook.training.learners.base import NetworkLearner
from taskbook.training.rival import Rival
from taskbook.training.strategies import Strategy, strategy_for
from taskbook.training.tracking import Plan

TRIAL_ROWS = 2000
# Calibrating is too small a part of a run to be worth a trial.
SECONDS_TO_WEIGH_A_PARAMETER = 0.017


def scoring_stages(strategy: Strategy) -> list[Message]:
    """Return the stage of the fit on each split."""
    folds = len(strategy.splits)
    if folds == 1:
        return [messages.Scoring()]
    return [messages.ScoringFold(fold=fold + 1, folds=folds) for fold in range(folds)]


@dataclass(frozen=True)
class Estimate:
    """The seconds that each part of a run should take."""

    network: Timing  # Of its one fit on all the rows.
    preparing: float
    calibrating: float
    rival_fit: float | None  # The same as `network`, or None if there is no rival.

    @classmethod
    def of(cls, strategy: Strategy, recipe: Recipe, rival: Rival | None = None) -> Self:
        data = strategy.data
        sample = data[np.argsort(data.group)[:: len(data) // TRIAL_ROWS + 1]]
        network = network_for(recipe, strategy)
        shares = [1, *strategy.split_shares]
        sizes = [len(data), *(int(split.train.sum()) for split in strategy.splits)]
        timing = network.estimate(sample, sizes)
        timing.seconds /= sum(shares)

        rival_fit = 0.0 if rival else None
        refitted = rival.learner_to_refit(strategy) if rival else None
        if refitted == network:
            rival_fit = timing.seconds
        elif isinstance(refitted, NetworkLearner):
            rival_fit = refitted.estimate(sample, [len(data)]).seconds
        calibrating = SECONDS_TO_WEIGH_A_PARAMETER * data.spec.n * len(strategy.splits) ** 0.5
        return cls(timing, strategy.seconds_to_prepare(), calibrating, rival_fit)

    def plan(self, strategy: Strategy) -> Plan:
        """Return the stages of the whole run."""
        first: Plan = {
            messages.Preparing(): self.preparing,
            messages.Fitting(): self.network.seconds,
        }
        return first | self.plan_after_fit(strategy)

    def plan_after_fit(self, strategy: Strategy) -> Plan:
        """Return the stages that follow the fit on all the rows, which may change the splits."""
        shares = strategy.split_shares
        plan = {
            stage: share * self.network.seconds
            for stage, share in zip(scoring_stages(strategy), shares, strict=True)
        }
        plan[messages.Calibrating()] = self.calibrating
        if self.rival_fit is not None:
            plan[messages.Comparing()] = sum(shares) * self.rival_fit
        return plan

    def total(self, strategy: Strategy) -> Timing:
        return self.network.model_copy(update={"seconds": sum(self.plan(strategy).values())})


def estimate(data: Dataset, recipe: Recipe) -> Timing:
    """Return the time from the start of a book's first run by this recipe until it serves."""
    strategy = strategy_for(data)
    return Estimate.of(strategy, recipe).total(strategy)
