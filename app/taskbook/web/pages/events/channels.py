"""Where a book's alerts are sent, and tests of that."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from taskbook.messages.base import counted
from taskbook.services.events import emails, webhooks
from taskbook.services.events.webhooks import Saved
from taskbook.services.jobs import deliveries
from taskbook.tables import ChannelName
from taskbook.web.context import Db
from taskbook.web.forms import on_refusal
from taskbook.web.page import Managing
from taskbook.web.pages.events.alerts import list_alerts

router = APIRouter(prefix="/books/{slug}")

NOTICES = {
    Saved.ADDED: "The webhook is saved.",
    Saved.MOVED: "The webhook is saved. Its secret is the same, and unsent alerts go there now.",
    Saved.REMOVED: "The webhook is removed.",
    Saved.UNCHANGED: "Nothing has changed.",
}


class WebhookForm(BaseModel):
    url: str = ""  # Empty to remove the webhook.


class ChannelForm(BaseModel):
    channel: ChannelName


@router.post("/progress/webhook")
@on_refusal(list_alerts)
def set_webhook(page: Managing, db: Db) -> Response:
    form = page.form.read(WebhookForm)
    with db.write() as tx:
        saved = webhooks.configure(tx, page.user, page.book, form.url.strip())
        if saved is Saved.MOVED:
            deliveries.retry_now(tx, page.book, ChannelName.WEBHOOK)
    return page.redirect("list_alerts", NOTICES[saved])


@router.post("/progress/alerts/secret")
@on_refusal(list_alerts)
def renew_webhook_secret(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        webhooks.renew_secret(tx, page.user, page.book)
    return page.redirect("list_alerts", "The webhook has a new secret. Give it to the receiver.")


@router.post("/progress/alerts/addresses")
@on_refusal(list_alerts)
def add_alert_addresses(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        added = emails.add(tx, page.user, page.book, page.form.text("addresses"))
    notice = f"Added {counted(added, 'recipient')}." if added else "Already on the list."
    return page.redirect("list_alerts", notice)


@router.post("/progress/alerts/addresses/remove")
def remove_alert_address(page: Managing, db: Db) -> Response:
    with db.write() as tx:
        emails.remove(tx, page.user, page.book, page.form.text("address"))
    return page.redirect("list_alerts", "That address gets no more alerts.")


@router.post("/progress/alerts/test")
@on_refusal(list_alerts)
def send_test_alert(page: Managing, db: Db) -> Response:
    form = page.form.read(ChannelForm)
    with db.write() as tx:
        deliveries.send_test(tx, db.settings, page.user, page.book, form.channel)
    response = page.redirect("list_alerts", "The test is queued. Its result appears below.")
    response.headers["Location"] += f"#{form.channel}"  # It may be under a long list of alerts.
    return response
