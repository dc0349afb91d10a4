"""How votes are combined and compared: one way for a number, and another for levels.

In arrays a vote is its code in the target's model column. `shared` is (records, experts), for the
records that have several votes, with NaN where an expert gave none. `pairs` is (2, pairs): two
votes on the same record.
"""

import statistics
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from taskbook.messages import Message
from taskbook.messages.labels import LevelsConfused
from taskbook.methods import agreement
from taskbook.methods.agreement import BiasAndSpread, Confusions, Scale
from taskbook.methods.arrays import Floats
from taskbook.services.labels.reliability import Reliability
from taskbook.services.labels.standing import StandingLabel
from taskbook.spec import Target
from taskbook.spec.targets import NumberTarget

# Experts are weighted once there are so many shared records, and enough experts with enough votes.
FEWEST_SHARED_RECORDS = 30
FEWEST_RATED_EXPERTS = 3
FEWEST_VOTES_TO_RATE = 10

# A number is close to its panel's median within this many tolerances.
CLOSE_TOLERANCES = 2
ROUNDING_SLACK = 1e-9
# A number that is not close still counts within this many of its expert's spreads.
PLAUSIBLE_SPREADS = 3
LEAST_WEIGHT = 0.25

# Reliability may overrule a majority, or break a tie, only with at least this probability.
CONVINCING_PROBABILITY = 0.8
CONFUSIONS_LISTED = 3


class Consensus(NamedTuple):
    """The value that votes come to, and how much it counts in training, up to 1."""

    value: Any
    weight: float


@dataclass(frozen=True)
class Voting(ABC):
    """The arithmetic of votes on one target. `voting_on` picks the subclass."""

    target: Target

    # How a page words its measures: the name of a file in `templates/labels/agreement/`.
    widget: ClassVar[str]

    @property
    @abstractmethod
    def scale(self) -> Scale:
        """The scale on which Krippendorff's alpha measures disagreement."""

    @abstractmethod
    def combine(
        self, votes: Sequence[StandingLabel], tolerance: float, reliability: Reliability | None
    ) -> Consensus | None:
        """Return what the votes on one record come to, or None if they are in dispute."""

    @abstractmethod
    def closeness(self, pairs: Floats) -> float:
        """Return how alike paired votes are. There must be at least one pair."""

    def confusions(self, pairs: Floats) -> list[Message]:
        """Return the commonest ways in which the first of a pair differs from the second."""
        return []

    def measure_reliability(self, shared: Floats, user_ids: Sequence[int]) -> Reliability | None:
        """Return the experts' reliability, or None if there is too little to measure it on."""
        vote_counts = np.count_nonzero(~np.isnan(shared), axis=0)
        rated_columns = {
            user_id: column
            for column, user_id in enumerate(user_ids)
            if vote_counts[column] >= FEWEST_VOTES_TO_RATE
        }
        if len(shared) < FEWEST_SHARED_RECORDS or len(rated_columns) < FEWEST_RATED_EXPERTS:
            return None
        return self._fit(shared, rated_columns)

    @abstractmethod
    def _fit(self, shared: Floats, rated_columns: Mapping[int, int]) -> Reliability | None:
        """Fit all experts' errors, and keep those of `rated_columns`, which is by user id."""


@dataclass(frozen=True)
class NumberVoting(Voting):
    """The median decides. Once experts are rated, a mean by their bias and spread does."""

    target: NumberTarget

    widget = "differences"

    @property
    def scale(self) -> Scale:
        return "interval"

    def combine(
        self, votes: Sequence[StandingLabel], tolerance: float, reliability: Reliability | None
    ) -> Consensus | None:
        """Return a consensus only if most votes are close to their median."""
        given = np.array([vote.value for vote in votes])
        errors = _errors_of(votes, reliability)
        unbiased = given - errors.bias if errors else given
        value = float(np.median(unbiased))
        offsets = np.abs(unbiased - value)
        reach = CLOSE_TOLERANCES * tolerance
        is_close = offsets <= reach * (1 + ROUNDING_SLACK)
        close_share = float(is_close.mean())
        if close_share <= 0.5:
            return None
        if errors:
            is_plausible = is_close | (offsets <= PLAUSIBLE_SPREADS * errors.spread)
            plausible = np.where(is_plausible, given, np.nan)
            value = float(errors.consensus(plausible[np.newaxis])[0])
        # "Between 1 and 9" says less than "between 5 and 6".
        mean_width = statistics.fmean(map(_width_of_range, votes))
        weight = close_share * (reach / mean_width if mean_width > reach else 1)
        within_limits = min(max(value, self.target.min), self.target.max)
        return Consensus(within_limits, max(weight, LEAST_WEIGHT))

    def closeness(self, pairs: Floats) -> float:
        """Return the root mean square of their differences."""
        differences = pairs[0] - pairs[1]
        return float(np.sqrt(np.mean(differences**2)))

    def _fit(self, shared: Floats, rated_columns: Mapping[int, int]) -> Reliability:
        fitted = agreement.bias_and_spread(shared)
        errors = {
            user_id: (fitted.bias[column], fitted.spread[column])
            for user_id, column in rated_columns.items()
        }
        gains = np.broadcast_to(fitted.gain, fitted.bias.shape)
        return Reliability(
            records=len(shared),
            errors=errors,
            gains={user_id: gains[column] for user_id, column in rated_columns.items()},
            centre=fitted.centre,
            mean_share=fitted.mean_share,
        )


class LevelVoting(Voting):
    """The majority decides. Once experts are rated, their confusion matrices may overrule it."""

    widget = "matches"

    @property
    def scale(self) -> Scale:
        return "ordinal" if self.target.column.is_ordered else "nominal"

    def combine(
        self, votes: Sequence[StandingLabel], tolerance: float, reliability: Reliability | None
    ) -> Consensus | None:
        counts = Counter(vote.value for vote in votes)
        is_contested = len(counts) > 1
        if is_contested and reliability and _are_rated(votes, reliability):
            level, probability = _likeliest_level(votes, reliability)
            if level in counts and probability >= CONVINCING_PROBABILITY:
                # However sure, a contested case must count for less than a unanimous one.
                return Consensus(level, (probability + counts[level] / len(votes)) / 2)
        [(commonest, its_votes)] = counts.most_common(1)
        share = its_votes / len(votes)
        return Consensus(commonest, share) if share > 0.5 else None

    def closeness(self, pairs: Floats) -> float:
        """Return the share of them that are equal."""
        return float(np.mean(pairs[0] == pairs[1]))

    def confusions(self, pairs: Floats) -> list[Message]:
        title_of = self.target.column.show
        differing = Counter((given, other) for given, other in pairs.T.tolist() if given != other)
        return [
            LevelsConfused(given=title_of(given), other=title_of(other), times=times)
            for (given, other), times in differing.most_common(CONFUSIONS_LISTED)
        ]

    def _fit(self, shared: Floats, rated_columns: Mapping[int, int]) -> Reliability | None:
        # Only the levels that were ever given, which may be few of those declared.
        codes = np.unique(shared[~np.isnan(shared)])
        if len(codes) < 2:
            return None
        renumbered = np.where(np.isnan(shared), np.nan, np.searchsorted(codes, shared))
        fitted = agreement.dawid_skene(renumbered, len(codes))
        return Reliability(
            records=len(shared),
            levels=[self.target.column.value(code) for code in codes],
            prior=fitted.prior.tolist(),
            confusions={
                user_id: fitted.matrices[column].tolist()
                for user_id, column in rated_columns.items()
            },
        )


def voting_on(target: Target) -> Voting:
    """Return the arithmetic that suits this target."""
    return NumberVoting(target) if isinstance(target, NumberTarget) else LevelVoting(target)


def _errors_of(
    votes: Sequence[StandingLabel], reliability: Reliability | None
) -> BiasAndSpread | None:
    """Return the bias and spread of each vote's expert, or None unless all of them are rated."""
    if reliability is None:
        return None
    rated = [vote.user_id for vote in votes if vote.user_id in reliability.errors]
    if len(rated) < len(votes):
        return None
    bias, spread = np.array([reliability.errors[user_id] for user_id in rated]).T
    gain = np.array([reliability.gains.get(user_id, 1.0) for user_id in rated])
    return BiasAndSpread(bias, spread, gain, reliability.centre, reliability.mean_share)


def _width_of_range(vote: StandingLabel) -> float:
    if vote.low is None or vote.high is None:
        return 0
    return vote.high - vote.low


def _are_rated(votes: Sequence[StandingLabel], reliability: Reliability) -> bool:
    """Return True if the confusion matrices cover every one of these experts and levels."""
    return all(
        vote.user_id in reliability.confusions and vote.value in reliability.levels
        for vote in votes
    )


def _likeliest_level(votes: Sequence[StandingLabel], reliability: Reliability) -> tuple[Any, float]:
    """Return the level that best explains the votes of rated experts, and its probability."""
    matrices = np.array([reliability.confusions[vote.user_id] for vote in votes if vote.user_id])
    given = np.array([[reliability.levels.index(vote.value) for vote in votes]], dtype=float)
    [probabilities] = Confusions(np.array(reliability.prior), matrices).posterior(given)
    return reliability.levels[probabilities.argmax()], float(probabilities.max())
