"""The book as a table: its rows, their number, their export, and saved views of them."""

from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from taskbook.services.books.access import Right
from taskbook.services.editing import cells, statuses
from taskbook.services.insights.health.report import Health
from taskbook.services.jobs import analyses
from taskbook.services.labels import blinding
from taskbook.services.records import conflicts, listing, saved_views, table
from taskbook.services.records.filtering import Sight
from taskbook.services.records.queries import Selection, TableQuery, Test
from taskbook.services.records.table import TablePage
from taskbook.services.transfer import exports, shown_exports
from taskbook.spec.text import Name
from taskbook.web import downloads
from taskbook.web.context import Db, RowId
from taskbook.web.page import Page, Reading

router = APIRouter(prefix="/books/{slug}/records")

Listed = Annotated[TableQuery, Query()]
CONFLICTS_LINKED = 20


class ShownQuery(TableQuery):
    format: downloads.Format = "csv"


class ViewForm(BaseModel):
    name: Name


def sight_of(page: Page, tx: Session, selection: Selection) -> Sight:
    """Return the book as the page's user sees it, cut down to any finding that is named."""
    among = None
    if selection.finding:
        health = analyses.read(tx, page.book, Health)
        among = health.findings.get(selection.finding, []) if health else []
    return Sight(page.book, blinding.hidden_verdicts(page.visit), among)


def filter_bar(page: Page, tx: Session) -> dict[str, Any]:
    """Return what `records/filters.html` needs, beside the `query`."""
    return {"outline": table.outline(tx, page.book), "tests": list(Test)}


@router.get("")
def list_records(page: Reading, db: Db, query: Listed) -> Response:
    shown = TablePage()
    manages = page.visit.may(Right.MANAGE)
    with db.read() as tx:
        with page.showing_refusal():
            shown = table.page(tx, sight_of(page, tx, query), query)
        context: dict[str, Any] = filter_bar(page, tx) | {
            "views": saved_views.of_visit(tx, page.visit),
            "conflicts": conflicts.unreviewed(tx, page.book)[:CONFLICTS_LINKED] if manages else [],
            "file_conflicts": conflicts.with_files(tx, page.book) if manages else [],
        }
    return page.render(
        "records/listing.html",
        table=shown,
        columns=table.columns(page.book.spec, query, shown.rows),
        query=query,
        link=partial(_link, query),
        can_edit=cells.can_edit,
        most_at_once=statuses.MOST_AT_ONCE,
        **context,
    )


def _link(query: TableQuery, **changes: object) -> str:
    """Return the query string of a changed table, at its first page unless another is named."""
    changed = query.model_copy(update={"page": 1} | changes)
    return "?" + urlencode(changed.arguments, doseq=True)


@router.get("/count")
def count_records(page: Reading, db: Db, query: Listed) -> dict[str, int]:
    """Count the matches in a large book, whose table does not wait for that."""
    with db.read() as tx:
        return {"count": listing.count(tx, sight_of(page, tx, query), query)}


@router.get("/shown")
def export_shown(page: Reading, db: Db, query: Annotated[ShownQuery, Query()]) -> Response:
    exports.note(db, page.visit, query.format)
    with downloads.exporting, db.read() as tx:
        rows = shown_exports.rows(tx, sight_of(page, tx, query), query)
        return downloads.table(rows, f"{page.book.slug}-table", query.format)


@router.post("/views")
def save_view(page: Reading, db: Db, query: Listed) -> Response:
    name = page.form.read(ViewForm).name
    with db.write() as tx:
        saved_views.save(tx, page.visit, name, query)
    return page.redirect("list_records", f'The view "{name}" is saved.', **query.arguments)


@router.post("/views/{view_id}/delete")
def delete_view(view_id: RowId, page: Reading, db: Db) -> Response:
    with db.write() as tx:
        was_there = saved_views.remove(tx, page.visit, view_id)
    notice = "The view is deleted." if was_there else "You have no such view."
    return page.redirect("list_records", notice)
