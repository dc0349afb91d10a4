"""A date as numbers: its day, counted from 1 January 1970, and what follows from that."""

from datetime import date, timedelta

import numpy as np

from taskbook.methods.arrays import Floats

EPOCH = date(1970, 1, 1)
EPOCH_WEEKDAY = 3  # Monday is 0.
DAYS_A_YEAR = 365.2425
WEEKS_A_YEAR = 52
# The season's sine and cosine lead the year by these shares of it.
SEASON_PHASES = (0.0, 0.25)
# They are rounded to this many steps a unit, so that every platform's sine gives the same.
SEASON_STEPS = 10_000.0


def day_of(iso_date: str) -> int:
    """Return the day that a stored date names, whatever its time and zone."""
    return (date.fromisoformat(iso_date[:10]) - EPOCH).days


def date_of(day: float) -> str:
    return (EPOCH + timedelta(days=round(day))).isoformat()


def season(days: Floats) -> list[Floats]:
    """Return each day's place on the circle of the year, as its sine and its cosine."""
    waves = (np.sin(2 * np.pi * (days / DAYS_A_YEAR + phase)) for phase in SEASON_PHASES)
    return [np.floor(wave * SEASON_STEPS + 0.5) / SEASON_STEPS for wave in waves]


def weekday(days: Floats) -> Floats:
    return (days + EPOCH_WEEKDAY) % 7


def week_of_year(days: Floats) -> Floats:
    """Return which of the year's 52 equal parts each day is in, from 0."""
    years = days / DAYS_A_YEAR
    return np.asarray(np.floor((years - np.floor(years)) * WEEKS_A_YEAR))
