"""A book's records, a page at a time: sorted, filtered and searched."""

import json
import operator
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, and_, asc, case, desc, func, literal, or_, select
from sqlalchemy.orm import Session

from taskbook import db, spec
from taskbook.errors import Invalid
from taskbook.services.books import kept, list_titles, usable, views
from taskbook.services.records import conflicts, subjects
from taskbook.spec import BadValue, Values
from taskbook.spec.text import Line
from taskbook.tables import Book, Prediction, Record, RecordStatus, Revision, Verdict

PAGE = 50
SORT_BY_VALUE = "value:"
COMPARISONS = {"is": operator.eq, "at least": operator.ge, "at most": operator.le}

# By target: matches the records whose verdict the reader may not see.
Hidden = Mapping[str, ColumnElement[bool]]
NOTHING_HIDDEN: Hidden = {}


class TableQuery(BaseModel):
    """Which records to list, and in what order. Its names and values are in the table's address."""

    page: Annotated[int, Field(ge=1, le=100_000)] = 1
    # "entered", "error", or "value:" and a field's key.
    sort: Annotated[str, Field(max_length=300)] = "entered"
    ascending: bool = False
    search: Line = ""
    show: Literal["all", "unsettled", "kept", "conflicts", "flagged", "excluded", "withdrawn"] = (
        "all"
    )
    terminal: Annotated[int, Field(ge=0, lt=2**63)] = 0  # Its id, or 0 for any source.
    # The key of a field, which `test` compares with the typed `value`.
    column: Line = ""
    test: Literal["is", "at least", "at most", "is empty"] = "is"
    value: Line = ""
    finding: Line = ""  # One of the health page's. The caller finds its records.


@dataclass(frozen=True)
class ListedRecord:
    """A record with its current values, and by target its verdicts and predictions."""

    record: Record
    values: Values
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    predictions: dict[str, Prediction] = field(default_factory=dict)


def page(
    tx: Session,
    book: Book,
    query: TableQuery,
    among: Collection[int] | None,
    hidden: Hidden = NOTHING_HIDDEN,
) -> tuple[list[ListedRecord], bool]:
    """Return a page of records, and whether another follows. `among` limits them to these ids.

    There is no count of all matches, as its cost would grow with the book. A `hidden` verdict
    is a gap, to filters and sorting too.
    """
    shown = _shown(book, query)
    if among is not None:
        shown = Record.id.in_(among) & usable.where_record(Revision.record_id, shown)
    matching = (
        select(Record, Revision.values)
        .join(Revision, usable.CURRENT_REVISION)
        .where(shown, *_filters(tx, book, query, hidden))
    )
    ordered = _sorted(tx, book, query, matching, hidden)
    rows = tx.execute(ordered.offset((query.page - 1) * PAGE).limit(PAGE + 1)).all()
    by_id = {record.id: ListedRecord(record, values) for record, values in rows[:PAGE]}
    _add_verdicts_and_predictions(tx, book, by_id, hidden)
    return list(by_id.values()), len(rows) > PAGE


def _add_verdicts_and_predictions(
    tx: Session, book: Book, by_id: Mapping[int, ListedRecord], hidden: Hidden
) -> None:
    for verdict in tx.scalars(select(Verdict).where(Verdict.record_id.in_(by_id))):
        by_id[verdict.record_id].verdicts[verdict.target] = verdict
    for key, is_hidden in hidden.items():
        for record_id in tx.scalars(select(Record.id).where(Record.id.in_(by_id), is_hidden)):
            by_id[record_id].verdicts.pop(key, None)
    shown = select(Prediction).where(Prediction.is_shown(book.id), Prediction.record_id.in_(by_id))
    for prediction in tx.scalars(shown):
        listed = by_id[prediction.record_id]
        # Where there is no verdict yet, a prediction would sway the experts.
        if prediction.target in listed.verdicts:
            listed.predictions[prediction.target] = prediction


def _shown(book: Book, query: TableQuery) -> ColumnElement[bool]:
    if query.show == "all":
        return usable.in_book(book)
    if query.show == "unsettled":
        return usable.in_book(book) & usable.OPEN
    if query.show == "kept":
        return kept.by_model(book)
    if query.show == "conflicts":
        return usable.in_book(book) & conflicts.on_record()
    return (Record.book_id == book.id) & (Record.status == RecordStatus(query.show))


def _filters(
    tx: Session, book: Book, query: TableQuery, hidden: Hidden
) -> Iterator[ColumnElement[bool]]:
    if query.terminal:
        yield Record.terminal_id == query.terminal
    if query.search:
        yield _search(tx, book, query.search)
    if query.column and (query.value or query.test == "is empty"):
        yield _column_filter(tx, book, query, hidden)


def _search(tx: Session, book: Book, text: str) -> ColumnElement[bool]:
    """Match the record whose UUID is `text`, or else those that hold the text anywhere."""
    try:
        return Record.uuid == UUID(text)
    except ValueError:
        searched = (Record.subject, Record.reference, Revision.values)
        is_subject = Record.subject.in_(subjects.spellings(tx, book, text))
        return or_(is_subject, *(db.contains(column, text) for column in searched))


def _column(tx: Session, book: Book, shown: spec.Field, hidden: Hidden) -> ColumnElement[Any]:
    column = views.column(tx, book.spec, shown)
    return case((~hidden[shown.key], column)) if shown.key in hidden else column


def _column_filter(
    tx: Session, book: Book, query: TableQuery, hidden: Hidden
) -> ColumnElement[bool]:
    filtered = _field(book, query.column)
    column = _column(tx, book, filtered, hidden)
    if query.test == "is empty":
        return column.is_(None)
    if query.test == "is" and filtered == book.spec.subject_field:
        spellings = subjects.spellings(tx, book, query.value)
        return Record.subject.in_(spellings) | (column == query.value)
    try:
        value = filtered.parse_filter(list_titles.of_book(tx, book).code_of(filtered, query.value))
    except BadValue as error:
        raise Invalid(f"{filtered.name}: {error}") from None
    if filtered.holds_several:
        if query.test != "is":
            raise Invalid(f'{filtered.name}: choose "is", to find the records that have a level.')
        # Unlike LIKE, this tells capitals apart on both databases.
        return func.replace(column, json.dumps(value, ensure_ascii=False), "") != column
    matches: ColumnElement[bool] = COMPARISONS[query.test](column, literal(value))
    return matches


def _sorted(
    tx: Session, book: Book, query: TableQuery, records: Select[Record, Values], hidden: Hidden
) -> Select[Record, Values]:
    """Order the records. Sorting by error also leaves out those with no prediction."""
    direction = asc if query.ascending else desc
    if query.sort == "error":
        on_first_target = and_(
            Prediction.record_id == Record.id,
            Prediction.is_shown(book.id),
            Prediction.target == book.spec.targets[0].key,
        )
        predicted = records.join(Prediction, on_first_target)
        return predicted.order_by(direction(Prediction.miss), direction(Prediction.record_id))
    if query.sort.startswith(SORT_BY_VALUE):
        column = _column(tx, book, _field(book, query.sort.removeprefix(SORT_BY_VALUE)), hidden)
        records = records.order_by(direction(column).nulls_last())
    return records.order_by(direction(Record.entered_at), direction(Record.id))


def _field(book: Book, key: str) -> spec.Field:
    if declared := book.spec.valued.get(key) or book.spec.target(key):
        return declared
    raise Invalid("The book has no such column.")
