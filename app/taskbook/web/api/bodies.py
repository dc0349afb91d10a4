"""Limits on JSON bodies beyond their size: how deep they go, and how many are unpacked at once."""

from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, nullcontext
from itertools import compress
from typing import Any

import anyio
from fastapi import Request, Response
from fastapi.routing import APIRoute

from taskbook.errors import Invalid

MAX_DEPTH = 32
# Parsed, a body takes some twenty times its bytes, so those over a size go only so many at once.
# A terminal's outbox is usually of the middle size, and enough must pass to share large commits.
AT_ONCE_OVER_BYTES = {16_384: 16, 2048: 128}

_NESTING = {dict, list}


class Turns:
    """Where a process's bodies wait to be unpacked."""

    def __init__(self) -> None:
        self._by_size = {
            size: anyio.Semaphore(most, fast_acquire=True)
            for size, most in AT_ONCE_OVER_BYTES.items()
        }

    def for_body(self, body: bytes) -> AbstractAsyncContextManager[object]:
        """Return what to hold while a body of this size is in use."""
        for size, semaphore in self._by_size.items():
            if len(body) > size:
                return semaphore
        return nullcontext()

    async def wait_for_earlier(self) -> None:
        """Wait until the bodies of the middle size that are waiting now have had their turn."""
        async with self._by_size[min(self._by_size)]:
            pass


class JsonRoute(APIRoute):
    """A route that keeps these limits. Every router of the API has it as its `route_class`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_within_limits(request: Request) -> Response:
            turns: Turns = request.app.state.body_turns
            async with turns.for_body(await request.body()):
                if await _is_too_deep(request):
                    raise Invalid(f"The body is nested more than {MAX_DEPTH} deep.")
                return await handle(request)

        return handle_within_limits


class PatientRoute(JsonRoute):
    """A route whose small requests do not overtake the outboxes that came before them."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_in_turn(request: Request) -> Response:
            turns: Turns = request.app.state.body_turns
            await turns.wait_for_earlier()
            return await handle(request)

        return handle_in_turn


async def _is_too_deep(request: Request) -> bool:
    body = await request.body()
    if body.count(b"[") + body.count(b"{") <= MAX_DEPTH:
        return False
    try:
        level = [await request.json()]
    except RecursionError:
        return True
    except ValueError:
        return False  # The route says what is wrong with it.
    for _ in range(MAX_DEPTH):
        level = _nested_in(level)
        if not level:
            break
    return bool(level)


def _nested_in(nodes: list[Any]) -> list[Any]:
    """Return the objects and arrays that lie one level below these JSON values."""
    children: list[Any] = []
    for node in nodes:
        if isinstance(node, dict):
            children.extend(node.values())
        elif isinstance(node, list):
            children.extend(node)
    return list(compress(children, map(_NESTING.__contains__, map(type, children))))
