"""The server's time, and calendar days."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from time import monotonic

# Machines that share a database may disagree by this much. More means that a clock was set.
SKEW = timedelta(seconds=2)


def now() -> datetime:
    return datetime.now(UTC)


def is_within(since: datetime, span: timedelta) -> bool:
    """Return True if `since` was less than `span` ago, and not, by a clock set back, to come."""
    return -SKEW <= now() - since < span


class Jumps:
    """Notices when the clock is set, forward or back, or the machine has slept."""

    def __init__(self) -> None:
        self._offset = self._offset_now()

    def any_new(self) -> bool:
        """Return True if the clock has jumped since the last call."""
        before = self._offset
        self._offset = self._offset_now()
        return abs(self._offset - before) > SKEW.total_seconds()

    @staticmethod
    def _offset_now() -> float:
        return now().timestamp() - monotonic()


@dataclass(frozen=True)
class Calendar:
    """Turns days into instants and back. A day is no instant: when it starts depends on a zone."""

    zone: tzinfo = UTC

    def day_of(self, instant: datetime) -> date:
        return instant.astimezone(self.zone).date()

    def today(self) -> date:
        return self.day_of(now())

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time.min, self.zone)

    def end_of(self, day: date) -> datetime:
        """Return the day's last microsecond."""
        return datetime.combine(day, time.max, self.zone)


def instant_of(iso_date: str | None) -> datetime | None:
    """Return a date field's value as it is stored, or None for a gap or a year that cannot be.

    A day, or a time with no zone, is stored as if in UTC, so that no change of zone moves it.
    """
    written = datetime.fromisoformat(iso_date) if iso_date else None
    if written is None or not 1000 < written.year < 9000:
        return None
    return written.replace(tzinfo=written.tzinfo or UTC).astimezone(UTC)
