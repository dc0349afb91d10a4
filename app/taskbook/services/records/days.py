"""A record's day, for the table and reports: that of its date field, or else that of its entry."""

from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Text, and_, func, null, true
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books import usable, views
from taskbook.tables import Book, Record

DAY_LENGTH = len("2025-04-30")


def written(tx: Session, book: Book) -> ColumnElement[Any]:
    """Select the day in a record's date field as it was written, which no time zone moves."""
    field = book.spec.date_field
    if field is None:
        return null()
    day = func.substr(views.column(tx, book.spec, field), 1, DAY_LENGTH, type_=Text)
    return db.in_byte_order(tx, day)


def within(tx: Session, book: Book, since: date | None, until: date | None) -> ColumnElement[bool]:
    """Match the records of these days, which are joined to their current revisions."""
    by_entry = usable.on_days(Record.observed_at, book.calendar, since, until)
    if book.spec.date_field is None:
        return by_entry
    day = written(tx, book)
    by_field = and_(
        day >= since.isoformat() if since else true(), day <= until.isoformat() if until else true()
    )
    return func.coalesce(by_field, by_entry)
