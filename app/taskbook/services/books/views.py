"""Each book as an SQL view: one row a record, one typed column a field."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books import usable
from taskbook.spec import Field, Spec
from taskbook.tables import Book, Record, Revision, Terminal, Verdict

# PostgreSQL silently cuts a longer name.
NAME_BYTES = 63
# It also allows a view only 1,600 columns in all.
MOST_CONTEXT_COLUMNS = 1200
# These follow the columns of the book's own fields.
RECORD_COLUMNS: dict[str, SQLColumnExpression[Any]] = {
    "record_id": Record.uuid,
    "record_status": Record.status,
    "record_entered_at": Record.entered_at,
    "record_terminal": Terminal.name,
    "record_subject": Record.subject,
    "record_reference": Record.reference,
}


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
    """Make the view show every field of `spec`, which should include the retired ones."""
    context = [field.key for field in spec.context if field.holds_a_value]
    left_out = set(context[MOST_CONTEXT_COLUMNS:])
    fields = [field for field in spec.fields if field.holds_a_value and field.key not in left_out]
    names = _sql_names([*(field.key for field in fields), *RECORD_COLUMNS])
    of_fields: list[SQLColumnExpression[Any]] = [column(tx, spec, field) for field in fields]
    columns = of_fields + list(RECORD_COLUMNS.values())
    query: Select[*tuple[Any, ...]] = (
        select(*(selected.label(name) for selected, name in zip(columns, names, strict=True)))
        .select_from(Record)
        .join(Revision, usable.CURRENT_REVISION)
        .outerjoin(Terminal, Terminal.id == Record.terminal_id)
        .where(usable.in_book(book))
    )
    db.replace_view(tx, view_name(book), query)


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
