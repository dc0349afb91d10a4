"""Lets requests that need the same work of the database share one transaction.

Those that arrive while a group is being served wait, and go together in the next. None waits on a
timer, and none is given a result from before it arrived.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from taskbook.errors import Unavailable

Item = TypeVar("Item")
Served = TypeVar("Served")

# With this many requests, a transaction's own cost no longer matters.
ENOUGH_TO_SHARE = 64
# The event loop takes a turn each to reply, to read the next request, and to route it here.
TURNS_TO_ARRIVE = 3


class Grouper(Generic[Item, Served]):
    """Gives `serve` the waiting items, a group at a time, on a thread. It returns a result each.

    A result that is an exception is raised in its request alone.
    A group is closed once its items' sizes add up to `largest_group`.
    """

    def __init__(
        self,
        serve: Callable[[list[Item]], Sequence[Served | Exception]],
        largest_group: int,
        size_of: Callable[[Item], int] = lambda item: 1,
    ) -> None:
        self._serve = serve
        self._largest_group = largest_group
        self._size_of = size_of
        self._waiting: deque[tuple[Item, asyncio.Future[Served | Exception]]] = deque()
        self._draining: asyncio.Task[None] | None = None

    async def join(self, item: Item) -> Served:
        """Return the item's result, once its group has been served."""
        future = asyncio.Future[Served | Exception]()
        self._waiting.append((item, future))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        result = await future
        if isinstance(result, Exception):
            raise result
        return result

    async def _drain(self) -> None:
        while self._waiting:
            await self._let_others_join()
            items, futures = zip(*self._next_group(), strict=True)
            results = await asyncio.to_thread(self._serve_or_fail, list(items))
            for future, result in zip(futures, results, strict=True):
                if not future.cancelled():
                    future.set_result(result)

    async def _let_others_join(self) -> None:
        """Yield to the event loop for as long as that brings in more requests."""
        count_before = 0
        while count_before < len(self._waiting) < ENOUGH_TO_SHARE:
            count_before = len(self._waiting)
            for _ in range(TURNS_TO_ARRIVE):
                await asyncio.sleep(0)

    def _next_group(self) -> list[tuple[Item, asyncio.Future[Served | Exception]]]:
        """Take the oldest requests from the queue, until they make up a full group."""
        group = []
        size = 0
        while self._waiting and size < self._largest_group:
            item, future = self._waiting.popleft()
            group.append((item, future))
            size += self._size_of(item)
        return group

    def _serve_or_fail(self, items: list[Item]) -> Sequence[Served | Exception]:
        """Serve the items together, or if that fails one by one, so that each fails alone."""
        try:
            return self._serve(items)
        except Exception as error:
            if len(items) == 1 or isinstance(error, Unavailable):
                return [error for _ in items]
            return [self._serve_or_fail([item])[0] for item in items]
