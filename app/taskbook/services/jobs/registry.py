"""Every kind of job. Each is declared once, with `register`, in the module of its feature."""

import pkgutil
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum, auto
from functools import cache
from importlib import import_module

from sqlalchemy.orm import Session

from taskbook import services
from taskbook.db import Database
from taskbook.messages import Message

# Does the work for one item, such as a run or a book. It must be safe to repeat.
Perform = Callable[[Database, int], None]

USUAL_RETRIES = (timedelta(seconds=1), timedelta(seconds=5))


class Lane(StrEnum):
    """Jobs wait only for others in their lane, so that an import never waits behind a backup."""

    TRAINING = auto()
    # What follows a run. It uses the room that training leaves, and gives it back when asked.
    FOLLOW_UP = "follow-up"
    IMPORT = auto()
    ANALYSIS = auto()
    PHOTOS = auto()
    BACKUP = auto()
    WEBHOOK = auto()
    EMAIL = auto()


@dataclass(frozen=True)
class JobKind:
    name: str
    lane: Lane
    function: Perform
    retry_after: Sequence[timedelta]
    find_due: Callable[[Session], Iterable[int]] | None
    on_start: Callable[[Session, int], None] | None
    on_requeue: Callable[[Session, int, Message | None], None] | None
    on_failure: Callable[[Session, int, Message], None]
    owner_of: Callable[[Session, int], int] | None

    def perform(self, db: Database, item_id: int) -> None:
        """Do the work for one item, as the `current_job`."""
        before = current_job.set((self.name, item_id))
        try:
            self.function(db, item_id)
        finally:
            current_job.reset(before)


# The kind and item of the job that this thread is doing, with which its progress is stored.
current_job: ContextVar[tuple[str, int] | None] = ContextVar("current_job", default=None)

_KINDS: dict[str, JobKind] = {}


def register(
    name: str,
    lane: Lane,
    *,
    on_failure: Callable[[Session, int, Message], None],
    retry_after: Sequence[timedelta] = USUAL_RETRIES,
    find_due: Callable[[Session], Iterable[int]] | None = None,
    on_start: Callable[[Session, int], None] | None = None,
    on_requeue: Callable[[Session, int, Message | None], None] | None = None,
    owner_of: Callable[[Session, int], int] | None = None,
) -> Callable[[Perform], Perform]:
    """Declare the decorated function as a kind of job.

    A `Refusal` fails the job at once. After any other error, or the death of its process, it is
    tried again after each wait in `retry_after`. `find_due` lists the items to queue unasked.
    Items with the same `owner_of` start one at a time, so that no owner can fill the lane.

    The hooks get the item's id, in the transaction that changes the job: `on_start` when a worker
    claims it, `on_requeue` when it goes back to wait (with no cause if its worker only stopped),
    and `on_failure` when it has failed for good.
    """

    def declare(perform: Perform) -> Perform:
        if name in _KINDS:
            raise ValueError(f"Two kinds of job are named {name}")
        _KINDS[name] = JobKind(
            name, lane, perform, retry_after, find_due, on_start, on_requeue, on_failure, owner_of
        )
        return perform

    return declare


def kinds() -> dict[str, JobKind]:
    """Return every kind of job, by name."""
    _import_every_service()
    return _KINDS


def names_in(*lanes: Lane) -> list[str]:
    return [kind.name for kind in kinds().values() if kind.lane in lanes]


@cache
def _import_every_service() -> None:
    for module in pkgutil.walk_packages(services.__path__, f"{services.__name__}."):
        import_module(module.name)
