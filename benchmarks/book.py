"""Paging the table, and the health job, on SQLite."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial

from sqlalchemy import insert, literal, select

from benchmarks.common import (
    fresh_site,
    peak_megabytes,
    print_table,
    seconds,
    synthetic_csv,
    with_references,
)
from taskbook.db import Database
from taskbook.messages.schedule import StartedByHand
from taskbook.services.insights.health import checks
from taskbook.services.records import blocks
from taskbook.tables import Prediction, PredictionSet, Run, RunStatus, Verdict
from tests.support.files import load

PAGES = {
    "newest first": {},
    "oldest first, page 20": {"ascending": True, "page": 20},
    "worst error first": {"sort": "error"},
    "a filter that half pass": {"column": "p0", "test": "at least", "value": "0"},
    "sorted by a parameter": {"sort": "value:p0"},
    "sorted by the verdict, with a filter": {
        "sort": "value:y",
        "column": "p0",
        "test": "at least",
        "value": "0",
    },
    "a search that finds nothing": {"search": "nothing"},
    "a search for one reference": {"search": "S-7654"},
}
# These read every record.
WHOLE = {"the count of a filter": "count?column=p0&test=at least&value=0", "a report": "reports"}


def health_job(settings):
    """Return the job's seconds, and the peak memory of the process."""
    with closing(Database(settings)) as db:
        return seconds(lambda: checks.refresh(db, 1)), peak_megabytes()


def health():
    with fresh_site() as site:
        load(site, synthetic_csv(100_000))
        # In a process of its own, so that the import's memory does not count.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures = pool.submit(health_job, site.db.settings).result()
    print_table(["Health job, s", "Its peak, MB"], [figures])


def add_made_up_errors(site):
    """Stand in for a model, as training on a million rows is not what is measured here."""
    scattered = Verdict.record_id * 7919 % 10007 / 5000.0
    made_up = select(Verdict.record_id, literal(1), Verdict.target, Verdict.value, scattered)
    with site.db.write() as tx:
        counts = {"records": 0, "trainable": 0, "provisional": False}
        why = {"status": RunStatus.CANCELLED, "reason": StartedByHand(), "recipe": {}}
        tx.execute(insert(Run).values(id=1, book_id=1, target="", **why, **counts))
        tx.add(PredictionSet(run_id=1, book_id=1, shown=True))
        tx.execute(insert(Prediction).from_select(Prediction.__table__.c.keys(), made_up))


def sum_up(db, book):
    """Do what the worker does after an import."""
    while True:
        with db.read() as tx:
            if not blocks.are_due(tx, book):
                return
        blocks.sum_up(db, book.id)


def page_milliseconds(records):
    """Return how long each of `PAGES` takes to open, in a book of this size."""
    with fresh_site() as site:
        book = load(site, with_references(synthetic_csv(records))).row()
        print(f"Summing up {records:,} records: {seconds(partial(sum_up, site.db, book)):.3g} s")
        add_made_up_errors(site)
        admin = site.visitor("admin")

        def milliseconds(path, query=None, rounds=5):
            address = f"/books/soil/records{path}"
            return 1000 * seconds(
                lambda: admin.get(address, params=query).raise_for_status(), rounds
            )

        return {name: milliseconds("", query) for name, query in PAGES.items()} | {
            name: milliseconds(f"/{path}", rounds=2) for name, path in WHOLE.items()
        }


if __name__ == "__main__":
    health()
    small = page_milliseconds(10_000)
    large = page_milliseconds(1_000_000)
    print_table(
        ["Page", "10,000 records, ms", "1,000,000, ms", "Ratio"],
        [
            [page, round(small[page]), round(large[page]), large[page] / small[page]]
            for page in small
        ],
    )
