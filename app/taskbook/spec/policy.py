"""How a book is run. Unlike its spec, this changes freely and has no versions."""

from datetime import date
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from taskbook.spec.bands import MAX_BANDS, Band
from taskbook.spec.declaration import OPTIONAL, Declaration
from taskbook.spec.goals import AnyGoal, ErrorGoal, Goal
from taskbook.spec.index import Index
from taskbook.spec.numbers import Amount
from taskbook.spec.places import TileAddress, TimeZone
from taskbook.spec.rules import MAX_RULES, Rule
from taskbook.spec.series import Series
from taskbook.spec.staffing import Staffing
from taskbook.spec.targets import Target
from taskbook.spec.text import Name, Paragraph

Quorum = Annotated[int, Field(ge=1, le=15)]
AuditPercent = Annotated[int, Field(ge=5, le=100)]
Cost = Annotated[float, Field(gt=0, le=1e15, allow_inf_nan=False, strict=True)]
Day = Annotated[date, Field(ge=date(1000, 1, 1), le=date(9000, 1, 1))]

LEAST_ACCEPTED_ERROR = 0.001
GREATEST_ACCEPTED_ERROR = 0.5
ErrorRate = Annotated[float, Field(ge=LEAST_ACCEPTED_ERROR, le=GREATEST_ACCEPTED_ERROR)]


class TrainFrom(StrEnum):
    """The milestone at which a book starts to train by itself."""

    PROVISIONAL = "provisional"
    FULL = "full"


class Policy(Declaration):
    """How a book is run. Every setting has a default."""

    # Verdicts
    quorum: Quorum = 1
    stop_at_agreement: bool = False  # Ask a further expert only when the first two disagree.
    agree_within: dict[Name, Amount] = {}  # By target. The default is a twentieth of its range.
    guide: Paragraph = ""
    show_model: bool = False
    order: Literal["default", "useful", "random", "oldest"] = "default"
    rules: dict[Name, Annotated[list[Rule], Field(max_length=MAX_RULES)]] = {}
    rule_percent: Annotated[int, Field(ge=0, le=100)] = 50
    fact_targets: list[Name] = []  # These wait for results, and never go to the experts.
    fact_days: Annotated[int, Field(ge=1, le=3650)] = 30
    take_over: bool = False  # The model keeps from the experts the records that it is sure of.
    audit_percent: AuditPercent = 20  # Of the records, by lot, go to the experts all the same.

    # The training sample: both days are inside it.
    since: Day | None = None
    until: Day | None = None
    without_terminals: list[Annotated[int, Field(ge=1, lt=2**63)]] = []

    # Training
    train_from: TrainFrom = TrainFrom.PROVISIONAL
    forward_split: bool = False  # Always score on the newest records, not only if errors drift.
    ignore_dates: bool = False  # The dates mean nothing, so errors cannot drift with them.
    keep_outliers: bool = False  # Learn even from numbers that look like typing mistakes.
    pinned: bool = False  # No run replaces the serving model by itself.
    tolerances: dict[Name, Amount] = {}  # By target: a smaller error is noise, and costs nothing.

    # Answers
    bands: dict[Name, Annotated[list[Band], Field(max_length=MAX_BANDS)]] = {}
    costs: dict[Name, dict[Name, Cost]] = {}  # Of missing a level: by target, then level's name.
    offline_answers: bool = False  # Terminals keep the model, and answer each record saved.
    replies: bool = False  # Terminals are told their records' verdicts, with the advice.

    # Taking over: the share of the cases that the model answers alone which may be wrong.
    accepted_error: ErrorRate = 0.05

    # Ranking and series
    index: Index | None = None
    series: Series | None = None

    tools: Annotated[list[Literal["ranking", "fuzzy", "series"]], OPTIONAL] = []  # Always offered.

    # Pages and reports
    time_zone: Annotated[TimeZone, OPTIONAL] = ""  # Without one, days are those of UTC.
    map_tiles: Annotated[TileAddress, OPTIONAL] = ""

    # Planning
    plan: Staffing | None = None
    goal: AnyGoal | None = None
    goal_error: Amount | None = None  # A goal as the first target's RMSE, or log loss.

    def goal_for(self, first: Target) -> Goal | None:
        """Return the goal of a book with this first target, in whichever way it was set."""
        if self.goal_error:
            return ErrorGoal(target=first.key, error=self.goal_error)
        return self.goal if self.goal and not self.goal.unsuited_to(first) else None

    @property
    def experts_see_model(self) -> bool:
        """False while the model takes over, whatever `show_model` says: it would sway the audit."""
        return self.show_model and not self.take_over

    @model_validator(mode="after")
    def _sample_has_days(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("The sample's first day is after its last")
        return self
