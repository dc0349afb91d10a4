"""A soil book whose model has taken over, and what its people see."""

from itertools import cycle
from uuid import UUID

from sqlalchemy import select

from taskbook.messages.takeover import TakeoverStopped
from taskbook.services.books import kept
from taskbook.services.labels import queue
from taskbook.services.runs import handover
from taskbook.tables import Alert, Record
from taskbook.worker import checks
from tests.labels.support import visit_of
from tests.support.samples import wavy_rows, wavy_yield
from tests.support.site import new_record

PAGE = "/books/soil/progress/takeover"
RECORDS = "/books/soil/records"
# The model has seen no such pH, and says so.
UNSURE = {"ph": 13.5, "kind": "clay"}


class Lots:
    """Stands for chance: every fifth record is drawn, from the first."""

    def __init__(self):
        self.random = cycle([0.1, 0.3, 0.5, 0.7, 0.9]).__next__


def work(book):
    """Do the worker's turn."""
    checks.route_records(book.site.db, book.row())


def turn_on(book, **boxes):
    boxes = {"audit_percent": 20, "failures": status(book).failures} | boxes
    return book.site.visitor("admin").submit(f"{PAGE}/on", boxes)


def turn_off(book):
    return book.site.visitor("admin").submit(f"{PAGE}/off")


def enter(book, count=10, sender=None, cases=None):
    """Enter records, by default such as the model is sure of, and have them routed."""
    usual = (case for case, _ in wavy_rows(200) if 4.5 < case["ph"] < 8.5)
    records = [new_record(case) for case in cases or list(usual)[:count]]
    for record in records:
        (sender or book.admin).submit(record)
    work(book)
    return records


def truth(record):
    return round(wavy_yield(**record["values"]), 1)


def status(book):
    with book.site.db.read() as tx:
        return handover.status(tx, book.row())


def _those(book, records, condition):
    with book.site.db.read() as tx:
        uuids = set(tx.scalars(select(Record.uuid).where(condition)))
    return [record for record in records if UUID(record["id"]) in uuids]


def queued(book, records):
    """Return those of the records that are in an expert's queue."""
    book.member("bo")
    return _those(book, records, queue.awaits(book.row(), visit_of(book, "bo").user, {}))


def kept_among(book, records):
    return _those(book, records, kept.by_model(book.row()))


def stops(book):
    """Return the cause of each alert that the takeover has stopped."""
    messages = book.site.rows(Alert.message)
    return [message.cause for message in messages if isinstance(message, TakeoverStopped)]
