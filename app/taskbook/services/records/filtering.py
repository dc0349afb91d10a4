"""Turns a selection into conditions on records that are joined to their current revisions."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, case, exists, func, literal, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.errors import Invalid
from taskbook.services.books import kept, list_titles, usable, views
from taskbook.services.records import conflicts, days, searching, sort_keys, subjects
from taskbook.services.records.queries import Filter, Selection, Test
from taskbook.spec import BadValue, Field
from taskbook.tables import Book, Label, Question, Record, RecordStatus, Revision, Source

# By target: matches the records whose verdict the reader may not see.
Hidden = Mapping[str, ColumnElement[bool]]

# Joins a record to what people have said of it.
GIVEN_BY_PEOPLE = and_(
    usable.STANDING,
    Label.source != Source.RULE,
    (Label.source != Source.FACT) | Label.import_id.is_(None),
    Label.value.is_not(None),
    Label.user_id.is_not(None),
)
ONLY_ASKED = (Record.status == RecordStatus.EXCLUDED) & usable.IS_QUESTION


@dataclass(frozen=True)
class Sight:
    """A book as one reader sees it. A `hidden` verdict is a gap, to filters and sorting too."""

    book: Book
    hidden: Hidden = field(default_factory=dict)
    among: Collection[int] | None = None  # Only the records with these ids.

    def field(self, key: str) -> Field:
        """Return a field or a target, or refuse."""
        if declared := self.book.spec.valued.get(key) or self.book.spec.target(key):
            return declared
        raise Invalid("The book has no such column. It may have been retired.")

    def column(self, tx: Session, shown: Field) -> ColumnElement[Any]:
        column = views.column(tx, self.book.spec, shown)
        return case((~self.hidden[shown.key], column)) if shown.key in self.hidden else column


def matching(
    tx: Session, sight: Sight, selection: Selection, few: ColumnElement[bool] | None = None
) -> Select[int]:
    """Select the ids of the records that match. With `few`, only those are looked at."""
    book = sight.book
    limits = [] if few is None else [few]
    conditions = list(_conditions(tx, sight, selection))
    if sight.among is not None:
        limits.append(db.one_of(tx, Record.id, sight.among))
    if text := selection.search.strip():
        search = searching.plan(tx, book, text, sight.hidden)
        conditions.append(search.condition)
        limits += [] if search.few is None else [search.few]
    standing = _of_standing(book, selection)
    in_scope = usable.among(and_(*limits), standing) if limits else standing
    return select(Record.id).join(Revision, usable.CURRENT_REVISION).where(in_scope, *conditions)


def observed(tx: Session, book: Book, selection: Selection) -> Selection:
    """Leave out of "all" the cases that were only sent to the experts as questions."""
    in_book = usable.of_book(Question.record_id, book)
    if selection.show == "all" and tx.scalar(select(Question.record_id).where(in_book).limit(1)):
        return selection.model_copy(update={"show": "observed"})
    return selection


def _of_standing(book: Book, selection: Selection) -> ColumnElement[bool]:
    match selection.show:
        case "all":
            return usable.in_book(book)
        case "observed":
            return usable.in_book(book) & ~ONLY_ASKED
        case "settled":
            return usable.in_book(book) & Record.settled
        case "unsettled":
            return usable.in_book(book) & usable.OPEN
        case "kept":
            return kept.by_model(book)
        case "conflicts":
            return usable.in_book(book) & conflicts.on_record()
    return (Record.book_id == book.id) & (Record.status == RecordStatus(selection.show))


def _conditions(tx: Session, sight: Sight, selection: Selection) -> Iterator[ColumnElement[bool]]:
    spans = [
        (selection.since, selection.until),
        (selection.labelled_since, selection.labelled_until),
    ]
    if any(first and last and first > last for first, last in spans):
        raise Invalid("The first day is after the last, so no record could match.")
    if selection.terminal:
        yield Record.terminal_id == selection.terminal
    if selection.since or selection.until:
        yield days.within(tx, sight.book, selection.since, selection.until)
    if selection.labeller or selection.labelled_since or selection.labelled_until:
        given = [GIVEN_BY_PEOPLE, usable.on_days(Label.created_at, sight.book.calendar, *spans[1])]
        if selection.labeller:
            given.append(Label.user_id == selection.labeller)
        yield exists().where(*given)
    for each in selection.filters:
        yield _passes(tx, sight, each)


def _passes(tx: Session, sight: Sight, typed: Filter) -> ColumnElement[bool]:
    filtered = sight.field(typed.column)
    column = sight.column(tx, filtered)
    if not typed.test.takes_a_value:
        return column.is_(None) if typed.test is Test.IS_EMPTY else column.is_not(None)
    try:
        if typed.test is Test.CONTAINS:
            return _contains(filtered, column, typed.value)
        if typed.test in (Test.AT_LEAST, Test.AT_MOST):
            return _is_beyond(tx, filtered, column, typed)
        is_equal = _is(tx, sight.book, filtered, column, typed.value)
    except BadValue as error:
        raise Invalid(f"{filtered.name}: {error}") from None
    return is_equal if typed.test is Test.IS else column.is_not(None) & ~is_equal


def _contains(filtered: Field, column: ColumnElement[Any], text: str) -> ColumnElement[bool]:
    if filtered.sql_type != "text":
        raise Invalid(f'{filtered.name}: "contains" is for text. Choose "is".')
    if filtered.level_titles:
        return searching.has_a_level(filtered, column, searching.levels_named(filtered, text))
    return db.contains(column, text)


def _is(
    tx: Session, book: Book, filtered: Field, column: ColumnElement[Any], text: str
) -> ColumnElement[bool]:
    if filtered == book.spec.subject_field:
        return Record.subject.in_(subjects.spellings(tx, book, text)) | (column == text)
    value = filtered.parse_filter(list_titles.of_book(tx, book).code_of(filtered, text))
    if filtered.holds_several:
        return searching.has_a_level(filtered, column, [value])
    if filtered.is_filtered_by_start:
        column = func.substr(column, 1, len(value))
    return column == literal(value)


def _is_beyond(
    tx: Session, filtered: Field, column: ColumnElement[Any], typed: Filter
) -> ColumnElement[bool]:
    if filtered.holds_several or (filtered.options and not filtered.is_ordered):
        raise Invalid(f'{filtered.name}: its levels have no order. Choose "is" or "is not".')
    value = filtered.parse_filter(typed.value)
    if filtered.options:
        column, value = case(filtered.ranks, value=column), filtered.ranks[value]
    elif filtered.is_filtered_by_start:
        column = db.in_byte_order(tx, func.substr(column, 1, len(value)))
    elif filtered.sql_type == "text":
        if not (isinstance(value, str) and value.encode().isdigit()):
            raise Invalid(
                f"{filtered.name}: in a text, only whole numbers can be compared. "
                'Type one, or choose "is" or "contains".'
            )
        column = case((sort_keys.is_whole(column), sort_keys.in_sql(tx, filtered, column)))
        value = sort_keys.of_value(filtered, value)
    return column >= literal(value) if typed.test is Test.AT_LEAST else column <= literal(value)
