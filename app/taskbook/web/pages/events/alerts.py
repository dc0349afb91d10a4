"""A book's alerts."""

from fastapi import APIRouter, Response

from taskbook.services.events import alerts, emails
from taskbook.services.runs import outliers
from taskbook.web.context import Db
from taskbook.web.page import Managing

router = APIRouter(prefix="/books/{slug}")


@router.get("/progress/alerts")
def list_alerts(page: Managing, db: Db) -> Response:
    with db.read() as tx:
        inbox = alerts.inbox(tx, db.settings, page.book)
        left_out = outliers.of_alerts(tx, page.book, inbox.alerts)
    return page.render(
        "events/alerts.html", inbox=inbox, left_out=left_out, most_addresses=emails.MOST_ADDRESSES
    )


@router.post("/progress/alerts")
def mark_alerts_read(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        alerts.mark_read(tx, page.user, page.book)
    return page.redirect("list_alerts")
