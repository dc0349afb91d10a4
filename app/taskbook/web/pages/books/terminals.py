"""Enrolling and watching a book's terminals."""

from urllib.parse import urlsplit

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.services.books import enrolment_sheets, terminals
from taskbook.services.records import send_backs
from taskbook.spec.text import Name
from taskbook.web.context import Db, RowId
from taskbook.web.forms import on_refusal
from taskbook.web.page import Entering, Keeping, Managing, Page

router = APIRouter(prefix="/books/{slug}/terminals")

LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")


class TerminalForm(BaseModel):
    name: Name


@router.get("")
def list_terminals(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        statuses = terminals.statuses(tx, page.book)
        sent_back = send_backs.counts_by_terminal(tx, page.book)
        unenrolled = {terminal.id for terminal in enrolment_sheets.unenrolled(tx, page.book)}
    return page.render(
        "books/terminals/list.html", statuses=statuses, sent_back=sent_back, unenrolled=unenrolled
    )


@router.post("")
@on_refusal(list_terminals)
def invite_terminal(page: Managing, db: Db) -> Response:
    form = page.form.read(TerminalForm)
    with db.write() as tx:
        invitation = terminals.add_with_invitation(tx, page.user, page.book, form.name)
    return page.redirect("show_invitation", code=invitation.code)


@router.post("/{terminal_id}/invite")
def invite_again(terminal_id: RowId, page: Managing, db: Db) -> Response:
    with db.write() as tx:
        terminal = terminals.get(tx, page.book, terminal_id)
        code = terminals.invite(tx, page.user, terminal)
    return page.redirect("show_invitation", code=code)


@router.get("/invitations/{code}")
def show_invitation(code: str, page: Managing, db: Db) -> Response:
    """Show the link, and what a phone would lack under the address that it has."""
    with db.read() as tx:
        invitation = terminals.invitation_of(tx, page.book, code)
    if invitation is None:
        return page.redirect("list_terminals", "That link has been used, replaced or has expired.")
    link = page.public_url_for("follow_enrolment_link", code=invitation.code)
    return page.render(
        "books/terminals/invitation.html", invitation=invitation, link=link, **reach_of(page)
    )


def reach_of(page: Page) -> dict[str, bool]:
    """Return what `reach.html` needs to say how well a phone can use the server's address."""
    address = urlsplit(page.public_url_for("terminal"))
    return {
        "is_local": address.hostname in LOCAL_HOSTS,
        "is_https": address.scheme == "https",
        "needs_trust": bool(page.request.app.state.authority),
    }


@router.post("/{terminal_id}/revoke")
def shut_out_terminal(terminal_id: RowId, page: Keeping, db: Db) -> Response:
    with db.write() as tx:
        terminals.revoke(tx, page.user, terminals.get(tx, page.book, terminal_id))
    return page.redirect("list_terminals", "The terminal is revoked. Its records stay.")


@router.get("/this-browser")
def own_terminal_form(page: Entering) -> Response:
    return page.render("books/terminals/this_browser.html")


@router.post("/this-browser")
@on_refusal(own_terminal_form)
def enrol_this_browser(page: Entering, db: Db) -> Response:
    form = page.form.read(TerminalForm)
    with db.write() as tx:
        invitation = terminals.add_with_invitation(tx, page.user, page.book, form.name)
    return page.redirect("terminal", _anchor=f"enrol={invitation.code}")
