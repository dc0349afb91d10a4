"""Writing many rows at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, TypeVar

from pydantic_core import to_json
from sqlalchemy import Dialect, LargeBinary, func, insert, select
from sqlalchemy.orm import Session

from taskbook.db.sql import is_sqlite
from taskbook.tables import Base

T = TypeVar("T")
Rows = Sequence[Mapping[str, Any]]


def slices(items: Sequence[T], size: int = 10_000) -> Iterator[Sequence[T]]:
    """Few enough for one statement's parameters, and for a waiting writer hardly to notice."""
    return (items[start : start + size] for start in range(0, len(items), size))


def reserve_ids(tx: Session, table: type[Base], count: int) -> Sequence[int]:
    """Return ids for rows that this transaction is about to insert."""
    name, run = table.__tablename__, tx.connection().exec_driver_sql
    if is_sqlite(tx):
        last = run(f"SELECT max(id) FROM {name}").scalar() or 0
        return range(last + 1, last + 1 + count)
    following = f"SELECT ARRAY(SELECT nextval('{name}_id_seq') FROM generate_series(1, %s::int))"
    return list(run(following, (count,)).scalar_one())


def converter(tx: Session, table: type[Base], column: str) -> Callable[[Any], Any]:
    """Return what turns a value for this column into the driver's."""
    return _processor(tx.get_bind().dialect, table, column) or (lambda value: value)


@lru_cache(maxsize=256)
def _processor(dialect: Dialect, table: type[Base], column: str) -> Callable[[Any], Any] | None:
    return table.__table__.c[column].type.dialect_impl(dialect).bind_processor(dialect)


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
    if is_sqlite(tx):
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


def insert_rows(tx: Session, table: type[Base], rows: Rows) -> None:
    """Insert rows of plain values, by column name, with little work a statement and a row.

    Defaults are not applied.
    """
    if rows:
        tx.connection().exec_driver_sql(*_insertion(tx, table, rows))


def insert_new(tx: Session, table: type[Base], rows: Rows) -> list[int | None]:
    """Like `insert_rows`, but skip rows whose unique key is taken. Return each row's id or None."""
    if not rows:
        return []
    ids = reserve_ids(tx, table, len(rows))
    numbered = [{"id": id_, **row} for id_, row in zip(ids, rows, strict=True)]
    statement, values = _insertion(tx, table, numbered)
    added = tx.connection().exec_driver_sql(f"{statement} ON CONFLICT DO NOTHING", values)
    if added.rowcount == len(rows):
        return list(ids)
    key = table.__table__.c.id
    kept = set(tx.scalars(select(key).where(key.between(min(ids), max(ids)))))
    return [id_ if id_ in kept else None for id_ in ids]


def _insertion(tx: Session, table: type[Base], rows: Rows) -> tuple[str, Any]:
    name, listed = table.__tablename__, ", ".join(rows[0])
    if not is_sqlite(tx):
        # As one JSON array, any number of rows is the same prepared statement.
        source = f"SELECT {listed} FROM json_populate_recordset(NULL::{name}, %s::json)"
        return f"INSERT INTO {name} ({listed}) {source}", (to_json(rows).decode(),)
    columns = (_converted(tx, table, key, [row[key] for row in rows]) for key in rows[0])
    marks = ", ".join("?" * len(rows[0]))
    return f"INSERT INTO {name} ({listed}) VALUES ({marks})", list(zip(*columns, strict=True))


def _converted(tx: Session, table: type[Base], column: str, values: list[Any]) -> Iterable[Any]:
    convert = _processor(tx.get_bind().dialect, table, column)
    if convert is None:
        return values
    # Times are slow to convert, and repeat.
    return map(cache(convert) if isinstance(values[0], datetime) else convert, values)


def copy_tables(source: Session, target: Session) -> None:
    """Copy every row, with its id, into empty tables of either kind of database."""
    for table in Base.metadata.sorted_tables:
        # A file may be many megabytes.
        at_once = 4 if any(isinstance(one.type, LargeBinary) for one in table.c) else 2000
        rows = source.connection().execute(select(table), execution_options={"yield_per": at_once})
        for part in rows.mappings().partitions():
            target.connection().execute(insert(table), list(map(dict, part)))
        if not is_sqlite(target) and (key := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, key.name)
            target.execute(select(func.setval(sequence, func.max(key))))
