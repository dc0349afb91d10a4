"""Runs migrations on the connection that `Database.open` hands over.

From the `alembic` command, which hands over none, it uses the configured database.
"""

from typing import Any, Literal

from alembic import context
from sqlalchemy import Connection, TypeDecorator

from taskbook.db import Database
from taskbook.settings import Settings
from taskbook.tables import Base


def render_item(kind: str, item: Any, _: object) -> str | Literal[False]:
    """Write our column types as plain ones, so that an old migration never imports new code."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


def migrate(connection: Connection) -> None:
    context.configure(connection, target_metadata=Base.metadata, render_item=render_item)
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    with Database(Settings()).write() as tx:
        migrate(tx.connection())
