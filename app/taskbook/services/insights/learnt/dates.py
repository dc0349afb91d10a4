"""The three axes of a date: the time of year, the weekday, and the passing of the years."""

import calendar
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from taskbook.methods.arrays import Floats, Ints
from taskbook.services.insights.learnt import axes
from taskbook.services.insights.learnt.axes import Axis
from taskbook.spec import Spec, days
from taskbook.spec.columns import CategoricalColumn, DayColumn

# Where a date's other model columns are, counted from its day.
SEASON = slice(1, 3)
WEEKDAY = 3
# A season of fewer months is drawn by days.
FEWEST_MONTHS = 5
# A longer time of year without a record is the off season, and a curve starts after it.
OFF_SEASON_DAYS = 45


@dataclass(frozen=True)
class _Season(Axis):
    """Its points are days of 1970, or of 1971 for a season that runs through New Year."""

    by_month: bool

    def label(self, point: int) -> str:
        day = _date(self.points[point])
        return f"{day:%B}" if self.by_month else f"{day.day} {day:%b}"

    near = label

    def _set(self, cases: Floats, points: Ints) -> None:
        cases[:, self.place :][:, SEASON] = np.column_stack(days.season(self.points[points]))


class _Weekday(Axis):
    @property
    def is_ordered(self) -> bool:
        return False  # Nothing "rises" from Monday to Sunday.


class _Trend(Axis):
    def label(self, point: int) -> str:
        return f"{_date(self.points[point]):%b %Y}"

    near = label


def of_parameters(spec: Spec, x: Floats) -> Iterator[Axis]:
    """Yield the axes of each date that varies. Along one, the date's other two stay as they are."""
    for place, (column, owner) in enumerate(zip(spec.columns, spec.column_owners, strict=True)):
        if not isinstance(column, DayColumn) or np.isnan(x[:, place]).all():
            continue
        title = spec.distinct_names[spec.parameters[owner].key]
        for axis in _of_date(owner, title, column, place, x[:, place]):
            if len(axis.points) > 1:
                yield axis


def _of_date(owner: int, title: str, column: DayColumn, place: int, day: Floats) -> Iterator[Axis]:
    is_known = ~np.isnan(day)
    in_season = _days_of_the_season(day)
    points = _middles_of_months(in_season[is_known])
    by_month = len(points) >= FEWEST_MONTHS
    if not by_month:
        points = axes.quantiles(in_season[is_known])
    positions: Floats = np.interp(in_season, points, range(len(points)))
    yield _Season(owner, f"{title}: time of year", column, place, points, positions, by_month)

    weekday = days.weekday(day)
    names = CategoricalColumn(column.key, title, tuple(range(7)), tuple(calendar.day_name))
    points = axes.common_levels(weekday)
    positions = axes.among_levels(weekday, points)
    yield _Weekday(owner, f"{title}: weekday", names, place + WEEKDAY, points, positions)

    points = axes.quantiles(day[is_known])
    positions = axes.along_curve(day, points)
    yield _Trend(owner, f"{title}: over the years", column, place, points, positions)


def _days_of_the_season(day: Floats) -> Floats:
    """Return each day of its year, counted on past New Year where the off season is elsewhere."""
    of_year = day % days.DAYS_A_YEAR
    seen = np.unique(of_year[~np.isnan(day)])
    waits = np.diff(seen, prepend=seen[-1] - days.DAYS_A_YEAR)
    first = seen[waits.argmax()] if waits.max() > OFF_SEASON_DAYS else 0
    return np.where(of_year < first, of_year + days.DAYS_A_YEAR, of_year)


def _middles_of_months(in_season: Floats) -> Floats:
    """Return the middle record's day in each month that has enough records."""
    months = in_season.astype(int).astype("datetime64[D]").astype("datetime64[M]").astype(float)
    return np.array(
        [
            np.quantile(in_season[months == month], 0.5, method="nearest")
            for month in axes.common_levels(months)
        ]
    )


def _date(day: float) -> date:
    return date.fromisoformat(days.date_of(np.floor(day)))
