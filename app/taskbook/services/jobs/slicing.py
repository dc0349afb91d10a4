"""Long work, cut into transactions so short that no terminal waits long for one."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from sqlalchemy import update
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.services.jobs import registry
from taskbook.tables import Job

T = TypeVar("T")

SLICE_SECONDS = 0.1
LONGEST_AIM_SECONDS = 0.25
FIRST_SIZE = 100
LARGEST_SIZE = 10_000


def work_through(
    db: Database,
    items: Sequence[T],
    do: Callable[[Session, Sequence[T]], object],
    largest: int = LARGEST_SIZE,
    after_each: Callable[[], object] = lambda: None,
) -> None:
    """Call `do` on the items in order, some at a time, each time in a write of its own.

    Each slice is sized by how long the last one took. Others write in between, and the process may
    die there, so `do` must check that its items still need it. If some items cost far more
    than others, give the `largest` number of the costly ones that a slice can bear.
    `after_each` is called once a slice is committed.
    """
    start = 0
    size = min(FIRST_SIZE, largest)
    aim = SLICE_SECONDS
    while start < len(items):
        db.give_way()
        with db.write() as tx:
            began = time.perf_counter()
            do(tx, items[start : start + size])
            start += size
            note_progress(tx, min(start, len(items)), len(items))
        seconds = time.perf_counter() - began
        if size == 1:
            # A slow disk may take all the time of even an empty slice. Work must go on regardless.
            aim = min(SLICE_SECONDS + seconds, LONGEST_AIM_SECONDS)
        size = min(_next_size(size, seconds, aim), largest)
        after_each()


def note_progress(tx: Session, done: int, total: int) -> None:
    """Store how far the job that this thread is doing has come. Outside a job, do nothing."""
    if job := registry.current_job.get():
        kind, item_id = job
        tx.execute(update(Job).filter_by(kind=kind, item_id=item_id).values(done=done, total=total))


def _next_size(size: int, seconds: float, aim: float) -> int:
    """Return how many items should take `aim` seconds, but at most twice the last number.

    >>> _next_size(100, 0.001, 0.1), _next_size(100, 0.4, 0.1), _next_size(1, 3, 0.25)
    (200, 25, 1)
    >>> _next_size(2, 0.12, 0.1), _next_size(1, 0.12, 0.22)
    (1, 2)
    """
    fitting = size * aim / max(seconds, aim / 2)
    return max(1, round(fitting) if fitting > size else int(fitting))
