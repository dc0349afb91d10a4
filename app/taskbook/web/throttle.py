"""The limit on the rate of requests, kept by each web process."""

import math
import time
from collections import Counter

from cachetools import LRUCache
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from taskbook.errors import TooFast
from taskbook.web import refusals
from taskbook.web.context import address_of
from taskbook.web.page import SECRET_COOKIE

# Posts of records share their commits, so each costs the server far less than other requests.
COST, RECORDS_COST = 10, 1
# These carry no token, so a crowd at one address would use up their allowance.
UNCOUNTED = ("/static/", "/healthz", "/readyz")


class Throttle:
    """Counts by token or sign-in once that has proved valid, and until then by address.

    So a team behind one address shares no allowance, and made-up tokens gain none.
    """

    def __init__(self, app: ASGIApp, a_minute: int) -> None:
        self.app, self.a_minute = app, a_minute
        self.proven: LRUCache[int, bool] = LRUCache(maxsize=50_000)
        self.spent: Counter[int | str] = Counter()
        self.minute_ends = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith(UNCOUNTED):
            return await self.app(scope, receive, send)
        request, now, path = Request(scope), time.monotonic(), scope["path"]
        if now >= self.minute_ends:
            self.spent, self.minute_ends = Counter(), now + 60

        is_api = path.startswith("/api/")
        secret = (
            request.headers.get("authorization") if is_api else request.cookies.get(SECRET_COOKIE)
        )
        credential = hash(secret)
        is_proven = self.proven.get(credential)
        payer = credential if is_proven else address_of(scope)
        brings_records = is_proven and is_api and path.endswith("/records")
        self.spent[payer] += RECORDS_COST if brings_records else COST
        if self.spent[payer] > COST * self.a_minute:
            wait = math.ceil(self.minute_ends - now)
            cause = f"That is over {self.a_minute:,} requests a minute. Try again in {wait} s."
            response = refusals.respond(request, 429, TooFast(cause))
            response.headers["Retry-After"] = str(wait)
            return await response(scope, receive, send)

        await self.app(scope, receive, send)
        if not is_proven and hasattr(request.state, "caller"):
            self.proven[credential] = True
        return None
