"""Judges a goal by a learning curve: is it met, and if not, how many records will it take?"""

import math
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from taskbook.methods import learning_curve
from taskbook.methods.learning_curve import Band
from taskbook.model.misses import Measured
from taskbook.model.report import CurvePoint, LearningCurve
from taskbook.spec.goals import ErrorGoal, Find, Goal, Right, Within

# A curve says nothing of sizes this many times beyond what was measured.
FURTHEST = 100
# Noise carries a measurement so many standard errors to one side, one time in ten.
SURE_MARGIN = 1.28


class Standing(StrEnum):
    MET = auto()
    PROBABLY_MET = auto()  # As measured it is, but by less than the noise.
    AHEAD = auto()
    UNLIKELY = auto()  # Only the band's hopeful edge gets there.
    OUT_OF_REACH = auto()


class RecordsNeeded(NamedTuple):
    """The records that a goal takes, as P10, P50 and P90. None where no number gets there."""

    fewest: int | None
    likely: int | None
    most: int | None


@dataclass(frozen=True)
class Readiness:
    """A goal's own measure, which must come down to `limit`, at each number of `records`."""

    limit: float
    records: list[int]
    measured: list[Measured]
    judged_on: int  # The unseen records behind the last measurement, or 0 if that was not kept.
    band: Band

    @property
    def today(self) -> float:
        last = self.measured[-1]
        return 0 if last.none_seen else last.value

    @property
    def at_worst(self) -> float:
        """What today's measure is below, nine times in ten."""
        last = self.measured[-1]
        return last.value * math.exp(SURE_MARGIN * last.noise)

    @property
    def furthest_records(self) -> int:
        return FURTHEST * self.records[-1]

    @property
    def is_met(self) -> bool:
        return self.today <= self.limit

    @property
    def standing(self) -> Standing:
        if self.is_met:
            return Standing.MET if self.at_worst <= self.limit else Standing.PROBABLY_MET
        needed = self.needed()
        if needed.likely:
            return Standing.AHEAD
        return Standing.UNLIKELY if needed.fewest else Standing.OUT_OF_REACH

    def needed(self, at_least: int = 1) -> RecordsNeeded:
        return RecordsNeeded(
            *(
                max(math.ceil(records), at_least) if records <= self.furthest_records else None
                for records in self.band.records_for(self.limit)
            )
        )


def judge(goal: Goal, curve: LearningCurve) -> Readiness | None:
    """Return how the goal stands, or None if the curve's last point cannot measure it."""
    last = curve.points[-1]
    if measure(goal, last) is None:
        return None
    by_records = {point.records: found for point in curve.points if (found := measure(goal, point))}
    records = list(by_records)
    measured = list(by_records.values())
    band = learning_curve.fit(records, [found.value for found in measured], measured[-1].noise)
    judged_on = last.misses.records if last.misses else 0
    return Readiness(_limit(goal), records, measured, judged_on, band)


def measure(goal: Goal, point: CurvePoint) -> Measured | None:
    """Return what the goal wants to be small: a distance, a share of cases, or an error."""
    match goal:
        case ErrorGoal():
            return Measured(point.error, point.noise)
        case Within() if point.misses:
            return point.misses.distance(goal.percent)
        case Right() if point.misses:
            return point.misses.share_wrong()
        case Find() if point.misses:
            return point.misses.false_alarms(goal.level, goal.percent)
    return None


def _limit(goal: Goal) -> float:
    match goal:
        case ErrorGoal():
            return goal.error
        case Within():
            return goal.amount
        case Find():
            return goal.false_alarm_percent / 100
    return (100 - goal.percent) / 100
