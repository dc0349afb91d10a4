"""Selecting less than the whole of a JSON document."""

from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, Text, cast, func, type_coerce
from sqlalchemy.orm import Session

from taskbook.db.sql import is_sqlite
from taskbook.tables.types import Json


def without(tx: Session, document: SQLColumnExpression[Any], key: str) -> ColumnElement[Any]:
    """Select a JSON object without one of its keys, which must be a plain word."""
    if is_sqlite(tx):
        return func.json_remove(document, f"$.{key}", type_=Json)
    return type_coerce(document.op("-")(cast(key, Text)), Json)
