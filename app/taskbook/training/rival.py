"""Compares a new model with the one that serves, on rows that neither has seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from taskbook.messages import Message
from taskbook.messages.training import WorseThanServing
from taskbook.methods.arrays import Flags
from taskbook.model.bundle import Bundle
from taskbook.model.dataset import Dataset
from taskbook.model.grouping import FEWEST_GROUPS
from taskbook.model.losses import clearly_above
from taskbook.model.network import Model
from taskbook.model.recipe import Recipe
from taskbook.training.candidates import network_for, winner_named
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import Callback, Learner
from taskbook.training.splits import Split
from taskbook.training.strategies import Strategy, strategy_for

# A new model is held back only if it is worse than the serving one by so many standard errors.
HOLD_BACK_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class Rival:
    """The run that serves."""

    bundle: Bundle
    scorer: Bundle | None  # Its twin that never saw its test rows. A small book keeps none.
    recipe: Recipe
    winner: str
    load_dataset: Callable[[], Dataset | None]  # None if an erasure has just deleted it.

    def holds_back(self, strategy: Strategy, new: HeldOut, callback: Callback) -> Message | None:
        """Return why the serving model should stay, if the new one is clearly worse."""
        scorer = strategy.comparable_model(self.scorer)
        models = [scorer] if scorer else self._refitted(strategy, callback)
        first = new.data.heads[0]
        losses = new.losses(first)
        if not models or not len(losses):
            return None
        rival_losses = strategy.held_out(models).losses(first)
        is_worse = clearly_above(losses, rival_losses, HOLD_BACK_STANDARD_ERRORS)
        return WorseThanServing() if is_worse else None

    def _refitted(self, strategy: Strategy, callback: Callback) -> list[Model]:
        """Fit the serving model again for each split, from its own records less those tested.

        Return no models if it answers another question, or too few of its records are left.
        """
        learner = self.learner_to_refit(strategy)
        stored = self.load_dataset() if learner else None
        if learner is None or stored is None:
            return []
        data = strategy.data
        old_strategy = strategy_for(stored).as_prepared_for(self.bundle)
        old = old_strategy.data
        kept = [_may_train(old, data, split) for split in strategy.splits]
        if any(len(np.unique(old.group[rows])) < FEWEST_GROUPS for rows in kept):
            return []
        return [old_strategy.fit(learner, old[rows], callback).model for rows in kept]

    def learner_to_refit(self, strategy: Strategy) -> Learner | None:
        """Return the learner that won, if the comparison has to fit it again.

        The default stands in for a search, which takes too long.
        """
        data = strategy.data
        is_alike = self.bundle.answers_cases and data.split_rule.series is None
        if not (is_alike and self.bundle.model.suits(data.spec)):
            return None
        if strategy.comparable_model(self.scorer):
            return None
        recipe = self.recipe if self.recipe.is_classic else Recipe()
        return winner_named(self.winner, network_for(recipe, strategy))


def _may_train(old: Dataset, new: Dataset, split: Split) -> Flags:
    """Return the rows of an old dataset that give away none of a new split's test rows."""
    trains_now = np.isin(old.record_id, new.record_id[split.train])
    is_gone = ~np.isin(old.record_id, new.record_id)
    is_like_a_test_row = np.isin(old.group, new.group[split.test])
    if new.split_rule.forward:
        is_like_a_test_row |= old.time >= new.time[split.test].min()
    return np.asarray(trains_now | (is_gone & ~is_like_a_test_row))
