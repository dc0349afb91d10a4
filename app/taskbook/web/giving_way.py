"""Keeps a request that computes for long from slowing all the others."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

USUAL_SWITCH_SECONDS = sys.getswitchinterval()
QUICK_SWITCH_SECONDS = 0.0002

_lock = Lock()
_blocks = 0


@contextmanager
def giving_way() -> Iterator[None]:
    """Have Python hand over to a waiting thread sooner, for as long as any such block lasts.

    A post waits for its turn after each call to the database: by default, 5 ms each time.
    """
    _count(+1)
    try:
        yield
    finally:
        _count(-1)


def _count(change: int) -> None:
    global _blocks
    with _lock:
        _blocks += change
        sys.setswitchinterval(QUICK_SWITCH_SECONDS if _blocks else USUAL_SWITCH_SECONDS)
