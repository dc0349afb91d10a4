"""What both pages and API routes take from a request."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request
from starlette.types import Scope

from taskbook.db import Database
from taskbook.tables import Terminal, User


async def _database(request: Request) -> Database:
    db: Database = request.app.state.db
    return db


Db = Annotated[Database, Depends(_database)]
# A path parameter that is the id of a row, within what both databases can store.
RowId = Annotated[int, Path(ge=1, lt=2**63)]
# The same, in the query.
QueriedRowId = Annotated[int | None, Query(ge=1, lt=2**63)]


def address_of(scope: Scope) -> str:
    """Return the client's address, which behind a trusted proxy is the one that it forwards."""
    return str(scope["client"][0]) if scope.get("client") else ""


def public_address(request: Request) -> str:
    """Return the server's address as it works from another device, with no slash at its end."""
    return str(request.app.state.db.settings.public_url or request.base_url).rstrip("/")


def note_caller(request: Request, caller: User | Terminal) -> None:
    """Record who sent the request, for the log and the rate limit to read afterwards."""
    request.state.caller = caller.name if isinstance(caller, User) else f"terminal {caller.id}"
