"""Refuses a body that is too large in the form that its sender reads, and names the limit."""

from fastapi import Request
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY, RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskbook.web import guards, refusals

BARE_TEXT = (b"content-type", b"text/plain; charset=utf-8")


class BodyLimit:
    """Starlette's limit, which a route may raise, with our refusal in place of its bare text."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = RequestBodyLimitMiddleware(app, guards.MAX_BODY_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        broken_limit = None

        async def send_unless_bare(message: Message) -> None:
            nonlocal broken_limit
            if message.get("status") == 413 and BARE_TEXT in message["headers"]:
                broken_limit = scope[MAX_BODY_SIZE_SCOPE_KEY]
            if broken_limit is None:
                await send(message)

        await self.app(scope, receive, send_unless_bare)
        if broken_limit is not None:
            await refusals.too_large(Request(scope), broken_limit)(scope, receive, send)
