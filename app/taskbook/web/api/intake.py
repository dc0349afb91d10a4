"""Lets the requests that bring records share one commit."""

from taskbook.db import Database
from taskbook.services.labels import entered_facts
from taskbook.services.records.intake import Delivery
from taskbook.services.records.receipts import MAX_BATCH, Receipt
from taskbook.web.api.grouping import Grouper

SharedCommits = Grouper[Delivery, list[Receipt]]


def shared_commits(db: Database) -> SharedCommits:
    """Return a queue that gives each delivery its receipts, once its records are on the disk."""

    def store(deliveries: list[Delivery]) -> list[list[Receipt]]:
        with db.write() as tx:
            return entered_facts.submit(tx, deliveries)

    def size_of(delivery: Delivery) -> int:
        return 1 + len(delivery.batch.records)  # An empty batch takes room too.

    return Grouper(store, MAX_BATCH, size_of)
