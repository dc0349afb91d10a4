"""How a process's garbage collector is set."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom(after_objects: int = 200_000) -> None:
    """Keep the collector from walking the libraries' objects, and a batch's rows, again and again.

    By default it starts after every 700 new objects, which takes a third of a large import's time.
    """
    gc.freeze()
    gc.set_threshold(after_objects)


@contextmanager
def loading_libraries() -> Iterator[None]:
    """Collect nothing during a block of imports, whose objects last anyway, and seldom after it."""
    gc.disable()
    try:
        yield
    finally:
        collect_seldom()
        gc.enable()
