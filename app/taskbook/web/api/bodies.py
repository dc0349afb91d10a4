"""Limits on JSON bodies beyond their size: how deep they go, and how many are unpacked at once."""

from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from taskbook.errors import Invalid

MAX_DEPTH = 32
# Parsed, a body takes some twenty times its bytes, so a crowd of larger ones takes turns.
SMALL_BYTES, LARGER_AT_ONCE = 2048, 16


Model = TypeVar("Model", bound=BaseModel)
Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class JsonRoute(APIRoute):
    def get_route_handler(self) -> Handler:
        return within_limits(super().get_route_handler())


def within_limits(handle: Handler) -> Handler:
    async def checked(request: Request) -> Response:
        body = await request.body()
        async with nullcontext() if len(body) <= SMALL_BYTES else request.app.state.larger_bodies:
            if body.count(b"[") + body.count(b"{") > MAX_DEPTH and await _is_too_deep(request):
                raise Invalid(f"The body is nested more than {MAX_DEPTH} deep.")
            return await handle(request)

    return checked


async def parse(request: Request, model: type[Model]) -> Model:
    """Read a body as FastAPI would, with the same errors."""
    try:
        return model.model_validate(await request.json())
    except ValidationError as error:
        found = [{**one, "loc": ("body", *one["loc"])} for one in error.errors(include_input=False)]
        raise RequestValidationError(found) from None
    except ValueError:
        raise Invalid("The body is not JSON.") from None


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
