"""What both pages and API routes take from a request."""

from typing import Annotated

from fastapi import Depends, Path, Request

from taskbook.db import Database


async def _database(request: Request) -> Database:
    db: Database = request.app.state.db
    return db


Db = Annotated[Database, Depends(_database)]
RowId = Annotated[int, Path(ge=1, lt=2**63)]
