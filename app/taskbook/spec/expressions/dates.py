"""Reads and writes dates and times as the device would, in its own time zone."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from taskbook.spec.expressions.values import (
    EPOCH,
    CannotTell,
    Scalar,
    is_blank,
    to_integer,
)

DAY = timedelta(days=1)
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MOMENT = re.compile(
    r"(\d{1,4})-(\d\d?)-(\d\d?)"
    r"(?:T(\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d+))?)?(Z|([+-])(\d\d?):?(\d\d)?)?)?",
    re.ASCII,
)


def midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)


@dataclass(frozen=True)
class Clock:
    """The device's clock. If its `time` is not known, neither is its zone."""

    time: datetime | None

    def known_time(self) -> datetime:
        if self.time is None:
            raise CannotTell
        return self.time

    def now(self) -> datetime:
        return self.known_time().replace(tzinfo=UTC)

    def shown_at(self, instant: datetime) -> datetime:
        """Return what the clock shows at an instant."""
        return instant.astimezone(self.known_time().tzinfo).replace(tzinfo=UTC)

    def instant(self, shown: datetime) -> datetime:
        """Return the instant at which the clock shows this."""
        return shown.replace(tzinfo=self.known_time().tzinfo)

    def read(self, text: str) -> datetime:
        """Return what an ISO date, perhaps with a time and an offset, stands for."""
        found = _MOMENT.fullmatch(text)
        if found is None:
            raise CannotTell
        year, month, day, hour, minute, second = (int(part) for part in found.groups("0")[:6])
        fraction, zone, sign, hours, minutes = found.groups("")[6:]
        microsecond = int(fraction[:3].ljust(3, "0")) * 1000
        moment = datetime(year, month, day, hour, minute, second, microsecond, UTC)
        if not zone:
            return moment
        offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
        return self.shown_at(moment + offset if sign == "-" else moment - offset)

    def read_time(self, text: str) -> datetime:
        """Return a time of day as a moment of today."""
        return self.read(f"{self.now().date()}T{text}")

    def to_moment(self, value: Scalar) -> Scalar:
        """Return a value as a date with its time. A number counts days from 1970 in UTC."""
        if isinstance(value, bool):
            raise CannotTell
        if is_blank(value) or isinstance(value, datetime):
            return value
        if isinstance(value, str):
            return self.read(value)
        return self.shown_at(EPOCH + timedelta(milliseconds=int(value * 86_400_000)))

    def to_date(self, value: Scalar) -> Scalar:
        """Return a value as a date. As in JavaRosa, only a text keeps its time."""
        if isinstance(value, float) and not is_blank(value):
            return EPOCH + to_integer(value) * DAY
        return midnight(value) if isinstance(value, datetime) else self.to_moment(value)

    def decimal_date_time(self, value: Scalar) -> Scalar:
        moment = value if isinstance(value, float) else self.to_moment(value)
        return (self.instant(moment) - EPOCH) / DAY if isinstance(moment, datetime) else moment

    def decimal_time(self, value: Scalar) -> Scalar:
        if isinstance(value, float):
            return value % 1
        moment = self.to_moment(value)
        return (moment - EPOCH) / DAY % 1 if isinstance(moment, datetime) else moment

    def write(self, moment: datetime) -> str:
        """Return a moment as a submission has it."""
        return self.instant(moment).isoformat(timespec="milliseconds")


def formatted(moment: Scalar, pattern: str) -> str:
    """Return a date in a pattern of ODK's, or nothing for a blank.

    >>> formatted(datetime(2026, 3, 4, tzinfo=UTC), "%a %e %b %y")
    'Wed 4 Mar 26'
    """
    if not isinstance(moment, datetime):
        return ""
    parts = {
        "Y": f"{moment.year:04}",
        "y": f"{moment.year % 100:02}",
        "m": f"{moment.month:02}",
        "n": str(moment.month),
        "b": MONTHS[moment.month - 1],
        "d": f"{moment.day:02}",
        "e": str(moment.day),
        "a": WEEKDAYS[moment.weekday()],
        "W": str(moment.isocalendar().week),
        "H": f"{moment.hour:02}",
        "h": str(moment.hour),
        "M": f"{moment.minute:02}",
        "S": f"{moment.second:02}",
        "3": f"{moment.microsecond // 1000:03}",
        "%": "%",
    }
    if not set(re.findall("%(.?)", pattern)) <= parts.keys():
        raise CannotTell
    return re.sub("%(.)", lambda found: parts[found[1]], pattern)
