"""Selecting part of a JSON document, and searching its values."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnElement,
    SQLColumnExpression,
    Text,
    cast,
    exists,
    func,
    literal,
    literal_column,
    type_coerce,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import Session

from taskbook.db.sql import contains, is_sqlite
from taskbook.tables.types import Json, dump_json


def without(tx: Session, document: SQLColumnExpression[Any], key: str) -> ColumnElement[Any]:
    """Select a JSON object without one of its keys, which must be a plain word."""
    if is_sqlite(tx):
        return func.json_remove(document, f"$.{key}", type_=Json)
    return type_coerce(document.op("-")(cast(key, Text)), Json)


def has_text(
    tx: Session, document: SQLColumnExpression[Any], wanted: str, but_under: Sequence[str]
) -> ColumnElement[bool]:
    """Match a JSON object that `contains` this in a text at any depth. Keys do not count."""
    if is_sqlite(tx):
        tree = func.json_tree(document).table_valued("key", "type", "atom")
        is_text = (tree.c.type == "text") & tree.c.key.not_in(but_under)
        in_a_value = exists().where(is_text, contains(tree.c.atom, wanted))
    else:
        rest = document.op("-")(literal(list(but_under), ARRAY(Text)))
        texts = literal_column("""'strict $.** ? (@.type() == "string")'""", Text)
        value = func.jsonb_path_query(rest, texts).column_valued("text")
        in_a_value = exists().where(contains(value.op("#>>")(literal_column("'{}'")), wanted))
    is_spelt_alike = dump_json(wanted) == f'"{wanted}"'
    # Far quicker, and enough to rule out most.
    return contains(document, wanted) & in_a_value if is_spelt_alike else in_a_value


def has_number(
    tx: Session, document: SQLColumnExpression[Any], wanted: float
) -> ColumnElement[bool]:
    """Match a JSON object one of whose own values is this number."""
    if is_sqlite(tx):
        entries = func.json_each(document).table_valued("type", "atom")
        return exists().where(entries.c.type.in_(("integer", "real")), entries.c.atom == wanted)
    path = literal_column("'strict $.* ? (@ == $wanted)'", Text)
    return func.jsonb_path_exists(document, path, literal({"wanted": wanted}, JSONB), type_=Boolean)
