"""Statements and expressions that the two databases spell differently."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Double,
    Select,
    SQLColumnExpression,
    Text,
    any_,
    cast,
    func,
    literal,
    literal_column,
    or_,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import QueryableAttribute, Session

from taskbook.spec.fields.base import SqlType
from taskbook.tables import Base
from taskbook.tables.types import dump_json

SQL_TYPES: dict[SqlType, Any] = {"text": Text, "number": Double, "boolean": Boolean}


def is_sqlite(tx: Session) -> bool:
    return tx.get_bind().dialect.name == "sqlite"


def lock(tx: Session, name: str) -> None:
    """Take turns with other writers of `name` until the commit. SQLite's writers always do."""
    if not is_sqlite(tx):
        tx.execute(select(func.pg_advisory_xact_lock(func.hashtext(name))))


def upsert(tx: Session, table: type[Base]) -> sqlite.Insert | postgresql.Insert:
    """Start an INSERT that can take an ON CONFLICT clause."""
    return sqlite.insert(table) if is_sqlite(tx) else postgresql.insert(table)


def unix_time(tx: Session, time: SQLColumnExpression[datetime]) -> ColumnElement[float]:
    """Select a time as seconds, which is far quicker to read in bulk."""
    if is_sqlite(tx):
        return (func.julianday(time, type_=Double) - 2440587.5) * 86400
    return cast(func.extract("epoch", time), Double)


def time_as_text(tx: Session, time: SQLColumnExpression[datetime]) -> ColumnElement[str]:
    """Select a time to the second, in UTC, as `datetime.isoformat` writes it."""
    if is_sqlite(tx):
        return func.replace(func.substr(time, 1, 19), " ", "T", type_=Text) + "+00:00"
    return func.to_char(func.timezone("UTC", time), 'YYYY-MM-DD"T"HH24:MI:SS"+00:00"', type_=Text)


def one_of(
    tx: Session, column: QueryableAttribute[Any], values: Collection[int] | Collection[str]
) -> ColumnElement[bool]:
    """Like `column.in_(values)`, but with one parameter, which is far quicker for thousands."""
    if is_sqlite(tx):
        listed = func.json_each(dump_json(list(values))).table_valued("value")
        return column.in_(select(listed.c.value))
    return column == any_(literal(list(values), postgresql.ARRAY(column.type)))


def contains(text: SQLColumnExpression[Any], wanted: str) -> ColumnElement[bool]:
    """Match text in any letter case. Neither database can be relied on for that beyond ASCII."""
    spellings = {wanted, wanted.lower(), wanted.upper(), wanted.capitalize()}
    return or_(*(cast(text, Text).icontains(form, autoescape=True) for form in spellings))


def json_member(
    tx: Session, document: SQLColumnExpression[Any], key: str, sql_type: SqlType
) -> ColumnElement[Any]:
    """Select one key of a JSON object as a value of this type."""
    member: ColumnElement[Any]
    if is_sqlite(tx):
        # A JSON path cannot spell every key, such as one with a quotation mark.
        entries = func.json_each(document).table_valued("key", "value")
        member = select(entries.c.value).where(entries.c.key == key).scalar_subquery()
    else:
        member = func.jsonb_extract_path_text(document, key)
    return cast(member, SQL_TYPES[sql_type])


def in_byte_order(tx: Session, text: ColumnElement[Any]) -> ColumnElement[Any]:
    """Make a text compare by its bytes, whatever the database's language."""
    return text if is_sqlite(tx) else text.collate("C")


def json_scalar(
    tx: Session, json_text: SQLColumnExpression[Any], sql_type: SqlType
) -> ColumnElement[Any]:
    """Select a `Scalar` column as a value of this type."""
    value: ColumnElement[Any]
    if is_sqlite(tx):
        value = func.json_extract(json_text, "$")
    else:
        value = cast(json_text, postgresql.JSONB).op("#>>")(literal_column("'{}'"))
    return cast(value, SQL_TYPES[sql_type])


def size_in_bytes(tx: Session) -> int:
    """Return the size of the whole database."""
    query = (
        "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
        if is_sqlite(tx)
        else "SELECT pg_database_size(current_database())"
    )
    return int(tx.connection().exec_driver_sql(query).scalar_one())


def among(
    column: QueryableAttribute[int], few: Select[int], on_sqlite: bool
) -> ColumnElement[bool]:
    """Join on `column.in_(few)`, where `few` is correlated, by looking up each value in an index.

    Given IN, PostgreSQL would instead run the subquery for every row of the column's table.
    """
    return column.in_(few) if on_sqlite else column == any_(func.array(few.scalar_subquery()))
