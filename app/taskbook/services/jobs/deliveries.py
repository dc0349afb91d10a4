"""The jobs that send alerts and tests. Each channel has a lane, so none waits for another."""

from collections.abc import Iterable
from datetime import timedelta
from functools import partial

from sqlalchemy import ColumnElement, Select, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.messages import Message, Setback
from taskbook.services.events import sending
from taskbook.services.events.channels import Parcel, Undeliverable
from taskbook.services.jobs import queue, registry
from taskbook.services.jobs.registry import Lane
from taskbook.settings import Settings
from taskbook.tables import Alert, AlertDelivery, Book, ChannelName, User

RETRY_AFTER = [timedelta(minutes=minutes) for minutes in (1, 10, 60, 360)]


def send_test(tx: Session, settings: Settings, user: User, book: Book, name: ChannelName) -> None:
    """Queue a test of a channel. It goes by the worker, as alerts do, and is tried only once."""
    for test in sending.add_tests(tx, settings, user, book, name):
        queue.add(tx, name, test.id)


def retry_now(tx: Session, book: Book, name: ChannelName) -> None:
    """Try the book's unsent deliveries at once, each with all its retries again."""
    for delivery_id in tx.scalars(_due(name).where(AlertDelivery.book_id == book.id)).all():
        queue.start_afresh(tx, name, delivery_id)


def deliver(db: Database, delivery_id: int) -> None:
    """Send a delivery, unless it has been sent or its address removed."""
    with db.read() as tx:
        delivery = tx.get_one(AlertDelivery, delivery_id)
        carried = select(Alert).join(AlertDelivery).where(_carried_by(delivery_id))
        alerts = tx.scalars(carried.order_by(Alert.id)).all()
        parcel = Parcel(tx.get_one(Book, delivery.book_id), delivery, alerts)
    if not delivery.unsent:
        return
    try:
        outcome = sending.CHANNELS[delivery.channel].send(db, parcel)
    except Setback as setback:
        is_test = delivery.alert_id is None
        if not is_test and not isinstance(setback, Undeliverable):
            raise
        outcome = setback.cause
    with db.write() as tx:
        _stop_trying(tx, delivery_id, outcome)


def _carried_by(delivery_id: int) -> ColumnElement[bool]:
    return (AlertDelivery.id == delivery_id) | (AlertDelivery.goes_with == delivery_id)


def _due(name: ChannelName) -> Select[int]:
    of_channel = select(AlertDelivery.id).filter_by(channel=name, goes_with=None)
    return of_channel.where(AlertDelivery.unsent, AlertDelivery.due_at <= clock.now())


def _find_due(name: ChannelName, tx: Session) -> Iterable[int]:
    return tx.scalars(_due(name).order_by(AlertDelivery.id))


def _book_of(tx: Session, delivery_id: int) -> int:
    return tx.get_one(AlertDelivery, delivery_id).book_id


def _note_try(tx: Session, delivery_id: int, outcome: Message | None) -> None:
    if outcome:
        unsent = update(AlertDelivery).where(_carried_by(delivery_id), AlertDelivery.unsent)
        tx.execute(unsent.values(outcome=outcome, tried_at=clock.now()))


def _stop_trying(tx: Session, delivery_id: int, outcome: Message) -> None:
    carried = update(AlertDelivery).where(_carried_by(delivery_id))
    tx.execute(carried.values(outcome=outcome, tried_at=clock.now(), unsent=False))


for channel_name in sending.CHANNELS:
    registry.register(
        channel_name.value,
        Lane(channel_name.value),
        find_due=partial(_find_due, channel_name),
        retry_after=RETRY_AFTER,
        on_requeue=_note_try,
        on_failure=_stop_trying,
        owner_of=_book_of,
    )(deliver)
