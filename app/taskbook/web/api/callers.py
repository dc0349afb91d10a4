"""The dependencies that say who calls the API, and check their right.

Every token is looked up afresh, but those of requests that arrive together in one transaction.
Its connection is given back before the routes run, so a crowd of callers cannot starve the pool.
"""

import base64
from contextlib import suppress
from typing import Annotated, Any, NamedTuple

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from taskbook.db import Database
from taskbook.errors import NotSignedIn
from taskbook.services.accounts import tokens
from taskbook.services.books import access, books
from taskbook.services.books.access import Right, Visit
from taskbook.tables import Terminal, Token, User
from taskbook.web.api.grouping import Grouper
from taskbook.web.context import note_caller

LOOKED_UP_AT_ONCE = 500

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


class Credential(NamedTuple):
    """What a request shows: its token, and the book that its path names, if any."""

    secret: str
    slug: str


class Caller(NamedTuple):
    """Whom a valid token stands for. They have a `visit` if they have a part in the book."""

    actor: User | Terminal
    token: Token
    visit: Visit | None


SharedLookups = Grouper[Credential, Caller | None]


def shared_lookups(db: Database) -> SharedLookups:
    """Return a queue that finds each credential's caller, or None if its token is not valid."""

    def look_up(credentials: list[Credential]) -> list[Caller | None]:
        callers: list[Caller | None] = []
        with db.read() as tx:
            owners = tokens.owners(tx, {credential.secret for credential in credentials})
            slugs = {slug for secret, slug in credentials if secret in owners}
            by_slug = {slug: books.find(tx, slug) for slug in slugs}
            for secret, slug in credentials:
                if secret in owners:
                    actor, token = owners[secret]
                    callers.append(Caller(actor, token, access.part_in(tx, actor, by_slug[slug])))
                else:
                    callers.append(None)
        return callers

    return Grouper(look_up, LOOKED_UP_AT_ONCE)


def secret_of(bearer: HTTPAuthorizationCredentials | None) -> str:
    """Return the token in the Authorization header, or "" if there is none."""
    return bearer.credentials if bearer else ""


async def _identify(request: Request, credential: Credential) -> Caller:
    lookups: SharedLookups = request.app.state.lookups
    caller = await lookups.join(credential)
    if caller is None:
        raise NotSignedIn('Send a valid token as "Authorization: Bearer TOKEN".')
    note_caller(request, caller.actor)
    if tokens.has_unnoted_use(caller.token):
        await run_in_threadpool(tokens.note_use, request.app.state.db, caller.token)
    return caller


async def _server_admin(request: Request, bearer: Bearer) -> User:
    caller = await _identify(request, Credential(secret_of(bearer), slug=""))
    return access.require_server_admin(caller.actor)


def _in_book(right: Right, even_if_archived: bool = False) -> Any:
    """Return a dependency that admits callers with this right in the book that the path names."""

    async def admit(request: Request, bearer: Bearer, slug: str) -> Visit:
        caller = await _identify(request, Credential(secret_of(bearer), slug))
        visit = access.require(caller.visit, slug, right)
        if (
            request.method != "GET"
            and right in (Right.LABEL, Right.MANAGE)
            and not even_if_archived
        ):
            books.require_open(visit.book)
        return visit

    return Depends(admit)


async def exporting(request: Request, slug: str) -> Visit:
    """Admit a reader to an export. Excel and Power BI give their token as a basic password."""
    scheme, secret = get_authorization_scheme_param(request.headers.get("authorization"))
    if scheme.lower() == "basic":
        with suppress(ValueError):
            secret = base64.b64decode(secret).decode().partition(":")[2].strip()
    caller = await _identify(request, Credential(secret, slug))
    return access.require(caller.visit, slug, Right.READ)


ServerAdmin = Annotated[User, Depends(_server_admin)]
Asking = Annotated[Visit, _in_book(Right.ASK)]
Watching = Annotated[Visit, _in_book(Right.WATCH)]
Entering = Annotated[Visit, _in_book(Right.ENTER)]
Reading = Annotated[Visit, _in_book(Right.READ)]
Labelling = Annotated[Visit, _in_book(Right.LABEL)]
Managing = Annotated[Visit, _in_book(Right.MANAGE)]
# For what an admin must be able to do in an archived book too, such as shutting someone out.
Keeping = Annotated[Visit, _in_book(Right.MANAGE, even_if_archived=True)]
