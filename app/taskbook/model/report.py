"""What a run says of itself, while it trains and when it has finished. Both are stored as JSON."""

from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel

from taskbook.messages import AnyMessage
from taskbook.messages.training import Starting
from taskbook.methods import learning_curve
from taskbook.methods.convergence import ErrorCurve
from taskbook.model.misses import Misses

# Raised when training has improved so far that earlier models should be trained again.
EDITION = 3


class ErrorPoint(NamedTuple):
    """E at one moment of a fit: the error as a share of a constant answer's."""

    seconds: float
    training: float
    # A student has it only at its end: that of its teachers, on the rows that they had not seen.
    validation: float | None


class Progress(BaseModel):
    """How far a run has come, or the analyses that follow it."""

    stage: AnyMessage = Starting()
    points: list[ErrorPoint] = []
    share_done: float = 0  # Within one attempt it only rises.
    seconds_left: float | None = None


class LearnerName(StrEnum):
    """The learners that pages speak of. A report may also hold the names of others."""

    NETWORK = "network"
    LINEAR = "linear"
    BASELINE = "baseline"  # One fixed answer, or for a series the last season repeated.


class Metric(StrEnum):
    RMSE = "rmse"
    LOG_LOSS = "log_loss"

    @property
    def label(self) -> str:
        return {Metric.RMSE: "RMSE", Metric.LOG_LOSS: "log loss"}[self]

    @property
    def long_label(self) -> str:
        return {Metric.RMSE: "error (RMSE)", Metric.LOG_LOSS: "log loss"}[self]


class Score(BaseModel):
    """One target's error on records that chose neither the weights nor the stopping point."""

    metric: Metric
    records: int
    error: float  # The winner's. `low` and `high` bound its 90% interval.
    low: float
    high: float
    accuracy: float | None  # The share of right answers, for a target with levels.
    by_learner: dict[str, float]  # Each candidate's error, by its name.


class ScoredBy(StrEnum):
    """Which records a score comes from."""

    TEST_MASK = "test_mask"
    NEWEST = "newest"
    FOLDS = "folds"


class CurvePoint(BaseModel):
    """How a learner that was given so many records answered the first target of others."""

    records: int
    error: float
    noise: float  # The error's standard error, as a share of it.
    misses: Misses | None = None  # None if it was measured before there were goals.


class LearningCurve(BaseModel):
    """The first target's held-out answers by the number of records, fewest first."""

    points: list[CurvePoint]

    @property
    def band(self) -> learning_curve.Band:
        """The laws that fit its errors."""
        return learning_curve.fit(
            [point.records for point in self.points],
            [point.error for point in self.points],
            self.points[-1].noise,
        )


class Confusion(NamedTuple):
    """How many records with one verdict got one answer. Levels are given by title."""

    verdict: str
    answer: str
    records: int


class ReliabilityBin(NamedTuple):
    """Probabilities of about one size, and the share of them that came true."""

    chance: float
    came_true: float
    cases: int


class HeldCase(NamedTuple):
    """A held-out record's answer on a choice. Levels are given by their position."""

    verdict: int
    chances: list[float]
    plausible: list[int]
    too_little_known: bool
    records: int  # How many it stands for, as a level with many records is sampled.


class Diagnostics(BaseModel):
    """How a target's held-out answers look. Its head fills in the parts that suit it."""

    actual: list[float] = []
    predicted: list[float] = []
    coverage: float | None = None  # The share of the verdicts that their answers held.
    confusions: list[Confusion] = []
    reliability: list[ReliabilityBin] = []
    cases: list[HeldCase] = []  # From which to count what any costs would find and miss.


class Significance(BaseModel):
    """What a model leans on. Parameters are given by their `Spec.distinct_names`."""

    rises: list[tuple[str, float]]  # The share by which the error grows without each, most first.
    spare: list[str]  # Those that could all go.


class Timing(BaseModel):
    """An estimate of a run's length, with the constants of `training/timing.py` behind it."""

    seconds: float
    k2: float | None = None
    k3: float | None = None

    @property
    def unit_microseconds(self) -> float | None:
        """Whichever of k2 and k3 the recipe has."""
        constant = self.k2 or self.k3
        return 1e6 * constant if constant else None


class HeadStart(BaseModel):
    """The epochs that it took to reach one training error from each kind of start."""

    error: float
    fuzzy: int
    random: int


class FollowUp(StrEnum):
    """An analysis that is added to a report after its run has finished."""

    LEARNING_CURVE = "learning_curve"
    HEAD_START = "head_start"

    @property
    def label(self) -> str:
        return {
            FollowUp.LEARNING_CURVE: "how many records are enough",
            FollowUp.HEAD_START: "what the fuzzy start saved",
        }[self]


class Report(BaseModel):
    """All that is known of a finished run. To change its shape, add a migration."""

    scores: dict[str, Score]  # This and the next are by the target's key.
    diagnostics: dict[str, Diagnostics]
    significance: Significance
    scored_by: ScoredBy
    winner: str  # The name of the learner whose model answers.
    head_start: HeadStart | None = None
    held_back: AnyMessage | None  # Why the model must not replace the one that serves.
    warnings: list[AnyMessage]
    unlearnt: list[AnyMessage]
    # By target: the ids of the records whose verdicts look like mistakes, and were left out.
    outliers: dict[str, list[int]] = {}
    outlying_values: dict[str, list[float]] = {}  # Those verdicts, each once.
    points: list[ErrorPoint]
    cycle_seconds: float  # The unit of t: the length of the book's first training cycle.
    curve: ErrorCurve
    curve_end: CurvePoint | None = None  # The run's own point of the curve that is to follow.
    learning: LearningCurve | None = None
    to_follow: list[FollowUp] = []  # `learning` and `head_start` are None until they have followed.
    follow_up_failure: AnyMessage | None = None  # Why they never will.
    estimate: Timing
    lacked_time: bool = False  # A thorough search whose budget allowed only the default.
    fit_seconds: float  # This and the next are processor time.
    scoring_seconds: float
    seconds: float  # The whole run by the clock, without what follows it.
    edition: int = 1

    @property
    def was_taught(self) -> bool:
        """True if its network is a student of teachers, and so has no validation of its own."""
        return self.points[0].validation is None
