"""Selective prediction: how many of its surest cases a model can answer within an error rate.

Cases are taken in order of their risk, the model's own chance of being wrong. At each of some
checkpoints an exact binomial test asks whether the error among those taken may exceed the rate.
The tests form a fixed sequence with fallback: each start is given part of the allowed chance of a
false pass, and a test that passes hands all that it has to the next. So the chance that any passes
falsely is within `1 - CONFIDENCE`, however many are tried.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc

from taskbook.methods.arrays import Flags, Floats, Ints

CONFIDENCE = 0.975  # That of the upper end of a usual 95% interval.
CHECKPOINTS = 50
# The shares of the cases at which the sequence starts. With one, an early error would end it.
STARTS = (0.1, 0.3, 0.6)
GROWTHS = (1.25, 1.5, 2, 3, 5, 7, 10, 15, 20, 30, 50)


@dataclass(frozen=True)
class Cases:
    """Answers to cases that the model had not seen."""

    risk: Floats  # Infinite for a case that may never be taken.
    is_wrong: Flags
    group: Ints  # The cases of one group may all err together.

    @property
    def candidates(self) -> int:
        """How many may be taken."""
        return int(np.isfinite(self.risk).sum())

    @property
    def independent(self) -> int:
        """How many independent cases the candidates are worth."""
        return int(_Prefixes.of(self).independent[-1]) if self.candidates else 0


@dataclass(frozen=True)
class _Prefixes:
    """For each different risk, in rising order, the cases that have at most that."""

    risk: Floats
    count: Ints
    error: Floats
    independent: Floats

    @classmethod
    def of(cls, cases: Cases) -> "_Prefixes":
        order = np.argsort(cases.risk, kind="stable")[: cases.candidates]
        risk = cases.risk[order]
        count = np.arange(1, len(order) + 1)
        error = np.cumsum(cases.is_wrong[order]) / count
        # Kish's effective size, as if a group's cases always erred together: (Σ size)² / Σ size².
        independent = count**2 / np.cumsum(2 * _earlier_in_group(cases.group[order]) + 1)
        ends = np.diff(risk, append=np.inf) > 0
        return cls(risk[ends], count[ends], error[ends], independent[ends])


def fewest_cases(rate: float) -> int:
    """Return how many independent cases it takes to bound the error by a rate, if none is wrong.

    >>> fewest_cases(0.05)
    72
    """
    return math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - rate))


def most_risk(cases: Cases, rate: float) -> float | None:
    """Return the highest risk up to which the error is bounded by the rate, or None."""
    return _search(_Prefixes.of(cases), rate)


def growth_needed(cases: Cases, rate: float) -> float | None:
    """Return about how many times as many such cases would show the rate, if any of `GROWTHS`."""
    prefixes = _Prefixes.of(cases)
    for growth in GROWTHS:
        if _search(replace(prefixes, independent=growth * prefixes.independent), rate) is not None:
            return growth
    return None


def _search(prefixes: _Prefixes, rate: float) -> float | None:
    # The checkpoints and starts must not depend on which cases are wrong.
    testable = np.flatnonzero(prefixes.independent >= fewest_cases(rate))
    if not len(testable):
        return None

    def at_shares(shares: Floats) -> Ints:
        places = np.searchsorted(prefixes.count[testable], shares * prefixes.count[-1])
        return np.asarray(testable[np.minimum(places, len(testable) - 1)])

    starts = at_shares(np.array(STARTS))
    checkpoints = np.union1d(starts, at_shares(np.linspace(0, 1, CHECKPOINTS + 1)))
    passed = None
    allowed = 0.0
    for place in checkpoints:
        allowed += (1 - CONFIDENCE) * np.mean(starts == place)
        if _chance_of_so_few(prefixes.error[place], prefixes.independent[place], rate) < allowed:
            passed = float(prefixes.risk[place])
        else:
            allowed = 0.0
    return passed


def share_in_hindsight(cases: Cases, rate: float) -> float:
    """Return the largest share of surest cases whose error happened to be within the rate."""
    prefixes = _Prefixes.of(cases)
    return float(prefixes.count[prefixes.error <= rate].max(initial=0) / max(len(cases.risk), 1))


def _chance_of_so_few(error: float, count: float, rate: float) -> float:
    """Return the binomial chance of at most this error among `count`, which need not be whole."""
    wrong = error * count
    return float(betainc(count - wrong, wrong + 1, 1 - rate)) if error < 1 else 1.0


def _earlier_in_group(group: Ints) -> Ints:
    """Return how many cases before each are of its group."""
    by_group = np.argsort(group, kind="stable")
    earlier = np.empty(len(group), np.int64)
    earlier[by_group] = np.arange(len(group)) - np.searchsorted(group[by_group], group[by_group])
    return earlier
