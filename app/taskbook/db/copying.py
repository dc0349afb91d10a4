"""Copying a whole database, of either kind.

Rows go from one driver to the other as plain values, and are indexed and checked once, at the end.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import Boolean, Column, DateTime, Table, Uuid, delete, func, select, text
from sqlalchemy.dialects import postgresql
from sqlalchemy.orm import Session

from taskbook.db.engines import BUSY
from taskbook.errors import Invalid, Unavailable
from taskbook.tables import Base

# Far fewer than an empty database has, so that the first step is never the last.
PAGES_IN_A_STEP = 32
# From this many rows on, it pays to drop a table's indexes and foreign keys while it is filled.
WORTH_REINDEXING = 5000
POSTGRESQL = postgresql.dialect()  # type: ignore[no-untyped-call]

# For each foreign key and plain index of a table, the statements that drop it and make it again.
_KEYS_AND_INDEXES = text("""
    SELECT format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index
    WHERE indrelid = CAST(:name AS regclass) AND NOT indisunique
    UNION ALL
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I %s',
            conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint
    WHERE conrelid = CAST(:name AS regclass) AND contype = 'f'
""")


def driver_of(tx: Session) -> Any:
    """Return the driver's own connection, on which this transaction runs."""
    return tx.connection().connection.driver_connection


def sqlite_to_sqlite(
    source: sqlite3.Connection,
    target: sqlite3.Connection,
    when_locked: Callable[[], object],
    before_commit: Callable[[], object],
) -> None:
    """Replace every page of `target` in one transaction. Either callback may raise to undo it."""

    def after_step(status: int, remaining: int, total: int) -> None:
        if status == sqlite3.SQLITE_BUSY:
            raise Unavailable(BUSY)
        if total - remaining == PAGES_IN_A_STEP:
            when_locked()
        if 0 < remaining <= PAGES_IN_A_STEP:
            before_commit()

    source.backup(target, pages=PAGES_IN_A_STEP, progress=after_step)


def postgresql_to_sqlite(source: psycopg.Connection[Any], path: Path) -> None:
    """Copy every row into a new SQLite database, which is of no use if this fails."""
    with closing(sqlite3.connect(path)) as target:
        for pragma in ("journal_mode=OFF", "synchronous=OFF", "cache_size=-64000"):
            target.execute(f"PRAGMA {pragma}")
        for table in Base.metadata.sorted_tables:
            _read_table(source, table, target)
        target.commit()


def _read_table(source: psycopg.Connection[Any], table: Table, target: sqlite3.Connection) -> None:
    selected, types, terms = zip(*map(_as_sqlite_stores, table.c), strict=True)
    reading = f"COPY (SELECT {', '.join(selected)} FROM {table.name}) TO STDOUT (FORMAT BINARY)"
    target.execute(f"DELETE FROM {table.name}")
    with (
        source.cursor() as cursor,
        cursor.copy(reading) as copy,
    ):
        copy.set_types(types)
        inserting = f"INSERT INTO {table.name} ({_names(table)}) VALUES ({', '.join(terms)})"
        target.executemany(inserting, copy.rows())


def _as_sqlite_stores(column: Column[Any]) -> tuple[str, str, str]:
    """Return what to select from PostgreSQL, the type of that, and what to insert in SQLite."""
    name = f'"{column.name}"'
    column_type = column.type.dialect_impl(POSTGRESQL)
    match getattr(column_type, "impl_instance", column_type):
        case DateTime():
            return f"to_char({name} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US')", "text", "?"
        case Uuid():
            return f"encode(uuid_send({name}), 'hex')", "text", "?"
        case Boolean():
            return f"{name}::int", "int4", "?"
        case postgresql.JSONB():
            return f"{name}::text", "text", "json(?)"
    type_name = column.type.compile(POSTGRESQL).lower().partition("(")[0]
    return f"{name}::{type_name}", type_name, "?"


def sqlite_to_postgresql(source: sqlite3.Connection, target: Session) -> None:
    """Replace every row of `target`, with its id, or refuse rows that PostgreSQL cannot hold."""
    target.execute(text("SET LOCAL TIME ZONE 'UTC'"))  # SQLite's times name no zone.
    for table in reversed(Base.metadata.sorted_tables):
        target.execute(delete(table))
    for table in Base.metadata.sorted_tables:
        try:
            _write_table(source, table, target)
        except (psycopg.DataError, psycopg.IntegrityError) as error:
            cause = str(error).splitlines()[0]
            raise Invalid(f'PostgreSQL refuses a row of "{table.name}": {cause}.') from None


def _write_table(source: sqlite3.Connection, table: Table, target: Session) -> None:
    [count] = source.execute(f"SELECT count(*) FROM {table.name}").fetchone()
    if not count:
        return
    with (
        _unindexed(target, table, is_worth_it=count >= WORTH_REINDEXING),
        driver_of(target).cursor() as cursor,
        cursor.copy(f"COPY {table.name} ({_names(table)}) FROM STDIN") as copy,
    ):
        for row in source.execute(f"SELECT {_names(table)} FROM {table.name}"):
            copy.write_row(row)
    if (key := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, key.name)
        target.execute(select(func.setval(sequence, func.max(key))))


@contextmanager
def _unindexed(tx: Session, table: Table, is_worth_it: bool) -> Iterator[None]:
    """Take a table's foreign keys and plain indexes away while the block fills it."""
    if not is_worth_it:
        yield
        return
    execute = driver_of(tx).execute
    statements = tx.execute(_KEYS_AND_INDEXES, {"name": table.name}).all()
    for dropping, _ in statements:
        execute(dropping)
    yield
    execute(f"ANALYZE {table.name}")
    for _, making in statements:
        execute(making)


def _names(table: Table) -> str:
    return ", ".join(f'"{column.name}"' for column in table.c)
