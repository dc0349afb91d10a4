"""Things that a book's admins should know, shown in the app and sent by its channels."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.messages.alerts import AlertMessage
from taskbook.messages.audit import Action
from taskbook.services.events import audit, sending
from taskbook.settings import Settings
from taskbook.tables import Alert, AlertDelivery, Book, ChannelName, User, Webhook

LISTED = 100


@dataclass(frozen=True)
class Inbox:
    """A book's latest alerts, newest first, and where else they are sent."""

    alerts: Sequence[Alert]
    unread: int
    deliveries: dict[int | None, list[AlertDelivery]]  # By alert.
    channels: dict[ChannelName, sending.ChannelStatus]
    webhook: Webhook | None


def add(tx: Session, book_id: int, message: AlertMessage) -> None:
    """Raise an alert, unless one has been raised for the same cause before."""
    new = db.upsert(tx, Alert).values(
        book_id=book_id, kind=message.kind, key=message.key, message=message
    )
    if alert_id := tx.scalar(new.on_conflict_do_nothing().returning(Alert.id)):
        sending.add_alert(tx, book_id, alert_id)


def inbox(tx: Session, settings: Settings, book: Book) -> Inbox:
    """Return what the alerts page shows. The unread ones are counted even if not listed."""
    newest_first = select(Alert).filter_by(book_id=book.id).order_by(Alert.id.desc())
    listed = tx.scalars(newest_first.limit(LISTED)).all()
    return Inbox(
        alerts=listed,
        unread=count_unread(tx, book),
        deliveries=sending.of_alerts(tx, [alert.id for alert in listed]),
        channels={name: sending.status(tx, settings, book, name) for name in ChannelName},
        webhook=tx.get(Webhook, book.id),
    )


def count_unread(tx: Session, book: Book) -> int:
    unread = select(func.count()).where(Alert.book_id == book.id, ~Alert.read)
    return tx.execute(unread).scalar_one()


def mark_read(tx: Session, user: User, book: Book) -> None:
    """Mark all of the book's alerts as read, for all of its admins."""
    tx.execute(update(Alert).where(Alert.book_id == book.id).values(read=True))
    audit.log(tx, user, Action.ALERTS_READ, book.id)
