"""Each book as an SQL view: one row a record, one typed column a field."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import count
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.db import Database
from taskbook.errors import WrongState
from taskbook.messages import Message, Setback
from taskbook.messages.views import ViewOutdated
from taskbook.services.books import usable
from taskbook.services.events import alerts
from taskbook.services.jobs import queue, registry
from taskbook.services.jobs.registry import Lane
from taskbook.spec import Field, Spec
from taskbook.spec.book import FieldRole
from taskbook.spec.changes import merged
from taskbook.tables import Book, Record, Revision, SpecVersion, Terminal, Verdict

# PostgreSQL silently cuts a longer name.
NAME_BYTES = 63
MOST_COLUMNS = 1600  # Also PostgreSQL's limit.
MOST_CONTEXT_COLUMNS = 1200
# These follow the columns of the fields that the view began with.
RECORD_COLUMNS: dict[str, SQLColumnExpression[Any]] = {
    "record_id": Record.uuid,
    "record_status": Record.status,
    "record_entered_at": Record.entered_at,
    "record_terminal": Terminal.name,
    "record_subject": Record.subject,
    "record_reference": Record.reference,
}
JOB = "view"
# A query may keep the view from being replaced for a day, before the admins are told.
RETRIES = [timedelta(seconds=5)] * 6 + [timedelta(minutes=1)] * 60 + [timedelta(minutes=10)] * 138


class Content(NamedTuple):
    """What a column holds: a field, or one of `RECORD_COLUMNS`, whose key a field may have too."""

    key: str
    is_field: bool = True


# Each column's name, in the view's order.
Names = dict[Content, str]


def view_name(book: Book) -> str:
    return f"book_{book.slug}"


def column(tx: Session, spec: Spec, field: Field) -> ColumnElement[Any]:
    """Select a field's typed value, from a record joined to its current revision."""
    if not spec.target(field.key):
        return db.json_member(tx, Revision.values, field.key, field.sql_type)
    value = db.json_scalar(tx, Verdict.value, field.sql_type)
    verdict = select(value).where(Verdict.record_id == Record.id, Verdict.target == field.key)
    return verdict.scalar_subquery()


def rebuild(tx: Session, book: Book, spec: Spec) -> None:
    """Make the view show every field of `spec`, which should include the retired ones.

    If that cannot be done now, a job does it, or alerts the admins.
    """
    try:
        db.replace_view(tx, view_name(book), query(tx, book, spec, _names(tx, book)))
    except (Setback, WrongState):
        queue.add(tx, JOB, book.id)
        queue.start_afresh(tx, JOB, book.id)


def _alert(tx: Session, book_id: int, cause: Message) -> None:
    book = tx.get_one(Book, book_id)
    alerts.add(tx, book_id, ViewOutdated(view=view_name(book), version=book.version, cause=cause))


@registry.register(JOB, Lane.ANALYSIS, on_failure=_alert, retry_after=RETRIES)
def catch_up(database: Database, book_id: int) -> None:
    """Rebuild a view that could not be rebuilt when its book's version was published."""
    with database.write() as tx:
        db.lock(tx, f"book {book_id}")
        book = tx.get_one(Book, book_id)
        spec = merged(_versions(tx, book)[::-1])
        db.replace_view(tx, view_name(book), query(tx, book, spec, _names(tx, book)))


def query(tx: Session, book: Book, spec: Spec, names: Names) -> Select[*tuple[Any, ...]]:
    """Select the book's records, with these columns."""
    by_key = {field.key: field for field in spec.fields}
    columns: list[ColumnElement[Any]] = [
        (column(tx, spec, by_key[key]) if is_field else RECORD_COLUMNS[key]).label(name)
        for (key, is_field), name in names.items()
    ]
    return (
        select(*columns)
        .select_from(Record)
        .join(Revision, usable.CURRENT_REVISION)
        .outerjoin(Terminal, Terminal.id == Record.terminal_id)
        .where(usable.in_book(book))
    )


def _versions(tx: Session, book: Book) -> Sequence[Spec]:
    specs = select(SpecVersion.spec).filter_by(book_id=book.id)
    return tx.scalars(specs.order_by(SpecVersion.version)).all()


def _names(tx: Session, book: Book) -> Names:
    versions = _versions(tx, book)
    first = merged(versions[: book.view_version][::-1])
    return column_names(first, later=versions[book.view_version :])


def column_names(first: Spec, later: Sequence[Spec] = ()) -> Names:
    """Return the columns of a view that was laid out for one spec, and has grown with later ones.

    Views that exist rest on this recipe: no column may change its place or its name.
    """
    context = [field.key for field in first.context if field.holds_a_value]
    left_out = set(context[MOST_CONTEXT_COLUMNS:])
    shown = [field for field in first.fields if field.holds_a_value and field.key not in left_out]
    contents = dict.fromkeys(Content(field.key) for field in shown)
    contents |= dict.fromkeys(Content(key, is_field=False) for key in RECORD_COLUMNS)
    room_for_context = MOST_CONTEXT_COLUMNS - len(context)
    for spec in later:
        for field in spec.fields:
            if not field.holds_a_value or Content(field.key) in contents:
                continue
            if spec.roles[field.key] is FieldRole.CONTEXT:
                room_for_context -= 1
                if room_for_context < 0:
                    continue
            contents[Content(field.key)] = None
    fitting = list(contents)[:MOST_COLUMNS]
    return dict(zip(fitting, _sql_names(content.key for content in fitting), strict=True))


def _sql_names(keys: Iterable[str]) -> Iterator[str]:
    """Cut keys to length, and number those that SQL would not tell apart.

    >>> list(_sql_names(["pH", "ph", "a" * 70]))[:2]
    ['pH', 'ph_2']
    """
    taken: set[str] = set()
    for key in keys:
        for number in count(1):
            suffix = f"_{number}" if number > 1 else ""
            name = key.encode()[: NAME_BYTES - len(suffix)].decode(errors="ignore") + suffix
            if name.lower() not in taken:
                taken.add(name.lower())
                yield name
                break
