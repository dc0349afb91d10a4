"""The limit on the rate of requests, kept by each web process."""

import math
import time
from collections import Counter

from cachetools import LRUCache
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from taskbook.errors import TooFast
from taskbook.web import refusals
from taskbook.web.context import address_of
from taskbook.web.openrosa import replies
from taskbook.web.session import SECRET_COOKIE

USUAL_COST = 10
# Posts of records share their commits, so each costs the server far less than other requests.
RECORDS_COST = 1
# These carry no token, so a crowd at one address would use up their allowance.
UNCOUNTED = ("/static/", "/healthz", "/readyz")
CREDENTIALS_REMEMBERED = 50_000


class Throttle:
    """Middleware that refuses a caller who has spent this minute's allowance.

    It counts by token or sign-in once that has proved valid, and until then by address. So a team
    behind one address shares no allowance, and made-up tokens gain none.
    """

    def __init__(self, app: ASGIApp, requests_a_minute: int) -> None:
        self.app = app
        self.requests_a_minute = requests_a_minute
        self.proven: LRUCache[int, bool] = LRUCache(maxsize=CREDENTIALS_REMEMBERED)
        self.spent: Counter[int | str] = Counter()
        self.minute_ends = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith(UNCOUNTED):
            return await self.app(scope, receive, send)
        request = Request(scope)
        credential = _credential_of(request)
        if self.proven.get(credential):
            is_allowed = self._spend(credential, _cost_of(scope["path"]))
        else:
            is_allowed = self._spend(address_of(scope), USUAL_COST)
        if not is_allowed:
            return await self._refusal(request)(scope, receive, send)

        await self.app(scope, receive, send)
        if hasattr(request.state, "caller"):
            self.proven[credential] = True
        return None

    def _spend(self, payer: int | str, cost: int) -> bool:
        """Charge the payer, and return True if they are still within the allowance."""
        now = time.monotonic()
        if now >= self.minute_ends:
            self.spent.clear()
            self.minute_ends = now + 60
        self.spent[payer] += cost
        return self.spent[payer] <= USUAL_COST * self.requests_a_minute

    def _refusal(self, request: Request) -> Response:
        wait = max(1, math.ceil(self.minute_ends - time.monotonic()))
        limit = self.requests_a_minute
        message = f"That is over {limit:,} requests a minute. Try again in {wait} s."
        response = refusals.respond(request, 429, TooFast(message))
        response.headers["Retry-After"] = str(wait)
        return response


def _credential_of(request: Request) -> int:
    """Return a hash of the token or cookie, so that no secret is kept in memory."""
    if request.scope["path"].startswith("/api/"):
        return hash(request.headers.get("authorization"))
    if request.scope["path"].startswith(replies.PREFIX):
        return hash(request.scope["path"].removeprefix(replies.PREFIX).partition("/")[0])
    # An export takes either.
    return hash((request.cookies.get(SECRET_COOKIE), request.headers.get("authorization")))


def _cost_of(path: str) -> int:
    return RECORDS_COST if path.startswith("/api/") and path.endswith("/records") else USUAL_COST
