"""Long work, cut into transactions so short that no terminal waits long for one."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from sqlalchemy.orm import Session

from taskbook.db import Database

T = TypeVar("T")

SLICE_SECONDS = 0.1
FIRST_SIZE = 100


def work_through(
    db: Database, items: Sequence[T], do: Callable[[Session, Sequence[T]], object]
) -> None:
    """Call `do` on the items in order, some at a time, each time in a write of its own.

    Each slice is sized by how long the last one took. Others write in between, and the process may
    die there, so `do` must check that its items still need it.
    """
    start = 0
    size = FIRST_SIZE
    while start < len(items):
        with db.write() as tx:
            began = time.perf_counter()
            do(tx, items[start : start + size])
        start += size
        size = _next_size(size, time.perf_counter() - began)


def _next_size(size: int, seconds: float) -> int:
    """Return how many items should fill a slice, but at most twice the last.

    >>> _next_size(100, 0.001), _next_size(100, 0.4), _next_size(1, 3)
    (200, 25, 1)
    """
    return max(1, round(size * SLICE_SECONDS / max(seconds, SLICE_SECONDS / 2)))
