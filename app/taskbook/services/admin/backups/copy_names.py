"""The names of the files off the machine, which are all that a new machine knows of them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

TIME = "%Y-%m-%d-%H%M%S-%f"
_COPY = re.compile(r"taskbook-([0-9a-f]{12})-(\d{6})-(\d{4}-\d\d-\d\d-\d{6}-\d{6})\.zip\.age")


class Copy(NamedTuple):
    """A backup off the machine."""

    server: str  # So that servers which share a place leave each other's files alone.
    number: int  # Gives the order, whatever the clock said.
    stamp: str

    @property
    def name(self) -> str:
        return f"taskbook-{self.server}-{self.number:06}-{self.stamp}.zip.age"

    @property
    def made_at(self) -> datetime:
        return datetime.strptime(self.stamp, TIME).replace(tzinfo=UTC)


def copies_among(names: Iterable[str]) -> list[Copy]:
    """Return the backups among these files, each server's oldest first.

    >>> copies_among(["taskbook-0a1b2c3d4e5f-000007-2026-05-01-020000-123456.zip.age"])
    [Copy(server='0a1b2c3d4e5f', number=7, stamp='2026-05-01-020000-123456')]
    """
    matches = filter(None, map(_COPY.fullmatch, names))
    return sorted(Copy(match[1], int(match[2]), match[3]) for match in matches)
