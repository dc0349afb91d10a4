"""What is stored of what a model has learnt. It holds no single record."""

import hashlib

from pydantic import BaseModel, computed_field

from taskbook.messages import AnyMessage
from taskbook.methods.effects import Shape
from taskbook.services.jobs.analyses import Result

Level = bool | str


class Course(BaseModel):
    """How a number, or one level's chance in percentage points, moves along a parameter."""

    level: Level | None
    title: str  # The level's, or the target's.
    changes: list[float]  # At each point, from the average record.
    shape: Shape
    summary: AnyMessage


class Effect(BaseModel):
    """One parameter's effect on a target: a curve, or bars if it has no `points`."""

    parameter: str
    title: str
    points: list[float] | None
    labels: list[str]  # Each point or bar, in words.
    records: list[int]  # How many are at each, or nearest to it.
    courses: list[Course]
    of_words: bool = False  # Then each bar compares notes with a word and without it.


class Condition(BaseModel):
    """A parameter has one of `levels`, or is from `at_least` to just `below`. A gap never does."""

    parameter: str
    title: str
    text: str  # Such as "is 6.5 or more".
    levels: dict[str, Level] = {}  # By title.
    at_least: float | None = None
    below: float | None = None


class FoundRule(BaseModel):
    """It holds for a record whose verdict is `value`, or for a number from `low` to `high`."""

    conditions: list[Condition]
    value: Level | float
    low: float | None = None
    high: float | None = None
    text: str  # The outcome, in words.
    records: int  # That meet the conditions, and have a verdict that is not a rule's.
    unseen: int  # Those of them that had no part in finding the rule.
    held: int  # Those of the unseen for which it holds.
    base_rate: float  # The share of all unseen records that have this outcome.

    @computed_field  # type: ignore[prop-decorator]
    @property
    def id(self) -> str:
        """A digest of what it says, so that an old page can never copy another rule."""
        said = self.model_dump_json(include={"conditions", "value"})
        return hashlib.sha256(said.encode()).hexdigest()[:16]

    @property
    def rate(self) -> float:
        return self.held / self.unseen

    @property
    def usually_holds(self) -> bool:
        return 2 * self.held > self.unseen


class TargetLessons(BaseModel):
    title: str
    unit: str  # Of the effects.
    beats_guessing: bool  # Whether the model beat one fixed answer. If not, it has no effects.
    # The effects are those on a case of which the other parameters tell nothing.
    in_doubt: bool = False
    effects: list[Effect]  # The largest first.
    smaller: list[str]  # The titles of the parameters with a clear effect that is not among them.
    little_effect: list[str]  # And of those with none that the records can tell from chance.
    photos: list[str] = []  # And of the photos that the model goes by, which have no curve.
    rules: list[FoundRule]

    @property
    def rules_name_one_of_little_effect(self) -> bool:
        named = {condition.title for rule in self.rules for condition in rule.conditions}
        return not named.isdisjoint(self.little_effect)


class Learnt(Result):
    kind = "learnt"

    run: int | None  # None if no model served.
    targets: dict[str, TargetLessons] = {}

    @property
    def titles(self) -> dict[str, str]:
        """Each target's title, by its key."""
        return {key: lessons.title for key, lessons in self.targets.items()}
