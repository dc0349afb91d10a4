"""How held-out answers missed their verdicts, in few enough numbers to keep at every size.

Any goal can be judged from them later, with no training.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from taskbook.methods.arrays import Floats

# What is kept is kept at these percentages, and is interpolated between them.
PERCENTS = (40, 50, 60, 70, 75, 80, 85, 90, 93, 95, 97, 98, 99, 100)
# With fewer held-out records of a level, or of the others, nothing is said of finding it.
FEWEST_TO_FIND = 10
LEAST_CHANCE = 1e-7
KEPT_DIGITS = 4


class Measured(NamedTuple):
    """Something that should be small, and its standard error as a share of it."""

    value: float
    noise: float
    none_seen: bool = False  # No such case came up, so `value` stands for half of one.


class Finding(BaseModel):
    """What it takes to find each of `PERCENTS` of one level's records."""

    records: int
    false_alarms: list[float]  # How many of the other records are then taken for it.
    costs: list[float]  # The cost of missing it that does so, if each other level's is 1.


class Misses(BaseModel):
    """One target's held-out answers. A number has `distances`, and levels have the rest."""

    records: int
    distances: list[float] = []  # Each of `PERCENTS` of the answers are off by at most this.
    wrong: int = 0
    findings: dict[str, Finding] = {}  # By the level's name.

    @classmethod
    def of_numbers(cls, answers: Floats, verdicts: Floats) -> Self:
        distances = np.percentile(np.abs(answers - verdicts), PERCENTS)
        return cls(records=len(verdicts), distances=_shortened(distances))

    @classmethod
    def of_levels(cls, chances: Floats, verdicts: Floats, names: list[str]) -> Self:
        """Summarise `chances`, (rows, levels), against the codes of the verdicts."""
        findings = {
            name: _finding(chances, verdicts, code)
            for code, name in enumerate(names)
            if FEWEST_TO_FIND <= (verdicts == code).sum() <= len(verdicts) - FEWEST_TO_FIND
        }
        wrong = int((chances.argmax(axis=1) != verdicts).sum())
        return cls(records=len(verdicts), wrong=wrong, findings=findings)

    def distance(self, percent: int) -> Measured:
        """Return the distance that so many in 100 of the answers are within."""
        low, value, high = np.interp(_around(percent, self.records), PERCENTS, self.distances)
        return Measured(float(value), float((high - low) / (high + low)) if high else 0)

    def share_wrong(self) -> Measured:
        return _share(self.wrong, self.records)

    def false_alarms(self, level: str, percent: int) -> Measured | None:
        """Return the share of the other records that finding so many in 100 of a level flags."""
        finding = self.findings.get(level)
        if finding is None:
            return None
        counts = np.interp(_around(percent, finding.records), PERCENTS, finding.false_alarms)
        low, share, high = (_share(count, self.records - finding.records) for count in counts)
        by_threshold = math.log(high.value / low.value) / 2
        return share._replace(noise=math.hypot(share.noise, by_threshold))

    def cost_to_find(self, level: str, percent: int) -> float:
        """Return the cost of missing a level at which so many in 100 of it are found."""
        return float(np.exp(np.interp(percent, PERCENTS, np.log(self.findings[level].costs))))


def _finding(chances: Floats, verdicts: Floats, code: int) -> Finding:
    floored = np.maximum(chances, LEAST_CHANCE)
    # From this cost on, `decisions.decide` takes a row for the level.
    least_costs = np.delete(floored, code, axis=1).max(axis=1) / floored[:, code]
    is_level = verdicts == code
    # This method's quantiles hold their share of new records, and not only of these.
    costs = np.percentile(least_costs[is_level], PERCENTS, method="weibull")
    false_alarms = np.searchsorted(np.sort(least_costs[~is_level]), costs, side="right")
    return Finding(
        records=int(is_level.sum()), false_alarms=false_alarms.tolist(), costs=_shortened(costs)
    )


def _around(percent: int, records: int) -> list[float]:
    """Return a percentage of so many records, between it less and plus its standard error."""
    error = math.sqrt(percent * (100 - percent) / records)
    return [percent - error, percent, percent + error]


def _share(count: float, records: int) -> Measured:
    """Return a share that is never 0, as no misses in a few records do not rule them out."""
    share = max(float(count), 0.5) / records
    return Measured(share, math.sqrt((1 - share) / (share * records)), none_seen=not count)


def _shortened(values: Floats) -> list[float]:
    return [float(f"{value:.{KEPT_DIGITS}g}") for value in values]
