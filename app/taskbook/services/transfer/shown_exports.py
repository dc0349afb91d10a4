"""The table as it is shown, on all its pages, as the rows of a spreadsheet."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books import list_titles, terminals
from taskbook.services.books.list_titles import ListTitles
from taskbook.services.records import listing, table
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import OwnColumn, TableQuery
from taskbook.services.records.table import Columns, TableRow
from taskbook.sheets.writing import OutputRow
from taskbook.spec import Field

RECORDS_AT_ONCE = 1000


def rows(tx: Session, sight: Sight, query: TableQuery) -> Iterator[OutputRow]:
    """Yield the header, then every record that matches, in order and in the book's own words."""
    book = sight.book
    first_page = table.page(tx, sight, query)
    columns = table.columns(book.spec, query, first_page.rows)
    if not first_page.has_predictions:
        columns.own.discard(OwnColumn.ERROR)
    titles = list_titles.of_book(tx, book)
    terminal_names = {terminal.id: terminal.name for terminal in terminals.of_book(tx, book)}

    def on_the_books_clock(time: datetime) -> str:
        return f"{time.astimezone(book.calendar.zone):%Y-%m-%d %H:%M}"

    def own_cells(row: TableRow) -> Iterator[Any]:
        if OwnColumn.TERMINAL in columns.own:
            yield terminal_names.get(row.record.terminal_id or 0)
        if OwnColumn.LABELLERS in columns.own:
            yield row.labelling and ", ".join(row.labelling.names)
        if OwnColumn.LABELLED_AT in columns.own:
            yield row.labelling and on_the_books_clock(row.labelling.last_at)

    yield list(_header(columns, str(book.calendar.zone)))
    for record_ids in db.slices(
        tx.scalars(listing.in_order(tx, sight, query)).all(), RECORDS_AT_ONCE
    ):
        for row in table.rows_of(tx, book, listing.with_ids(tx, sight, record_ids)):
            yield [
                on_the_books_clock(row.record.entered_at),
                *_target_cells(columns, row, titles),
                *own_cells(row),
                *(_cell(field, row.values.get(field.key), titles) for field in columns.fields),
                str(row.record.uuid),
            ]


def _header(columns: Columns, zone: str) -> Iterator[str]:
    yield f"Entered ({zone})"
    for target in columns.targets:
        yield from (target.label, f"{target.name} (source)")
        if OwnColumn.ERROR in columns.own:
            yield f"{target.name} (model)"
    own_titles = {
        OwnColumn.TERMINAL: "Terminal",
        OwnColumn.LABELLERS: "Labelled by",
        OwnColumn.LABELLED_AT: f"Labelled ({zone})",
    }
    yield from (title for column, title in own_titles.items() if column in columns.own)
    yield from (field.label for field in columns.fields)
    yield "Record"


def _target_cells(columns: Columns, row: TableRow, titles: ListTitles) -> Iterator[Any]:
    for target in columns.targets:
        verdict, miss = row.targets[target.key].verdict, row.targets[target.key].miss
        yield verdict and _cell(target, verdict.value, titles)
        yield verdict and verdict.source.value
        if OwnColumn.ERROR in columns.own:
            yield miss and _cell(target, miss.predicted, titles)


def _cell(field: Field, value: Any, titles: ListTitles) -> Any:
    if value is None:
        return None
    field = titles.able_to_show(field, value)
    return field.show(value) if field.level_titles else field.to_cell(value)
