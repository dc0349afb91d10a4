"""Replacing a view, on which a database's other users may have built."""

from typing import Any

import psycopg
from sqlalchemy import Connection, Select, func, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session
from sqlalchemy.schema import CreateView, DropView

from taskbook.db import engines
from taskbook.db.sql import is_sqlite
from taskbook.errors import WrongState
from taskbook.messages import Setback
from taskbook.messages.views import ViewInUse

# PostgreSQL cannot replace a view while a query reads it, and our transaction holds others up.
QUERIES_AWAITED = "100ms"
_OPTIONS = text("SELECT reloptions FROM pg_class WHERE oid = to_regclass(quote_ident(:name))")


def replace_view(tx: Session, name: str, query: Select[*tuple[Any, ...]]) -> None:
    """Create a view, or give it more columns. Its grants, owner and the views on it stay.

    Raise `Setback` if it is in use, and `WrongState` if the database refuses. The transaction can
    go on after either.
    """
    connection = tx.connection()
    try:
        with connection.begin_nested():
            if is_sqlite(tx):
                _replace_on_sqlite(connection, name, query)
            else:
                _replace_on_postgresql(connection, name, query)
    except DBAPIError as error:
        if isinstance(error.orig, psycopg.errors.LockNotAvailable):
            raise Setback(ViewInUse()) from error
        if engines.outage(error):
            raise
        cause = str(error.orig).partition("\n")[0]
        raise WrongState(f"The database says: {cause}.") from error


def _replace_on_sqlite(connection: Connection, name: str, query: Select[*tuple[Any, ...]]) -> None:
    # Other views find this one by its name, each time that they are read.
    view = CreateView(query, name)
    connection.execute(DropView(view.table, if_exists=True))
    connection.execute(view)


def _replace_on_postgresql(
    connection: Connection, name: str, query: Select[*tuple[Any, ...]]
) -> None:
    usual_wait = connection.scalar(select(func.current_setting("lock_timeout")))
    connection.execute(select(func.set_config("lock_timeout", QUERIES_AWAITED, True)))
    options = connection.scalar(_OPTIONS, {"name": name})
    connection.execute(CreateView(query, name, or_replace=True))
    if options:  # Such as `security_invoker`, which replacing resets.
        quoted = connection.dialect.identifier_preparer.quote(name)
        connection.exec_driver_sql(f"ALTER VIEW {quoted} SET ({', '.join(options)})")
    connection.execute(select(func.set_config("lock_timeout", usual_wait, True)))


def drop_view(tx: Session, name: str) -> None:
    """Drop a view, or refuse if the database does, as when another view is built on it."""
    quoted = tx.get_bind().dialect.identifier_preparer.quote(name)
    try:
        tx.connection().exec_driver_sql(f"DROP VIEW IF EXISTS {quoted}")
    except DBAPIError as error:
        if engines.outage(error):
            raise
        cause = str(error.orig).partition("\n")[0]
        if isinstance(error.orig, psycopg.errors.DependentObjectsStillExist):
            cause = f"{error.orig.diag.message_detail}. Have its owner drop that first"
        raise WrongState(f"Nothing was changed. The database says: {cause}.") from error
