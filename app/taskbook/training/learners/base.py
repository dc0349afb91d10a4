"""What a learner is, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from taskbook.methods.arrays import Floats
from taskbook.model.dataset import Dataset
from taskbook.model.losses import clearly_above
from taskbook.model.network import Model
from taskbook.model.report import ErrorPoint, HeadStart, LearnerName, Timing
from taskbook.training.held_out import HeldOut

# With so many test rows, a challenger must win by a standard error, and not merely win.
ROWS_FOR_A_MARGIN = 100

# Hears of each measurement of E during a fit, and None in between. It stops the run by raising.
Callback = Callable[[ErrorPoint | None], None]


def ignore_progress(point: ErrorPoint | None) -> None:
    """Do nothing. This is the callback of a fit that nobody watches."""


@dataclass(frozen=True)
class FittedModel:
    """A fitted model. Its margins are calibrated on `out_of_fold`."""

    model: Model
    # Each row's prediction by a member that did not train on it, or NaN if there is none.
    out_of_fold: Floats
    points: list[ErrorPoint] = field(default_factory=list)


class Learner(ABC):
    """A learner must define only `name` and `fit`."""

    # Its key in a report's scores.
    name: ClassVar[str]
    # Another learner must be better by at least so many standard errors to answer in its place.
    standing: ClassVar[float] = 0

    @abstractmethod
    def fit(self, data: Dataset, callback: Callback = ignore_progress) -> FittedModel:
        """Fit a model to all these rows. A slow fit calls back often, so that it can be stopped."""

    def beats(self, held: HeldOut, best: HeldOut, standing: float) -> bool:
        """Return True if its predictions `held` should unseat the `best` so far.

        They must be better on the first target, and clearly worse on none.
        """
        first, *others = zip(held.losses_by_target(), best.losses_by_target(), strict=True)
        for losses, best_losses in others:
            if len(losses) and clearly_above(losses, best_losses, standard_errors=1):
                return False
        losses, best_losses = first
        margin = max(standing, 1 if len(losses) >= ROWS_FOR_A_MARGIN else 0)
        return len(losses) > 0 and clearly_above(best_losses, losses, standard_errors=margin)


class NetworkLearner(Learner):
    """A learner that a recipe can name. A run charts its E(t), and takes about as long as it."""

    name = LearnerName.NETWORK
    # True if it is quick enough to be fitted several more times.
    measures_learning_curve: ClassVar[bool] = False
    # True if a later run can start from its weights.
    can_resume: ClassVar[bool] = False

    @abstractmethod
    def estimate(self, sample: Dataset, fit_sizes: Sequence[int]) -> Timing:
        """Return how long fits on so many rows each will take in all, from a trial on `sample`."""

    @property
    def lacked_time(self) -> bool:
        """True if it has had to fit as the default does, for want of time."""
        return False

    def head_start(
        self, data: Dataset, points: Sequence[ErrorPoint], callback: Callback
    ) -> HeadStart | None:
        """Return what a special start saved in the fit with this E(t), if it had one."""
        return None


class ScalableLearner(NetworkLearner):
    """A learner that can turn more time into a better model."""

    @abstractmethod
    def with_effort(self, effort: float) -> "ScalableLearner":
        """Return one that does better, and takes about so many times as long."""
