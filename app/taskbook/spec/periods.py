"""Reads a day, a month or a year as someone types it into a filter."""

import re
from contextlib import suppress
from datetime import date, datetime

from taskbook.errors import printable
from taskbook.spec.fields.base import BadValue
from taskbook.spec.numbers import ascii_digits

# Each spelling, with how much of an ISO date it gives.
SPELLINGS = {
    "%Y %m %d": 10,
    "%d %m %Y": 10,
    "%m %d %Y": 10,
    "%d %B %Y": 10,
    "%d %b %Y": 10,
    "%B %d %Y": 10,
    "%b %d %Y": 10,
    "%Y %m": 7,
    "%m %Y": 7,
    "%B %Y": 7,
    "%b %Y": 7,
    "%Y": 4,
}
ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}")


def read(text: str) -> str:
    """Return the start of the ISO dates that the text means, or raise `BadValue`.

    >>> read("01/01/2025"), read("30.4.2025"), read("May 2025"), read("2025")
    ('2025-01-01', '2025-04-30', '2025-05', '2025')
    """
    text = ascii_digits(text).strip()
    if ISO_TIME.match(text):
        return text.replace(" ", "T", 1)
    parts = " ".join(re.split(r"[-/., ]+", text))
    readings = set()
    for spelling, length in SPELLINGS.items():
        with suppress(ValueError):
            day = datetime.strptime(parts, spelling).date()  # noqa: DTZ007
            readings.add(day.isoformat()[:length])
    if len(readings) == 1:
        return readings.pop()
    if not readings:
        raise BadValue(
            "not_date",
            f'"{printable(text)}" is not a day, a month or a year, such as 2025-04-30 or May 2025.',
        )
    days = [f"{day.day} {day:%B %Y}" for day in map(date.fromisoformat, sorted(readings))]
    raise BadValue("unclear_date", f'"{text}" could be {" or ".join(days)}. Type one of those.')
