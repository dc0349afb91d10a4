"""What both pages and API routes take from a request."""

from typing import Annotated

from fastapi import Depends, Path, Request
from starlette.types import Scope

from taskbook.db import Database
from taskbook.tables import Terminal, User


async def _database(request: Request) -> Database:
    db: Database = request.app.state.db
    return db


Db = Annotated[Database, Depends(_database)]
RowId = Annotated[int, Path(ge=1, lt=2**63)]


def address_of(scope: Scope) -> str:
    """The client's, which behind a trusted proxy is the one that it forwards."""
    return str(scope["client"][0]) if scope.get("client") else ""


def note_caller(request: Request, caller: User | Terminal) -> None:
    """For the log and the rate limit, which look once the request has been answered."""
    request.state.caller = caller.name if isinstance(caller, User) else f"terminal {caller.id}"
