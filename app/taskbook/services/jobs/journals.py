"""Changes that are written down whole before any is made, so that any process can finish them.

A journal is a large value with lists of steps. Its owner counts the steps that are done, in the
transactions that do them. So each is done once, even by two processes or after a kill.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple, Protocol, TypeVar

from sqlalchemy.orm import Session

from taskbook.db import Database, dump_json
from taskbook.services.jobs import pieces, slicing

# Lists of steps by the name of their stage. Once stored, a tuple reads as a list.
Steps = Mapping[str, Sequence[Any]]


class Owner(Protocol):
    steps_done: int


Row = TypeVar("Row", bound=Owner)


class Stage(NamedTuple):
    """How to do one list of steps."""

    do: Callable[[Session, Any, Sequence[Any]], object]  # It also gets the journal's owner.
    largest: int = slicing.LARGEST_SIZE


def write(db: Database, steps: Steps, book_id: int) -> int:
    """Store the steps in short transactions, and return the id for `pieces.keep`."""
    return pieces.write(db, BytesIO(dump_json(steps).encode()), book_id)


def read(tx: Session, value_id: int) -> Steps:
    steps: Steps = json.loads(pieces.whole(tx, value_id))
    return steps


def play(
    db: Database,
    steps: Steps,
    stages: Mapping[str, Stage],
    done: int,
    lock: Callable[[Session], Row | None],
) -> None:
    """Do all but the first `done` steps, in the order of the stages.

    `lock` takes turns with other players, and returns the owner unless one of them has finished.
    """

    def do_next(tx: Session, part: Sequence[int], name: str, first: int) -> None:
        # Whichever steps are next, as another player may have done those of `part`.
        if owner := lock(tx):
            start = owner.steps_done - first
            if some := steps[name][start : start + len(part)]:
                stages[name].do(tx, owner, some)
                owner.steps_done += len(some)

    first = 0
    for name, stage in stages.items():
        end = first + len(steps[name])
        left = range(max(done, first), end)
        slicing.work_through(db, left, partial(do_next, name=name, first=first), stage.largest)
        first = end
