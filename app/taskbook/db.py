"""Connections, migrations, and everything in which SQLite and PostgreSQL differ."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from itertools import repeat
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import (
    URL,
    Boolean,
    ColumnElement,
    Connection,
    Double,
    Engine,
    Select,
    SQLColumnExpression,
    Text,
    cast,
    create_engine,
    event,
    func,
    literal_column,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError
from sqlalchemy.orm import Session
from sqlalchemy.schema import CreateView, DropView

from taskbook.errors import Invalid, WrongState
from taskbook.settings import Settings
from taskbook.tables import Base

WAIT_SECONDS = 60
SQL_TYPES: dict[str, Any] = {"number": Double, "boolean": Boolean}

dump_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Database:
    """Hands out transactions. Services take one as `tx`, and never commit it themselves."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        if settings.database_url:
            self._writer = _postgresql_engine(settings.database_url)
            self._reader: Engine = self._writer.execution_options(
                isolation_level="REPEATABLE READ", postgresql_readonly=True
            )
        else:
            settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            path = settings.data / "taskbook.sqlite3"
            if not path.exists():
                path.touch(mode=0o600)
            url = URL.create("sqlite", database=str(path))
            # A write that starts as a read fails at once when another writer got in between.
            self._writer = _sqlite_engine(url, "BEGIN IMMEDIATE", connections=1)
            self._reader = _sqlite_engine(url, "BEGIN", connections=16)

    @classmethod
    def open(cls, settings: Settings) -> "Database":
        """Connect, creating or migrating the database as needed."""
        try:
            db = cls(settings)
            with db.write() as tx:
                lock(tx, "migrations")
                command.upgrade(migration_config(tx.connection()), "head")
        except (OSError, DatabaseError) as error:
            cause = getattr(error, "orig", error)
            raise WrongState(f"The database cannot be opened: {cause}") from error
        except CommandError as error:
            raise WrongState(
                "A newer Taskbook wrote this database. Nothing was changed. Upgrade Taskbook."
            ) from error
        return db

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent view of the data, which holds up no writer."""
        with Session(self._reader) as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Commit durably on leaving. Keep it short: SQLite has one writer."""
        with Session(self._writer, expire_on_commit=False) as tx, tx.begin():
            yield tx

    def close(self) -> None:
        self._writer.dispose()
        self._reader.dispose()


def migration_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    folder = str(files("taskbook.migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config


def _postgresql_engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.drivername not in ("postgres", "postgresql", "postgresql+psycopg"):
        raise Invalid("TASKBOOK_DATABASE_URL must look like postgresql://user:password@host/name.")
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        json_serializer=dump_json,
        hide_parameters=True,
        pool_pre_ping=True,
        pool_size=10,
        pool_timeout=WAIT_SECONDS,
    )


def _sqlite_engine(url: URL, begin: str, connections: int) -> Engine:
    engine = create_engine(
        url,
        connect_args={"isolation_level": None, "timeout": WAIT_SECONDS},
        json_serializer=dump_json,
        hide_parameters=True,
        pool_size=connections,
        max_overflow=0,
        pool_timeout=WAIT_SECONDS,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in (
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=ON",
            "cache_size=-16000",
        ):
            connection.execute(f"PRAGMA {pragma}")

    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def _is_sqlite(tx: Session) -> bool:
    return tx.get_bind().dialect.name == "sqlite"


def lock(tx: Session, name: str) -> None:
    """Take turns with other writers of `name` until the commit. SQLite's writers always do."""
    if not _is_sqlite(tx):
        tx.execute(select(func.pg_advisory_xact_lock(func.hashtext(name))))


def upsert(tx: Session, table: type[Base]) -> sqlite.Insert | postgresql.Insert:
    """Start an INSERT that can take an ON CONFLICT clause."""
    return sqlite.insert(table) if _is_sqlite(tx) else postgresql.insert(table)


def reserve_ids(tx: Session, table: type[Base], count: int) -> Sequence[int]:
    """Return ids for rows that this transaction is about to insert."""
    if _is_sqlite(tx):
        last = tx.scalar(select(func.max(table.__table__.c.id))) or 0
        return range(last + 1, last + 1 + count)
    following = func.nextval(func.pg_get_serial_sequence(table.__tablename__, "id"))
    return tx.scalars(select(following).select_from(func.generate_series(1, count))).all()


def bulk_insert(
    tx: Session, table: type[Base], shared: Mapping[str, Any], **columns: Iterable[Any]
) -> None:
    """Insert rows straight through the driver, several times faster than SQLAlchemy can.

    `shared` values are the same in every row. `columns` hold only numbers, flags and text: JSON
    as its text, and a UUID as its hex. Defaults are not applied.
    """
    connection, types = tx.connection(), table.__table__.c
    into = f"{table.__tablename__} ({', '.join([*shared, *columns])})"
    fixed = []
    for name, value in shared.items():
        convert = (
            types[name].type.dialect_impl(connection.dialect).bind_processor(connection.dialect)
        )
        fixed.append(convert(value) if convert else value)
    rows = zip(*map(repeat, fixed), *columns.values(), strict=False)
    cursor: Any = connection.connection.cursor()
    if _is_sqlite(tx):
        marks = ", ".join("?" * (len(shared) + len(columns)))
        cursor.executemany(f"INSERT INTO {into} VALUES ({marks})", rows)
        return
    with cursor.copy(f"COPY {into} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def json_member(
    tx: Session, document: SQLColumnExpression[Any], key: str, kind: str
) -> ColumnElement[Any]:
    """Select one key of a JSON object as the SQL type for a field of this kind."""
    member: ColumnElement[Any]
    if _is_sqlite(tx):
        # A JSON path cannot spell every key, such as one with a quotation mark.
        entries = func.json_each(document).table_valued("key", "value")
        member = select(entries.c.value).where(entries.c.key == key).scalar_subquery()
    else:
        member = func.jsonb_extract_path_text(document, key)
    return cast(member, SQL_TYPES.get(kind, Text))


def json_scalar(tx: Session, json_text: SQLColumnExpression[Any], kind: str) -> ColumnElement[Any]:
    """Select a `Scalar` column as the SQL type for a field of this kind."""
    value: ColumnElement[Any]
    if _is_sqlite(tx):
        value = func.json_extract(json_text, "$")
    else:
        value = cast(json_text, postgresql.JSONB).op("#>>")(literal_column("'{}'"))
    return cast(value, SQL_TYPES.get(kind, Text))


def replace_view(tx: Session, name: str, query: Select[*tuple[Any, ...]]) -> None:
    view = CreateView(query, name)
    tx.execute(DropView(view.table, if_exists=True))
    tx.execute(view)
