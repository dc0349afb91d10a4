"""The axes along which a parameter's effect is drawn, and how a case is moved along one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from taskbook.methods.arrays import Floats, Ints
from taskbook.methods.round_numbers import roundest
from taskbook.model import coding
from taskbook.spec import Spec
from taskbook.spec.columns import ModelColumn, TickColumn

MOST_POINTS = 21
ROWS_A_STEP = 8
FEWEST_STEPS = 4
# This share of the records at each end is left off a curve, lest one far value squash the rest.
TAIL = 0.01
MOST_BARS = 12
FEWEST_ROWS_A_BAR = 5


@dataclass(frozen=True)
class Axis:
    """Some points that a parameter can be at, and where each row is among them."""

    parameter: int
    title: str
    column: ModelColumn
    place: int  # The column's, among the model columns.
    points: Floats
    positions: Floats  # (rows,), as `effects.accumulate` takes them.

    @property
    def is_curve(self) -> bool:
        return not self.column.is_categorical

    @property
    def is_ordered(self) -> bool:
        return self.column.is_ordered

    @property
    def display_order(self) -> Ints:
        return np.argsort(self.points)

    def label(self, point: int) -> str:
        return self.column.show(self.points[point])

    def near(self, point: int) -> str:
        """Like `label`, but with no more digits than the spacing of the points justifies."""
        if not self.is_curve:
            return self.label(point)
        before, after = np.interp([point - 0.4, point + 0.4], range(len(self.points)), self.points)
        return self.column.show(roundest(np.nextafter(before, -np.inf).item(), after.item()))

    def moved(self, spec: Spec, x: Floats, rows: Ints, points: Ints) -> Floats:
        """Return these rows, each moved to its point.

        A parameter that comes to apply takes its value from a real case at that point.
        """
        cases = x[rows]
        self._set(cases, points)
        if not (dependants := _dependants(spec, self.parameter)):
            return cases
        random = np.random.default_rng(0)
        donors = np.empty_like(rows)
        for point in np.unique(points):
            there = np.flatnonzero(self.positions == point)
            donors[points == point] = random.choice(there, np.count_nonzero(points == point))
        is_borrowed = np.isin(spec.column_owners, dependants) & np.isnan(cases)
        return coding.without_inapplicable(spec, np.where(is_borrowed, x[donors], cases))

    def _set(self, cases: Floats, points: Ints) -> None:
        cases[:, self.place] = self.points[points]


def of_parameters(spec: Spec, x: Floats) -> Iterator[Axis]:
    """Yield an axis for each number and choice that varies in these cases."""
    profiles = _profiles(x)
    rare_ticks = _rare_ticks(spec, x)
    for place, (column, owner) in enumerate(zip(spec.columns, spec.column_owners, strict=True)):
        codes = x[:, place]
        if np.isnan(codes).all() or not column.is_plain or place in rare_ticks:
            continue
        if column.is_categorical:
            points = _levels(column, codes, np.delete(profiles, place, axis=1))
            positions = among_levels(codes, points)
        else:
            points = quantiles(codes[~np.isnan(codes)])
            positions = along_curve(codes, points)
        if len(points) > 1:
            parameter = spec.parameters[owner]
            title = spec.distinct_names[parameter.key]
            if isinstance(column, TickColumn):
                title = f"{title}: {column.level}"
            elif len(parameter.columns) > 1:
                title = f"{title}: {column.name}"
            yield Axis(owner, title, column, place, points, positions)


def _rare_ticks(spec: Spec, x: Floats) -> set[int]:
    """Return the model columns of each multi-select's levels, but for its commonest few."""
    rare: set[int] = set()
    for parameter, own in zip(spec.parameters, coding.parameter_columns(spec), strict=True):
        if parameter.holds_several:
            counts = np.count_nonzero(x[:, own] == 1, axis=0)
            rare.update((own.start + np.argsort(-counts, kind="stable")[MOST_BARS:]).tolist())
    return rare


def among_levels(codes: Floats, levels: Floats) -> Floats:
    """Return each code's position among some levels, or NaN."""
    positions = np.full(len(codes), np.nan)
    for position, level in enumerate(levels):
        positions[codes == level] = position
    return positions


def along_curve(codes: Floats, points: Floats) -> Floats:
    """Return each code's position between some rising points, or NaN beyond them."""
    return np.interp(codes, points, range(len(points)), left=np.nan, right=np.nan)


def common_levels(codes: Floats) -> Floats:
    """Return the commonest levels that have enough records for a bar, in rising order."""
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_BARS]
    return np.sort(levels[commonest[counts[commonest] >= FEWEST_ROWS_A_BAR]])


def quantiles(numbers: Floats) -> Floats:
    """Return numbers that were seen, with about as many records between each and the next."""
    count = min(max(len(numbers) // ROWS_A_STEP, FEWEST_STEPS) + 1, MOST_POINTS)
    return np.unique(np.quantile(numbers, np.linspace(TAIL, 1 - TAIL, count), method="nearest"))


def _levels(column: ModelColumn, codes: Floats, others: Floats) -> Floats:
    """Return the commonest levels: in their own order, or else with like cases side by side."""
    levels = common_levels(codes)
    if column.is_ordered or len(levels) < 3 or not others.shape[1]:
        return levels
    means = np.array([others[codes == level].mean(axis=0) for level in levels])
    main_direction = np.linalg.svd(means - means.mean(axis=0), full_matrices=False).U[:, 0]
    return np.asarray(levels[np.argsort(main_direction)])


def _profiles(x: Floats) -> Floats:
    """Return the codes standardised, with 0 for a gap."""
    known = np.ma.masked_invalid(x)
    return np.asarray(((known - known.mean(axis=0)) / known.std(axis=0)).filled(0), np.float32)


def _dependants(spec: Spec, parameter: int) -> list[int]:
    """Return the parameters that apply, or do not, because of this one."""
    found = [parameter]
    for condition in coding.conditions(spec):
        if condition.parent in found:
            found.append(condition.parameter)
    return found[1:]
