"""Limits on JSON bodies beyond their size: how deep they go, and how many are unpacked at once."""

from collections.abc import Callable, Coroutine
from typing import Any

import anyio
from fastapi import Request, Response
from fastapi.routing import APIRoute

from taskbook.errors import Invalid

MAX_DEPTH = 32
# Parsed, a body takes some twenty times its bytes, so a crowd of larger ones takes turns.
SMALL_BYTES, LARGER_AT_ONCE = 2048, 16


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            body = await request.body()
            if body.count(b"[") + body.count(b"{") > MAX_DEPTH and await _is_too_deep(request):
                raise Invalid(f"The body is nested more than {MAX_DEPTH} deep.")
            return await handle(request)

        async def in_turn(request: Request) -> Response:
            if len(await request.body()) <= SMALL_BYTES:
                return await checked(request)
            turns: anyio.Semaphore = request.app.state.larger_bodies
            async with turns:
                return await checked(request)

        return in_turn


async def _is_too_deep(request: Request) -> bool:
    try:
        level = [await request.json()]
    except RecursionError:
        return True
    except ValueError:
        return False  # The route says what is wrong with it.
    for _ in range(MAX_DEPTH + 1):
        nests = [one for one in level if isinstance(one, (dict, list))]
        level = [x for one in nests for x in (one.values() if isinstance(one, dict) else one)]
    return bool(nests)
