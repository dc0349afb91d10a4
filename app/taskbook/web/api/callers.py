"""Who calls the API, and with which right.

Each dependency gives its connection back before the route runs, or a crowd would starve the pool.
"""

from typing import Annotated, Any

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from taskbook.services import access, tokens
from taskbook.services.access import Right, Visit
from taskbook.tables import Terminal, User
from taskbook.web.context import Db

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def _caller(db: Db, bearer: Bearer) -> User | Terminal:
    with db.read() as tx:
        return tokens.bearer(tx, bearer.credentials if bearer else "")


def _in_book(right: Right) -> Any:
    def admit(db: Db, bearer: Bearer, slug: str) -> Visit:
        with db.read() as tx:
            caller = tokens.bearer(tx, bearer.credentials if bearer else "")
            return access.visit(tx, caller, slug, right)

    return Depends(admit)


def _server_admin(caller: Annotated[User | Terminal, Depends(_caller)]) -> User:
    return access.require_server_admin(caller)


ServerAdmin = Annotated[User, Depends(_server_admin)]
Asking = Annotated[Visit, _in_book(Right.ASK)]
Watching = Annotated[Visit, _in_book(Right.WATCH)]
Entering = Annotated[Visit, _in_book(Right.ENTER)]
Reading = Annotated[Visit, _in_book(Right.READ)]
Labelling = Annotated[Visit, _in_book(Right.LABEL)]
Managing = Annotated[Visit, _in_book(Right.MANAGE)]
