"""What a way of sending alerts must provide. Queueing, retries and results are the same for all."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from sqlalchemy import update
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages import Message, Setback
from taskbook.messages.deliveries import Withdrawn
from taskbook.settings import Settings
from taskbook.tables import Alert, AlertDelivery, Book, ChannelName

TEST_TEXT = "This is a test of the book's alerts. Nothing is wrong."


class Undeliverable(Setback):
    """A failure that another try would only repeat."""


@dataclass(frozen=True)
class Parcel:
    """What one try takes to one address."""

    book: Book
    delivery: AlertDelivery
    alerts: Sequence[Alert]  # Empty for a test. Several only if the channel has `singly_an_hour`.


class Channel(ABC):
    name: ClassVar[ChannelName]
    # Past this many alerts to an address in an hour, the rest wait and go together.
    singly_an_hour: ClassVar[int | None] = None

    @abstractmethod
    def addresses(self, tx: Session, book_id: int) -> Sequence[str]:
        """Return where the book's alerts go."""

    @abstractmethod
    def send(self, db: Database, parcel: Parcel) -> Message:
        """Send a parcel and return the result, or raise `Setback` with why it did not go."""

    def is_available(self, settings: Settings) -> bool:
        """Return True if the server has the settings that this channel needs."""
        return True

    def withdraw(self, tx: Session, book_id: int, address: str) -> None:
        """Give up what has yet to go to an address that is being removed."""
        unsent = update(AlertDelivery).filter_by(
            book_id=book_id, channel=self.name, address=address, unsent=True
        )
        tx.execute(unsent.values(unsent=False, outcome=Withdrawn(), tried_at=None))
