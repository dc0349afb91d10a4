"""What every head can do: read a network's outputs, and say how wrong they are.

Throughout, `predicted` is the head's own columns of a prediction, as (rows, columns), and `y` is
the codes of the verdicts, as (rows,).
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from taskbook.methods.arrays import Flags, Floats
from taskbook.methods.warping import Warp
from taskbook.model.misses import Misses
from taskbook.model.report import Diagnostics, Metric
from taskbook.spec import Target


@dataclass(frozen=True)
class OutputScale:
    """A warped number is centre + spread·output. Levels' chances are softmax(spread·outputs)."""

    centre: float = 0.0
    spread: float = 1.0
    warp: Warp = field(default_factory=Warp)


class LoggedScore(NamedTuple):
    """How one logged answer fared against its verdict."""

    loss: float
    covered: bool  # The verdict is within the interval, or among the plausible levels.
    is_right: bool | None = None  # Of the likeliest level. None for a number.


@dataclass(frozen=True)
class Head(ABC):
    """One target's end of a model."""

    target: Target
    position: int  # Among the spec's targets.
    columns: slice  # Among a prediction's columns.

    metric: ClassVar[Metric]

    # Answering

    @abstractmethod
    def read(self, outputs: Floats, scale: OutputScale) -> Floats:
        """Return `predicted`: the average of the members' outputs (members, rows, columns)."""

    @abstractmethod
    def likeliest(self, predicted: Floats) -> Floats:
        """Return the code of each row's answer."""

    @property
    @abstractmethod
    def detail_names(self) -> list[str]:
        """What a spreadsheet calls the cells that follow an answer's value."""

    # Scoring

    @abstractmethod
    def errors(self, predicted: Floats, y: Floats, warp: Warp) -> Floats:
        """Return how far the truth exceeds each column: a warped number, or a level's 0 or 1."""

    @abstractmethod
    def losses(self, predicted: Floats, y: Floats) -> Floats:
        """Return each row's squared error, or its log loss."""

    @abstractmethod
    def error(self, mean_loss: float) -> float:
        """Return a mean loss as users see it, in the head's `metric`."""

    @abstractmethod
    def score_logged(self, logged: Mapping[str, Any], verdict: Any) -> LoggedScore:
        """Score an answer as its `to_log` kept it."""

    # Diagnostics

    def accuracy(self, predicted: Floats, y: Floats) -> float | None:
        """Return the share of answers that are exactly right, where that means something."""
        return None

    @abstractmethod
    def diagnose(self, predicted: Floats, y: Floats) -> Diagnostics:
        """Return what the model page draws of the held-out answers."""

    @abstractmethod
    def misses(self, predicted: Floats, y: Floats) -> Misses:
        """Return the summary of held-out answers by which a goal is judged."""

    @abstractmethod
    def neighbour_error(self, y: Floats, paired: Flags, across_values: bool) -> float:
        """Return the error of answering each row by the one before, as a share of a constant's.

        `paired` (rows − 1,) says which pairs count. If they run `across_values` of a parameter,
        even a perfect predictor must step from one level of the target to the next.
        """
