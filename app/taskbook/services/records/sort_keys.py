"""What the table sorts a field by, in SQL and in Python. The two must agree."""

import string
from typing import Any

from sqlalchemy import ColumnElement, and_, case, func, literal
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.spec import Field

SortKey = float | str

# A text that is a whole number is padded to so many digits, so that 9 comes before 10.
DIGITS = 20


def in_sql(tx: Session, field: Field, column: ColumnElement[Any]) -> ColumnElement[Any]:
    """Select the key of a field's column. Retired levels come after the others."""
    if field.ranks:
        return case((column.is_not(None), case(field.ranks, value=column, else_=len(field.ranks))))
    if field.sql_type == "text":
        padded = func.substr(literal("0" * DIGITS).concat(column), func.length(column) + 1)
        return func.lower(db.in_byte_order(tx, case((is_whole(column), padded), else_=column)))
    return column


def is_whole(text: ColumnElement[Any]) -> ColumnElement[bool]:
    return and_(func.length(text).between(1, DIGITS), func.ltrim(text, string.digits) == "")


def of_value(field: Field, value: Any) -> SortKey:
    """Return the key of a number, a level or a text. As in SQL, only ASCII loses its capitals."""
    if field.ranks:
        return field.ranks.get(value, len(field.ranks))
    if not isinstance(value, str):
        return float(value)
    return value.zfill(DIGITS) if value.encode().isdigit() else value.encode().lower().decode()
