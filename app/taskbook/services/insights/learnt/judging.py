"""What an effect on a target is judged by, and how its size is put in words."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from taskbook.messages import Message
from taskbook.methods.arrays import Flags, Floats, Ints
from taskbook.methods.effects import Shape
from taskbook.methods.round_numbers import roundest
from taskbook.model.dataset import Dataset
from taskbook.model.heads import Head
from taskbook.model.network import Model
from taskbook.model.report import Score
from taskbook.services.insights.learnt.report import Course, Effect, Level
from taskbook.spec.numbers import grouped

ROWS_FOR_NOISE = 2000
MOST_COURSES = 3
# That noise alone gives some parameter an effect on a target.
FALSE_ALARM_CHANCE = 0.05
# An effect is little if it spans less than this share of the target's standard deviation.
LITTLE = 0.1
POINTS = "percentage points"
# Effects understate a model if they account for less than this share of a choice's variance, though
# its errors leave no more than that.
SMALL_SHARE = 0.25
LEAST_CHANCE = 1e-12


class Sized(NamedTuple):
    size: float  # The sum over the records of the square of what it does to them.
    effect: Effect


def predict(model: Model, x: Floats) -> Floats:
    """Return the model's outputs and then their logarithms, which mean something for chances."""
    outputs = model.predict(x)
    return np.hstack([outputs, np.log(np.maximum(outputs, LEAST_CHANCE))])


@dataclass(frozen=True)
class Yardstick:
    """What an effect on one target is judged by. Its outputs are its number, or its levels."""

    head: Head
    rows: Flags  # Those with a verdict that is not a rule's.
    y: Floats
    groups: Ints
    outputs: Ints  # Those worth showing: of two levels, the second would mirror the first.
    spread: Floats  # By output: the verdicts' standard deviation.
    noise: Floats  # By output: the model's error.
    false_alarm_chance: float  # For one output along one axis.
    # If set, a change of the odds is read for a case that has each level's usual chance.
    in_doubt: bool = False

    def pick(self, predicted: Floats) -> Floats:
        """Return this target's part of what `predict` gives: if in doubt, its logarithms."""
        outputs, logarithms = np.hsplit(predicted, 2)
        return (logarithms if self.in_doubt else outputs)[:, self.head.columns]

    def read(self, changes: Floats) -> Floats:
        """Return (rows, this target's outputs) for changes in what `predict` gives."""
        if not self.in_doubt:
            return self.pick(changes)
        shares = np.bincount(self.y.astype(int), minlength=len(self.spread)) / len(self.y)
        odds = shares * softmax(self.pick(changes), axis=1)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True) - shares)

    def understates(self, found: list[Sized]) -> bool:
        """Return True if the model tells levels apart well, yet these effects hardly show how.

        Where several parameters each settle a case, changing one of them moves no chance.
        """
        small = SMALL_SHARE * (self.spread**2).sum()
        shown = sum(sized.size for sized in found) / len(self.y)
        return bool(self.head.target.options) and max(shown, (self.noise**2).sum()) < small

    def for_a_case_in_doubt(self) -> Self:
        """Return the yardstick for a case of which the other parameters tell nothing."""
        return replace(self, in_doubt=True, noise=self.spread)

    def truth(self, output: int) -> Floats:
        return (self.y == output).astype(float) if self.head.target.options else self.y


def measure(model: Model, data: Dataset, head: Head, score: Score, tries: int) -> Yardstick:
    """Return a target's yardstick, for a search along so many axes."""
    rows = data.scorable[:, head.position]
    y = data.y[rows, head.position]
    if head.target.options:
        shares = np.bincount(y.astype(int), minlength=head.target.output_width) / len(y)
        spread = np.sqrt(shares * (1 - shares))
        some = np.flatnonzero(rows)[:ROWS_FOR_NOISE]
        chances = model.predict(data.x[some])[:, head.columns]
        misses = head.errors(chances, data.y[some, head.position], data.warp(head))
        # The model has seen these rows, but its chances were calibrated on others.
        noise = np.sqrt(
            np.maximum((misses**2).mean(axis=0), (chances * (1 - chances)).mean(axis=0))
        )
        outputs = np.flatnonzero(spread)
        if len(outputs) == 2:
            is_yes_or_no = True in head.target.options
            outputs = outputs[[0 if is_yes_or_no else int(shares[outputs].argmin())]]
    else:
        spread = np.array([y.std()])
        noise = np.array([score.error])
        outputs = np.flatnonzero(spread)
    _, groups = np.unique(data.group[rows], return_inverse=True)
    chance = FALSE_ALARM_CHANCE / max(tries * len(outputs), 1)
    return Yardstick(head, rows, y, groups, outputs, spread, noise, chance)


def unit_of(head: Head) -> str:
    """Return the unit of the effects on a target."""
    return POINTS if head.target.options else head.target.show(0).removeprefix("0").strip()


class Outcome(NamedTuple):
    """One output as people read it: a number, or a level's chance in percentage points."""

    level: Level | None
    title: str
    subject: str  # Of a sentence.
    scale: float
    unit: str

    @classmethod
    def of(cls, head: Head, output: int) -> Self:
        target = head.target
        if not target.options:
            return cls(None, target.name, target.name, 1, unit_of(head))
        title = target.column.show(output)
        return cls(target.column.value(output), title, f'The chance of "{title}"', 100, POINTS)

    def size(self, change: float) -> str:
        span = float(self.scale * change)
        return f"{grouped(roundest(0.96 * span, 1.04 * span))} {self.unit}".strip()

    def course(self, changes: Floats, shape: Shape, summary: Message) -> Course:
        scaled = (self.scale * changes).tolist()
        return Course(
            level=self.level, title=self.title, changes=scaled, shape=shape, summary=summary
        )
