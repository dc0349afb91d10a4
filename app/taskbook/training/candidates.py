"""The learners that compete in a run, and the rule that picks the one that answers."""

from collections.abc import Sequence
from typing import NamedTuple

from taskbook.model.network import Model
from taskbook.model.recipe import Recipe
from taskbook.training.held_out import HeldOut
from taskbook.training.learners.base import Learner, NetworkLearner
from taskbook.training.learners.classic import Classic
from taskbook.training.learners.linear import Linear
from taskbook.training.learners.thorough import Thorough
from taskbook.training.strategies import Strategy

# Every run scores these after its recipe's network, and before its strategy's baseline.
CHALLENGERS: tuple[Learner, ...] = (Linear(),)


class Candidate(NamedTuple):
    """A learner, with its predictions for the test rows."""

    learner: Learner
    held: HeldOut


def network_for(recipe: Recipe, strategy: Strategy, start: Model | None = None) -> NetworkLearner:
    """Return the learner that a recipe names. A classic network resumes from `start`."""
    if recipe.is_classic:
        return Classic(
            sparse=recipe.recipe == "kolmogorov",
            optimiser=recipe.teacher,
            start=start,
            fuzzy_start=recipe.fuzzy_start,
        )
    if recipe.recipe == "thorough":
        return Thorough(strategy.default_network, recipe.budget, 1 + sum(strategy.split_shares))
    return strategy.default_network


def winner_named(name: str, network: NetworkLearner) -> Learner:
    """Return the learner that a report names as its winner, given that run's network."""
    return next((learner for learner in CHALLENGERS if learner.name == name), network)


def choose(candidates: Sequence[Candidate]) -> Candidate:
    """Return the winner. Each candidate in turn takes over if it beats the best before it."""
    best, *others = candidates
    for candidate in others:
        if candidate.learner.beats(candidate.held, best.held, best.learner.standing):
            best = candidate
    return best
