"""How each kind of database is connected to, and how it says that it cannot go on."""

import sqlite3
from pathlib import Path
from shlex import quote
from typing import Any

import psycopg
from sqlalchemy import URL, Engine, create_engine, event, exc, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import ConnectionPoolEntry

from taskbook.db import full_disk
from taskbook.errors import Invalid, WrongState
from taskbook.tables.types import dump_json

WAIT_SECONDS = 60
LONG_LIST = 100
# A server that vanishes sends no goodbye. These notice within a minute.
LIBPQ_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
SQLITE_PRAGMAS = (
    # On macOS, a plain sync leaves the data in the drive's cache. Other systems ignore these two.
    "fullfsync=ON",
    "checkpoint_fullfsync=ON",
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
)

FULL = "The database cannot be written to. Its disk may be full."
BUSY = "The database is too busy."
SQLITE_OUTAGES = {
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_IOERR: FULL,
    sqlite3.SQLITE_READONLY: FULL,
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_CANTOPEN: "The database's file cannot be opened.",
}


def for_postgresql(address: str) -> Engine:
    """Return a pool of connections to the server at this URL."""
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.drivername not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise Invalid("TASKBOOK_DATABASE_URL must look like postgresql://user:password@host/name.")
    query = {**LIBPQ_DEFAULTS, **url.query, "client_encoding": "UTF8"}
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query=query),
        json_serializer=dump_json,
        hide_parameters=True,
        pool_pre_ping=True,
        pool_size=10,
        pool_timeout=WAIT_SECONDS,
    )
    event.listen(engine, "connect", _require_utf8)
    event.listen(engine, "do_execute", _plan_long_lists_afresh)
    event.listen(engine, "handle_error", _note_if_full)
    return engine


def _require_utf8(connection: psycopg.Connection[Any], _: object) -> None:
    """Refuse a database that could not hold whatever an operator types."""
    encoding = connection.info.parameter_status("server_encoding")
    if encoding == "UTF8":
        return
    old = quote(connection.info.dbname)
    new = quote(f"{connection.info.dbname}_utf8")
    owner = quote(connection.info.user)
    connection.close()
    raise WrongState(
        f"The database {old} has the encoding {encoding}, and Taskbook needs UTF8 to store text "
        "in any language. Nothing was changed. As PostgreSQL's administrator, run:\n"
        f"  createdb --template=template0 --encoding=UTF8 --locale=C --owner={owner} {new}\n"
        f"  pg_dump {old} | psql {new}\n"
        f"Then name {new} in TASKBOOK_DATABASE_URL."
    )


def _plan_long_lists_afresh(
    cursor: psycopg.Cursor[Any], statement: str, parameters: Any, _: object
) -> bool:
    """Run a statement with a long list unprepared, and return True. Leave any other to SQLAlchemy.

    A prepared plan takes the list to be short, and may search all of it for every row of a table.
    """
    values = parameters.values() if isinstance(parameters, dict) else ()
    has_long_list = any(isinstance(value, list) and len(value) > LONG_LIST for value in values)
    if has_long_list:
        cursor.execute(statement, parameters, prepare=False)
    return has_long_list


def for_sqlite(url: URL, begin: str, connections: int) -> Engine:
    """Return a pool of durable connections, whose transactions start with the SQL `begin`."""
    engine = create_engine(
        url,
        connect_args={"isolation_level": None, "timeout": WAIT_SECONDS},
        json_serializer=dump_json,
        hide_parameters=True,
        pool_size=connections,
        max_overflow=0,
        pool_timeout=WAIT_SECONDS,
    )

    folder = Path(url.database or "").parent

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        try:
            _set_pragmas(connection, connections)
        except sqlite3.OperationalError as error:
            if outage(error) in (BUSY, None):
                raise
            full_disk.spend_reserve(folder)
            _set_pragmas(connection, connections)

    @event.listens_for(engine, "checkout")
    def sort_in_memory_while_cramped(
        connection: sqlite3.Connection, entry: ConnectionPoolEntry, _: object
    ) -> None:
        is_cramped = full_disk.is_cramped(folder)
        if is_cramped != entry.info.get("is_cramped", False):
            connection.execute(f"PRAGMA temp_store={'MEMORY' if is_cramped else 'DEFAULT'}")
            entry.info["is_cramped"] = is_cramped

    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    event.listen(engine, "handle_error", _note_if_full)
    return engine


def _set_pragmas(connection: sqlite3.Connection, connections: int) -> None:
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    # 8 MB, shared out among the connections. The system's own cache does the rest.
    connection.execute(f"PRAGMA cache_size=-{8000 // connections}")
    connection.execute("PRAGMA user_version").close()  # The first read opens the log.


def _note_if_full(context: ExceptionContext) -> None:
    if context.engine and outage(context.original_exception) == FULL:
        full_disk.note_refusal(context.engine.url)


def outage(error: BaseException) -> str | None:
    """Return the cause in words if the database is down, busy or full, and otherwise None."""
    match getattr(error, "orig", error):
        case exc.TimeoutError() | psycopg.errors.DeadlockDetected():
            return BUSY
        # Hosting services make a database read-only when its disk is nearly full.
        case psycopg.errors.DiskFull() | psycopg.errors.ReadOnlySqlTransaction():
            return FULL
        case psycopg.errors.ProgramLimitExceeded():
            return None
        case psycopg.OperationalError():
            return "The database cannot be reached."
        case sqlite3.OperationalError(sqlite_errorcode=code):
            return SQLITE_OUTAGES.get(code & 0xFF)
    return None
