"""The addresses that a book's alerts are emailed to, and the wording of the mail."""

import re
from collections.abc import Sequence
from email.message import EmailMessage
from email.utils import format_datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, lock
from taskbook.errors import Invalid, printable
from taskbook.messages import Message
from taskbook.messages.audit import Action
from taskbook.messages.deliveries import MailAccepted, NoMailServer
from taskbook.services.events import audit, ledger, smtp
from taskbook.services.events.book_keys import BookKey
from taskbook.services.events.channels import TEST_TEXT, Channel, Parcel, Undeliverable
from taskbook.settings import Settings, is_email_address
from taskbook.tables import AlertRecipient, Book, ChannelName, LedgerKind, User

MOST_ADDRESSES = 20
LONGEST_LIST = 10_000
LONGEST_TITLE = 60
LONGEST_HEADLINE = 120
MOST_ALERTS_IN_A_MAIL = 100


class EmailChannel(Channel):
    name = ChannelName.EMAIL
    singly_an_hour = 10

    def addresses(self, tx: Session, book_id: int) -> Sequence[str]:
        listed = select(AlertRecipient.address).filter_by(book_id=book_id)
        return tx.scalars(listed.order_by(AlertRecipient.address)).all()

    def is_available(self, settings: Settings) -> bool:
        return settings.smtp_host is not None

    def send(self, db: Database, parcel: Parcel) -> Message:
        if not self.is_available(db.settings):
            raise Undeliverable(NoMailServer())
        smtp.send(db.settings, _compose(db.settings, parcel), parcel.delivery.address)
        return MailAccepted()


CHANNEL = EmailChannel()


def add(tx: Session, user: User, book: Book, typed: str) -> int:
    """Add all the typed addresses or none, and return how many were not listed already."""
    wanted = _read_addresses(typed)
    lock(tx, f"alert recipients {book.id}")
    listed = {address.lower() for address in CHANNEL.addresses(tx, book.id)}
    new = [address for address in wanted if address.lower() not in listed]
    if len(listed) + len(new) > MOST_ADDRESSES:
        raise Invalid(
            f"A book's alerts can go to at most {MOST_ADDRESSES} addresses, so none was added. "
            "For more people, use a mailing list."
        )
    for address in new:
        tx.add(AlertRecipient(book_id=book.id, address=address))
        ledger.add(tx, LedgerKind.RECIPIENT, BookKey(tx, book).mark(address.lower()), listed=True)
        audit.log(tx, user, Action.ALERT_ADDRESS_ADDED, book.id, address=address)
    return len(new)


def remove(tx: Session, user: User | None, book: Book, address: str) -> None:
    """Stop emailing an address, even with the alerts that wait for it."""
    if address in CHANNEL.addresses(tx, book.id):
        tx.execute(delete(AlertRecipient).filter_by(book_id=book.id, address=address))
        CHANNEL.withdraw(tx, book.id, address)
        ledger.add(tx, LedgerKind.RECIPIENT, BookKey(tx, book).mark(address.lower()), listed=False)
        audit.log(tx, user, Action.ALERT_ADDRESS_REMOVED, book.id, address=address)


def _read_addresses(typed: str) -> list[str]:
    """Return the different addresses in a list, whatever their case, or refuse the list."""
    if len(typed) > LONGEST_LIST:
        raise Invalid(f"That list is too long. Give at most {MOST_ADDRESSES} addresses.")
    by_lower_case: dict[str, str] = {}
    for address in re.findall(r"[^\s,;]+", typed):
        if not is_email_address(address):
            raise Invalid(
                f'"{printable(address)}" is not an email address, so none was added. '
                "Write each like name@example.org, in Latin letters with no accents."
            )
        by_lower_case.setdefault(address.lower(), address)
    if not by_lower_case:
        raise Invalid("Type an email address, such as name@example.org.")
    return list(by_lower_case.values())


def _compose(settings: Settings, parcel: Parcel) -> EmailMessage:
    delivery = parcel.delivery
    domain = str(settings.smtp_from).rpartition("@")[2]
    title = _for_header(parcel.book.title, LONGEST_TITLE)
    mail = EmailMessage()
    mail["From"] = f"Taskbook <{settings.smtp_from}>"
    mail["To"] = delivery.address
    mail["Subject"] = f"{title}: {_for_header(_headline(parcel), LONGEST_HEADLINE)}"
    mail["Date"] = format_datetime(clock.now())
    # The same at each try, so that a mailbox can drop a repeat.
    mail["Message-ID"] = f"<{delivery.created_at:%Y%m%d%H%M%S%f}.{delivery.id}@{domain}>"
    mail["Auto-Submitted"] = "auto-generated"  # So that no out-of-office reply comes back.
    mail.set_content(_body(settings, parcel), cte="quoted-printable")
    return mail


def _headline(parcel: Parcel) -> str:
    if len(parcel.alerts) > 1:
        return f"{len(parcel.alerts):,} alerts"
    return str(parcel.alerts[0].message) if parcel.alerts else "A test of alerts"


def _for_header(text: str, limit: int) -> str:
    """Return text on one line, with nothing that a mail program would take for an encoded word."""
    return printable(" ".join(text.split()), limit).replace("=?", "= ?")


def _body(settings: Settings, parcel: Parcel) -> str:
    paragraphs = [
        f"{alert.message}\n({alert.created_at:%d %B %Y, %H:%M} UTC)"
        for alert in parcel.alerts[:MOST_ALERTS_IN_A_MAIL]
    ]
    if not parcel.alerts:
        paragraphs.append(TEST_TEXT)
    if (left_out := len(parcel.alerts) - MOST_ALERTS_IN_A_MAIL) > 0:
        paragraphs.append(f"And {left_out:,} more.")
    if settings.public_url:
        page = f"{settings.public_url.rstrip('/')}/books/{parcel.book.slug}/progress/alerts"
        paragraphs.append(f"The book's alerts: {page}")
    paragraphs.append(
        f'You get this because an admin of the Taskbook book "{parcel.book.title}" listed your '
        "address. An admin can remove it under Overview, Alerts."
    )
    return "\n\n".join(paragraphs)
