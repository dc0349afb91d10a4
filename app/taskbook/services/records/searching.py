"""The table's search: a text anywhere in a record's values or verdicts, or a number among them."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ColumnElement, false, func, or_, true
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.db import documents
from taskbook.services.books import list_titles, views
from taskbook.services.records import blocks, subjects
from taskbook.spec import BadValue, Field, periods
from taskbook.spec.text import folded
from taskbook.spec.typed_numbers import read_number
from taskbook.tables import Book, Record, Revision


class Search(NamedTuple):
    condition: ColumnElement[bool]
    few: ColumnElement[bool] | None  # The only records that can meet it, if that is known.


def plan(tx: Session, book: Book, text: str, hidden: Mapping[str, ColumnElement[bool]]) -> Search:
    """Return how to find the record whose id is `text`, or else those that hold it."""
    with suppress(ValueError):
        return Search((Record.book_id == book.id) & (Record.uuid == UUID(text)), None)
    number = _number_in(text)
    levels = {field.key: named for field, named in _levels_by_field(tx, book, text) if named}
    names = subjects.folded_names(tx, book, text)
    texts = {folded(text), *names, *(folded(key) for named in levels.values() for key in named)}
    period = _period_in(text)
    texts |= {period} if period else set()
    few = blocks.that_may_hold(tx, book, texts, number)
    digests = [field.key for field in book.spec.all_fields.values() if field.names_a_file]
    ways = [
        db.contains(Record.subject, text),
        db.contains(Record.reference, text),
        Record.subject.in_(subjects.spellings(tx, book, text, few)),
        documents.has_text(tx, Revision.values, text, but_under=digests),
        false() if number is None else documents.has_number(tx, Revision.values, number),
    ]
    for field in book.spec.fields:
        is_seen = ~hidden[field.key] if field.key in hidden else true()
        if field.key in levels:
            column = views.column(tx, book.spec, field)
            ways.append(is_seen & has_a_level(field, column, levels[field.key]))
        elif number is not None and field in book.spec.number_targets:
            ways.append(is_seen & (views.column(tx, book.spec, field) == number))
        elif period and field.is_filtered_by_start:
            ways.append(views.column(tx, book.spec, field).startswith(period))
    return Search(or_(*ways), few)


def _number_in(text: str) -> float | None:
    try:
        return read_number(text)
    except BadValue:
        return None


def _period_in(text: str) -> str | None:
    """Return the start of the ISO dates that the text means, unless it is a number too."""
    try:
        return periods.read(text) if _number_in(text) is None else None
    except BadValue:
        return None


def _levels_by_field(tx: Session, book: Book, text: str) -> Iterator[tuple[Field, list[str]]]:
    of_long_lists = list_titles.of_book(tx, book).by_field
    for field in book.spec.fields:
        if field.sql_type == "text":
            yield field, levels_named(field, text, of_long_lists.get(field.key))


def levels_named(field: Field, text: str, titles: Mapping[str, str] | None = None) -> list[str]:
    """Return the keys of the levels whose titles hold the text."""
    wanted = folded(text)
    return [key for key, title in (titles or field.level_titles).items() if wanted in folded(title)]


def has_a_level(
    field: Field, column: ColumnElement[Any], levels: Collection[str]
) -> ColumnElement[bool]:
    """Match a choice that is one of these levels, or a multi-select that has one."""
    if not field.holds_several:
        return column.in_(levels)
    # Unlike LIKE, this tells capitals apart on both databases.
    quoted = (json.dumps(level, ensure_ascii=False) for level in levels)
    return or_(false(), *(func.replace(column, level, "") != column for level in quoted))
