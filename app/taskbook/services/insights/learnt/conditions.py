"""The conditions that a rule may be made of: round thresholds, and levels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from operator import attrgetter

import numpy as np

from taskbook.methods.arrays import Flags, Floats
from taskbook.methods.round_numbers import roundest
from taskbook.methods.subgroups import FEWEST_ROWS
from taskbook.services.insights.learnt.report import Condition
from taskbook.spec import Spec
from taskbook.spec.columns import ModelColumn

# Thresholds over all the parameters, and the limits for one.
THRESHOLDS = 1200
FEWEST_THRESHOLDS = 10
MOST_THRESHOLDS = 50
MOST_LEVELS = 20
# A rule has to list the levels that it takes, as "is not clay" would also take retired ones.
MOST_LEVELS_LISTED = 4


@dataclass(frozen=True)
class Test:
    """A condition on codes: one of `levels`, or without any, within the two limits."""

    place: int  # Among the model columns.
    levels: frozenset[float] = frozenset()
    at_least: float = -np.inf
    below: float = np.inf

    def holds(self, x: Floats) -> Flags:
        codes = x[:, self.place]
        if self.levels:
            return np.isin(codes, list(self.levels))
        return (self.at_least <= codes) & (codes < self.below)


def possible(spec: Spec, x: Floats) -> list[Test]:
    """Return the tests worth trying on these cases, of the parameters that rules can compare."""
    count = min(max(THRESHOLDS // spec.n, FEWEST_THRESHOLDS), MOST_THRESHOLDS)
    tests: list[Test] = []
    for place, owner in enumerate(spec.column_owners):
        parameter = spec.parameters[owner]
        codes = x[~np.isnan(x[:, place]), place]
        if len(codes) < FEWEST_ROWS:
            continue
        if parameter.options and len(parameter.columns) == 1:
            level_sets = _level_sets(spec.columns[place], codes)
            tests += [Test(place, frozenset(levels)) for levels in level_sets]
        elif parameter.sql_type == "number":
            for threshold in _thresholds(codes, count):
                tests += [Test(place, at_least=threshold), Test(place, below=threshold)]
    return tests


def _thresholds(numbers: Floats, count: int) -> list[float]:
    marks = np.unique(np.quantile(numbers, np.linspace(0, 1, count + 1), method="nearest"))
    return [roundest(low, high) for low, high in pairwise(marks.tolist())]


def _level_sets(column: ModelColumn, codes: Floats) -> Iterator[list[float]]:
    """Yield each common level; then the lowest and highest few, or else all but one."""
    distinct, counts = np.unique(codes, return_counts=True)
    levels = distinct.tolist()
    yield from ([levels[place]] for place in np.argsort(-counts, kind="stable")[:MOST_LEVELS])
    if column.is_ordered:
        for size in range(2, min(len(levels) - 1, MOST_LEVELS_LISTED) + 1):
            yield levels[:size]
            yield levels[-size:]
    elif 2 <= len(levels) - 1 <= MOST_LEVELS_LISTED:
        yield from ([level for level in levels if level != left_out] for left_out in levels)


def in_words(spec: Spec, tests: Sequence[Test]) -> list[Condition]:
    """Return one condition for each parameter that these tests read."""
    by_place = attrgetter("place")
    conditions = []
    for _, (joined, *others) in groupby(sorted(tests, key=by_place), by_place):
        for other in others:
            joined = replace(
                joined,
                levels=joined.levels & other.levels,
                at_least=max(joined.at_least, other.at_least),
                below=min(joined.below, other.below),
            )
        conditions.append(_condition(spec, joined))
    return conditions


def _condition(spec: Spec, test: Test) -> Condition:
    parameter = spec.parameters[spec.column_owners[test.place]]
    column = spec.columns[test.place]
    levels = {column.show(code): column.value(code) for code in sorted(test.levels)}
    at_least = test.at_least if np.isfinite(test.at_least) else None
    below = test.below if np.isfinite(test.below) else None
    if levels:
        text = " or ".join(levels)
    elif below is None:
        text = f"{parameter.show(at_least)} or more"
    elif at_least is None:
        text = f"under {parameter.show(below)}"
    else:
        text = f"from {parameter.show(at_least)} to under {parameter.show(below)}"
    return Condition(
        parameter=parameter.key,
        title=spec.distinct_names[parameter.key],
        text=f"is {text}",
        levels=levels,
        at_least=at_least,
        below=below,
    )
