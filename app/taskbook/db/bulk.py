"""Writing many rows at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeVar

from pydantic_core import to_json
from sqlalchemy import JSON, Dialect, TypeDecorator, Uuid
from sqlalchemy.orm import Session

from taskbook.db.sql import is_sqlite
from taskbook.tables import Base
from taskbook.tables.types import Scalar, UtcTime, dump_json

T = TypeVar("T")
# Each column's values, by the column's name.
Columns = Mapping[str, Sequence[Any]]

# From this many rows on, it pays to give SQLite a group of them in each statement.
WORTH_GROUPING = 1000
ROWS_IN_A_GROUP = 100
# Spares a statement from looking for its rows among the session's objects.
UNSYNCHRONISED = {"synchronize_session": False}


def slices(items: Sequence[T], size: int = 10_000) -> Iterator[Sequence[T]]:
    """Cut items into parts small enough for one statement, and for a waiting writer to bear."""
    return (items[start : start + size] for start in range(0, len(items), size))


def columns_of(rows: Sequence[NamedTuple]) -> dict[str, Sequence[Any]]:
    """Turn rows, of which there is at least one, into columns named as their attributes."""
    return dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True))


def columns_like(row: NamedTuple, count: int, **varying: Sequence[Any]) -> dict[str, Sequence[Any]]:
    """Like `columns_of`, for `count` rows that are this one but for the `varying` columns."""
    return {name: [value] * count for name, value in zip(row._fields, row, strict=True)} | varying


def reserve_ids(tx: Session, table: type[Base], count: int) -> Sequence[int]:
    """Return ids for rows that this transaction is about to insert."""
    name = table.__tablename__
    execute = tx.connection().exec_driver_sql
    if is_sqlite(tx):
        last = execute(f"SELECT max(id) FROM {name}").scalar() or 0
        return range(last + 1, last + 1 + count)
    following = f"SELECT ARRAY(SELECT nextval('{name}_id_seq') FROM generate_series(1, %s::int))"
    return list(execute(following, (count,)).scalar_one())


def insert_many(tx: Session, table: type[Base], columns: Columns, skip_taken: bool = False) -> int:
    """Insert rows several times faster than SQLAlchemy can, and return how many went in.

    Defaults are not applied. A JSON document may be given as its text, and a UUID as its hex.
    With `skip_taken`, a row whose unique key is taken is left out.
    """
    if not any(map(len, columns.values())):
        return 0
    connection = tx.connection()
    inserting = f"INSERT INTO {table.__tablename__} ({', '.join(columns)})"
    ending = " ON CONFLICT DO NOTHING" if skip_taken else ""
    if is_sqlite(tx):
        sources = _sqlite_sources(tx, table, columns)
    else:
        sources = iter([_postgresql_source(tx, table, columns)])
    return sum(
        connection.exec_driver_sql(f"{inserting} {source}{ending}", parameters).rowcount
        for source, parameters in sources
    )


def update_many(tx: Session, table: type[Base], columns: Columns) -> None:
    """Give each of the rows in the column "id" its own values of the other columns."""
    if not columns["id"]:
        return
    connection = tx.connection()
    names = [name for name in columns if name != "id"]
    updating = f"UPDATE {table.__tablename__} AS stored SET"
    if is_sqlite(tx):
        statement = f"{updating} {', '.join(f'{name} = ?' for name in names)} WHERE id = ?"
        encoded = (_encoded(tx, table, name, columns[name]) for name in (*names, "id"))
        connection.exec_driver_sql(statement, list(zip(*encoded, strict=True)))
    else:
        source, parameters = _postgresql_source(tx, table, columns)
        settings = ", ".join(f"{name} = new.{name}" for name in names)
        statement = f"{updating} {settings} FROM ({source}) AS new WHERE stored.id = new.id"
        connection.exec_driver_sql(statement, parameters)


def _sqlite_sources(tx: Session, table: type[Base], columns: Columns) -> Iterator[tuple[str, Any]]:
    """Yield what to insert from, with its parameters, in as few statements as will do.

    To bind a value, or to start a statement, costs more than to store a row.
    """
    if len(next(iter(columns.values()))) < WORTH_GROUPING:
        encoded = (_encoded(tx, table, name, values) for name, values in columns.items())
        yield f"VALUES ({', '.join('?' * len(columns))})", list(zip(*encoded, strict=True))
        return
    terms = []
    bound: list[Sequence[Any]] = []
    for name, values in columns.items():
        # The first column is always bound, or there might be no rows to go through.
        if bound and _is_shared(values):
            [shared] = _encoded(tx, table, name, values[:1])
            terms.append(tx.connection().exec_driver_sql("SELECT quote(?)", (shared,)).scalar_one())
        else:
            bound.append(_encoded(tx, table, name, values))
            terms.append(f"column{len(bound)}")
    parameters = tuple(chain.from_iterable(zip(*bound, strict=True)))
    groups = list(slices(parameters, ROWS_IN_A_GROUP * len(bound)))
    for size, of_that_size in groupby(groups, len):
        rows = ", ".join([f"({', '.join('?' * len(bound))})"] * (size // len(bound)))
        yield f"SELECT {', '.join(terms)} FROM (VALUES {rows}) WHERE true", list(of_that_size)


def _is_shared(values: Sequence[Any]) -> bool:
    return values[0] == values[-1] and values.count(values[0]) == len(values)


def _encoded(tx: Session, table: type[Base], name: str, values: Sequence[Any]) -> Sequence[Any]:
    """Return a column's values as the statement takes them."""
    encode = _encoder(tx.connection().dialect, table, name)
    if len(values) > 1 and _is_shared(values):
        return list(encode(values[:1])) * len(values)
    return encode(values)


def _postgresql_source(tx: Session, table: type[Base], columns: Columns) -> tuple[str, Any]:
    """Return a SELECT over one JSON array a column, which is the same for any number of rows."""
    encoded = (_encoded(tx, table, name, values) for name, values in columns.items())
    arrays = tuple(to_json(values, inf_nan_mode="strings").decode() for values in encoded)
    return _unpacking(tx.connection().dialect, table, tuple(columns)), arrays


@lru_cache(maxsize=64)
def _unpacking(dialect: Dialect, table: type[Base], names: tuple[str, ...]) -> str:
    casts = (f"{name}::{table.__table__.c[name].type.compile(dialect)}" for name in names)
    arrays = ", ".join("json_array_elements_text(%s::json)" for _ in names)
    return f"SELECT {', '.join(casts)} FROM ROWS FROM ({arrays}) AS given ({', '.join(names)})"


@lru_cache(maxsize=256)
def _encoder(
    dialect: Dialect, table: type[Base], name: str
) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """Return what turns a column's values into those that the statement takes."""
    column_type = table.__table__.c[name].type
    if isinstance(column_type, JSON):
        return lambda values: [
            doc if doc is None or isinstance(doc, str) else dump_json(doc) for doc in values
        ]
    if isinstance(column_type, Uuid):
        return lambda values: [
            uuid if uuid is None or isinstance(uuid, str) else uuid.hex for uuid in values
        ]
    if isinstance(column_type, Scalar):
        return _scalars
    if isinstance(column_type, UtcTime) and dialect.name == "sqlite":
        return _sqlite_times
    process = column_type.dialect_impl(dialect).bind_processor(dialect)
    if process is None:
        return lambda values: values
    if isinstance(column_type, TypeDecorator) and not isinstance(column_type, UtcTime):
        return lambda values: list(map(process, values))
    # Times, flags and enums repeat, and are slow to convert.
    return lambda values: list(map(cache(process), values))


def _sqlite_times(times: Sequence[datetime | None]) -> Sequence[str | None]:
    """Return times as SQLAlchemy writes them to SQLite, but faster.

    >>> _sqlite_times([datetime(2026, 5, 1, 12, tzinfo=UTC), None])
    ['2026-05-01 12:00:00.000000', None]
    """
    return [
        time.astimezone(UTC).isoformat(" ", "microseconds")[:-6] if time else None for time in times
    ]


def _scalars(values: Sequence[Any]) -> Sequence[str | None]:
    """Return numbers, levels or yes/noes as JSON texts, and None as it is."""
    if not set(map(type, values)) <= {float, int, bool, str}:
        return [None if value is None else dump_json(value) for value in values]
    # One call for the whole column, which writes each value on a line of its own.
    return to_json(values, indent=0).decode()[2:-2].split(",\n")
