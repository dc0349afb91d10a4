"""Which deliveries an alert or a test makes, and what has come of them.

Each address has a delivery of its own, so that one's failure neither stops nor repeats another.
The worker sends them: see `services/jobs/deliveries.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import lock
from taskbook.errors import TooFast, WrongState
from taskbook.messages.audit import Action
from taskbook.services.events import audit, emails, webhooks
from taskbook.services.events.channels import Channel
from taskbook.settings import Settings
from taskbook.tables import AlertDelivery, Book, ChannelName, User

CHANNELS: dict[ChannelName, Channel] = {
    channel.name: channel for channel in (emails.CHANNEL, webhooks.CHANNEL)
}
HOUR = timedelta(hours=1)
TESTS_AN_HOUR = 10
# No alert joins a delivery this near its time, as the worker might read it before the commit.
CLOSES_BEFORE = timedelta(minutes=5)


@dataclass(frozen=True)
class Destination:
    """An address, and how sending to it goes."""

    address: str
    last_try: AlertDelivery | None
    is_being_tested: bool


@dataclass(frozen=True)
class ChannelStatus:
    is_available: bool
    destinations: list[Destination]

    @property
    def is_being_tested(self) -> bool:
        return any(destination.is_being_tested for destination in self.destinations)


def add_alert(tx: Session, book_id: int, alert_id: int) -> None:
    """Have a new alert sent to each of its book's addresses."""
    now = clock.now()
    for channel in CHANNELS.values():
        for address in channel.addresses(tx, book_id):
            delivery = AlertDelivery(
                book_id=book_id,
                alert_id=alert_id,
                channel=channel.name,
                address=address,
                created_at=now,
                due_at=now,
            )
            if channel.singly_an_hour is not None:
                _hold_back_a_burst(tx, delivery, channel.singly_an_hour)
            tx.add(delivery)
    tx.flush()


def _hold_back_a_burst(tx: Session, new: AlertDelivery, singly_an_hour: int) -> None:
    """Past the limit, make a delivery wait for an hour, or join one that waits already."""
    of_the_hour = (
        select(AlertDelivery)
        .filter_by(book_id=new.book_id, channel=new.channel, address=new.address, goes_with=None)
        .where(AlertDelivery.alert_id.is_not(None), AlertDelivery.due_at > new.created_at - HOUR)
    )
    recent = tx.scalars(of_the_hour).all()
    for earlier in recent:
        if earlier.unsent and earlier.due_at > new.created_at + CLOSES_BEFORE:
            new.goes_with = earlier.id
            new.due_at = earlier.due_at
            return
    if len(recent) >= singly_an_hour:
        new.due_at = new.created_at + HOUR


def add_tests(
    tx: Session, settings: Settings, user: User, book: Book, name: ChannelName
) -> list[AlertDelivery]:
    """Make and return a test for each of the channel's addresses that has none waiting."""
    lock(tx, f"alert tests {book.id}")
    current = status(tx, settings, book, name)
    if not current.is_available:
        raise WrongState(f"No test was sent: this server has no settings for {name}.")
    if not current.destinations:
        raise WrongState("No test was sent: there is no address to send it to.")
    addresses = [place.address for place in current.destinations if not place.is_being_tested]
    if not addresses:
        return []
    now = clock.now()
    # The tests of one press share their time.
    presses = select(func.count(AlertDelivery.created_at.distinct())).where(
        AlertDelivery.book_id == book.id,
        AlertDelivery.channel == name,
        AlertDelivery.alert_id.is_(None),
        AlertDelivery.created_at > now - HOUR,
    )
    if tx.execute(presses).scalar_one() >= TESTS_AN_HOUR:
        raise TooFast(f"No test was sent: the limit is {TESTS_AN_HOUR} an hour. Alerts still go.")
    tests = [
        AlertDelivery(book_id=book.id, channel=name, address=address, created_at=now, due_at=now)
        for address in addresses
    ]
    tx.add_all(tests)
    audit.log(tx, user, Action.ALERTS_TESTED, book.id, channel=name)
    tx.flush()
    return tests


def status(tx: Session, settings: Settings, book: Book, name: ChannelName) -> ChannelStatus:
    """Return a channel's addresses in this book, each with its last result."""
    channel = CHANNELS[name]
    destinations = []
    for address in channel.addresses(tx, book.id):
        to_it = select(AlertDelivery).filter_by(book_id=book.id, channel=name, address=address)
        tried = to_it.where(AlertDelivery.tried_at.is_not(None))
        last_try = tx.scalar(tried.order_by(AlertDelivery.tried_at.desc()).limit(1))
        waiting_test = tx.scalar(to_it.filter_by(alert_id=None, unsent=True).limit(1))
        destinations.append(Destination(address, last_try, waiting_test is not None))
    return ChannelStatus(channel.is_available(settings), destinations)


def of_alerts(tx: Session, alert_ids: Sequence[int]) -> dict[int | None, list[AlertDelivery]]:
    """Return each alert's deliveries."""
    by_alert: dict[int | None, list[AlertDelivery]] = {alert_id: [] for alert_id in alert_ids}
    theirs = select(AlertDelivery).where(AlertDelivery.alert_id.in_(alert_ids))
    for delivery in tx.scalars(theirs.order_by(AlertDelivery.id)):
        by_alert[delivery.alert_id].append(delivery)
    return by_alert
