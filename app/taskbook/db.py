"""Connections, migrations, and everything in which SQLite and PostgreSQL differ."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from importlib.resources import files
from typing import Any, TypeVar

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
    or_,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError
from sqlalchemy.orm import Session
from sqlalchemy.schema import CreateView, DropView

from taskbook.errors import Invalid, WrongState
from taskbook.settings import Settings
from taskbook.tables import Base

T = TypeVar("T")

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

    def scrub(self) -> None:
        """Empty SQLite's log, which may still hold what has been erased."""
        if self._writer.dialect.name == "sqlite":
            with closing(self._writer.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")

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
            "secure_delete=ON",
        ):
            connection.execute(f"PRAGMA {pragma}")
        # 64 MB of cache, shared out among the connections.
        connection.execute(f"PRAGMA cache_size=-{64_000 // connections}")

    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def slices(items: Sequence[T], size: int = 10_000) -> Iterator[Sequence[T]]:
    """Few enough for one statement's parameters, and for a waiting writer hardly to notice."""
    return (items[start : start + size] for start in range(0, len(items), size))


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


def converter(tx: Session, table: type[Base], column: str) -> Callable[[Any], Any]:
    """Return what turns a value for this column into the driver's."""
    dialect = tx.get_bind().dialect
    convert = table.__table__.c[column].type.dialect_impl(dialect).bind_processor(dialect)
    return convert or (lambda value: value)


def bulk_insert(
    tx: Session, table: type[Base], shared: Mapping[str, Any], **columns: Iterable[Any]
) -> None:
    """Insert rows straight through the driver, several times faster than SQLAlchemy can.

    `shared` values are the same in every row. `columns` hold the driver's own values: JSON
    as its text, a UUID as its hex. Defaults are not applied.
    """
    fixed = [converter(tx, table, name)(value) for name, value in shared.items()]
    into = f"{table.__tablename__} ({', '.join([*shared, *columns])})"
    cursor: Any = tx.connection().connection.cursor()
    if _is_sqlite(tx):
        # Binding costs more than storing does, so what is shared is written into the statement.
        literals = [cursor.execute("SELECT quote(?)", [value]).fetchone()[0] for value in fixed]
        marks = ", ".join([*literals, *"?" * len(columns)])
        cursor.executemany(
            f"INSERT INTO {into} VALUES ({marks})", zip(*columns.values(), strict=True)
        )
        return
    with cursor.copy(f"COPY {into} FROM STDIN") as copy:
        for row in zip(*columns.values(), strict=True):
            copy.write_row((*fixed, *row))


def unix_time(tx: Session, time: SQLColumnExpression[datetime]) -> ColumnElement[float]:
    """Select a time as seconds, which is far quicker to read in bulk."""
    if _is_sqlite(tx):
        return (func.julianday(time, type_=Double) - 2440587.5) * 86400
    return cast(func.extract("epoch", time), Double)


def contains(text: SQLColumnExpression[Any], wanted: str) -> ColumnElement[bool]:
    """Match text in any letter case. Neither database can be relied on for that beyond ASCII."""
    spellings = {wanted, wanted.lower(), wanted.upper(), wanted.capitalize()}
    return or_(*(cast(text, Text).icontains(one, autoescape=True) for one in spellings))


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
