"""Enrolling a phone that runs ODK Collect."""

from fastapi import APIRouter, Response

from taskbook.services.books import terminals
from taskbook.services.transfer.collect import offering, phones
from taskbook.tables import Terminal
from taskbook.web.context import Db, RowId
from taskbook.web.forms import on_refusal
from taskbook.web.openrosa.routes import address_for
from taskbook.web.page import Managing, Page
from taskbook.web.pages.books.terminals import TerminalForm, list_terminals, reach_of

router = APIRouter(prefix="/books/{slug}/terminals")


@router.get("/collect")
def collect_form(page: Managing) -> Response:
    return page.render("transfer/collect.html", **reach_of(page))


@router.post("/collect")
@on_refusal(collect_form)
def enrol_collect(page: Managing, db: Db) -> Response:
    form = page.form.read(TerminalForm)
    offering.current(db, page.book)  # So that the admin hears of a fault, and not the phone.
    with db.write() as tx:
        terminal, token = phones.enrol(tx, page.user, page.book, form.name)
    return _code(page, terminal, token)


@router.post("/{terminal_id}/collect")
@on_refusal(list_terminals)
def renew_collect_code(terminal_id: RowId, page: Managing, db: Db) -> Response:
    offering.current(db, page.book)
    with db.write() as tx:
        terminal = terminals.get(tx, page.book, terminal_id)
        token = phones.new_token(tx, page.user, terminal)
    return _code(page, terminal, token)


def _code(page: Page, terminal: Terminal, token: str) -> Response:
    """Show the code in the reply itself, so that no address or history holds it."""
    address = address_for(page.request, token)
    return page.render(
        "transfer/collect.html",
        terminal=terminal,
        address=address,
        code=phones.settings_code(address, page.book.title),
        **reach_of(page),
    )
