"""A book's webhook, and posting an alert to it, signed so that the receiver can trust it."""

import hmac
import ipaddress
import json
import secrets
import socket
from collections.abc import Sequence
from enum import Enum, auto

import httpx
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, lock
from taskbook.errors import Invalid, WrongState, printable
from taskbook.messages import Message, Setback
from taskbook.messages.audit import Action
from taskbook.messages.deliveries import Delivered, PrivateAddress, Rejected, Unreachable, Withdrawn
from taskbook.services.events import audit, ledger
from taskbook.services.events.channels import TEST_TEXT, Channel, Parcel, Undeliverable
from taskbook.tables import AlertDelivery, Book, ChannelName, LedgerKind, User, Webhook

LONGEST_URL = 2000
TIMEOUT_SECONDS = 10
SECRET_BYTES = 24
LONGEST_ERROR = 200
NAT64 = ipaddress.ip_network("64:ff9b::/96")

IpAddress = ipaddress.IPv4Address | ipaddress.IPv6Address


class Saved(Enum):
    """What saving an address did."""

    ADDED = auto()
    MOVED = auto()
    REMOVED = auto()
    UNCHANGED = auto()


class WebhookChannel(Channel):
    name = ChannelName.WEBHOOK

    def addresses(self, tx: Session, book_id: int) -> Sequence[str]:
        return tx.scalars(select(Webhook.url).filter_by(book_id=book_id)).all()

    def send(self, db: Database, parcel: Parcel) -> Message:
        with db.read() as tx:
            webhook = tx.get(Webhook, parcel.book.id)
        if webhook is None:
            raise Undeliverable(Withdrawn())
        _post(webhook, _body(parcel), allow_private=db.settings.webhooks_private)
        return Delivered()


CHANNEL = WebhookChannel()


def configure(tx: Session, user: User | None, book: Book, url: str) -> Saved:
    """Set the webhook's address, or with an empty one remove it.

    A webhook that moves keeps its secret, and its unsent alerts follow it.
    """
    webhook = _locked(tx, book)
    if url == (webhook.url if webhook else ""):
        return Saved.UNCHANGED
    if webhook:
        ledger.add(tx, LedgerKind.WEBHOOK, ledger.key_of(book))
    if webhook and not url:
        CHANNEL.withdraw(tx, book.id, webhook.url)
        tx.delete(webhook)
        audit.log(tx, user, Action.WEBHOOK_REMOVED, book.id)
        return Saved.REMOVED
    if len(url.encode()) > LONGEST_URL:
        raise Invalid(f"A webhook's address can have at most {LONGEST_URL:,} characters.")
    if not _is_web_address(url):
        raise Invalid("A webhook's address must look like https://example.org/path.")
    audit.log(tx, user, Action.WEBHOOK_SET, book.id)
    if webhook is None:
        tx.add(Webhook(book_id=book.id, url=url, secret=secrets.token_hex(SECRET_BYTES)))
        return Saved.ADDED
    webhook.url = url
    unsent = update(AlertDelivery).filter_by(book_id=book.id, channel=CHANNEL.name, unsent=True)
    tx.execute(unsent.values(address=url, outcome=None, tried_at=None))
    return Saved.MOVED


def renew_secret(tx: Session, user: User | None, book: Book) -> None:
    """Replace the secret. Unsent alerts carry on, and are signed with the new one."""
    webhook = _locked(tx, book)
    if webhook is None:
        raise WrongState("The book has no webhook, so there is no secret to replace.")
    webhook.secret = secrets.token_hex(SECRET_BYTES)
    ledger.add(tx, LedgerKind.WEBHOOK_SECRET, ledger.key_of(book))
    audit.log(tx, user, Action.WEBHOOK_SECRET_RENEWED, book.id)


def _locked(tx: Session, book: Book) -> Webhook | None:
    lock(tx, f"webhook {book.id}")
    return tx.get(Webhook, book.id)


def _post(webhook: Webhook, body: bytes, allow_private: bool) -> None:
    """Post a body, or raise `Setback` with the reason that it did not arrive."""
    timestamp = str(int(clock.now().timestamp()))
    url = httpx.URL(webhook.url)
    host = url.raw_host.decode()
    headers = {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "Taskbook-Timestamp": timestamp,
        "Taskbook-Signature": _signature(webhook.secret, timestamp, body),
    }
    try:
        # It connects to the very address that was checked, so a second lookup cannot differ.
        pinned = url.copy_with(host=_allowed_address(host, allow_private))
        with (
            # With no redirect and no proxy: either would dodge that check.
            httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False) as client,
            client.stream(
                "POST", pinned, content=body, headers=headers, extensions={"sni_hostname": host}
            ) as reply,
        ):
            if not reply.is_success:
                raise Setback(Rejected(status=reply.status_code))
    except (OSError, UnicodeError, httpx.HTTPError) as error:
        raise Setback(Unreachable(error=printable(str(error), LONGEST_ERROR))) from None


def resolve(host: str) -> list[str]:
    """Return the host's IP addresses."""
    entries = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address) for *_, (address, *_) in entries]


def _is_web_address(url: str) -> bool:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        return False
    return parsed.scheme in ("http", "https") and bool(parsed.host)


def _body(parcel: Parcel) -> bytes:
    alert = parcel.alerts[0] if parcel.alerts else None
    event = {
        "id": alert.id if alert else 0,
        "book": parcel.book.slug,
        "kind": alert.kind if alert else "test",
        "text": str(alert.message) if alert else TEST_TEXT,
        "at": (alert or parcel.delivery).created_at.isoformat(),
    }
    return json.dumps(event).encode()


def _signature(secret: str, timestamp: str, body: bytes) -> str:
    return hmac.new(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hexdigest()


def _allowed_address(host: str, allow_private: bool) -> str:
    """Return one of the host's addresses, IPv4 by preference, provided that all are allowed."""
    addresses = list(map(ipaddress.ip_address, resolve(host)))
    for address in map(_unwrapped, addresses):
        if address.is_multicast or not (address.is_global or allow_private):
            raise Setback(PrivateAddress())
    return str(min(addresses, key=lambda address: address.version))


def _unwrapped(address: IpAddress) -> IpAddress:
    """Return the IPv4 address that an IPv6 one stands for, in any of three ways, or else itself."""
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
