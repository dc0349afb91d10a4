"""Paging the table, and the health job, on SQLite."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial

from sqlalchemy import insert, literal, select

from benchmarks.common import fresh_site, peak_megabytes, print_table, seconds, synthetic_csv
from taskbook.db import Database
from taskbook.messages.schedule import StartedByHand
from taskbook.services.insights.health import checks
from taskbook.tables import Prediction, PredictionSet, Run, RunStatus, Verdict
from tests.support.files import load

PAGES = {
    "newest first": {},
    "oldest first, page 20": {"ascending": True, "page": 20},
    "worst error first": {"sort": "error"},
    "a filter that half pass": {"column": "p0", "test": "at least", "value": "0"},
    "sorted by a parameter": {"sort": "value:p0"},
    "a search that finds nothing": {"search": "nothing"},
}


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


def page_milliseconds(records):
    """Return how long each of `PAGES` takes to open, in a book of this size."""
    with fresh_site() as site:
        load(site, synthetic_csv(records))
        add_made_up_errors(site)
        admin = site.visitor("admin")

        def open_page(query):
            admin.get("/books/soil/records", params=query).raise_for_status()

        return {name: 1000 * seconds(partial(open_page, query), 5) for name, query in PAGES.items()}


if __name__ == "__main__":
    health()
    small = page_milliseconds(10_000)
    large = page_milliseconds(1_000_000)
    print_table(
        ["Page", "10,000 records, ms", "1,000,000, ms", "Ratio"],
        [
            [page, round(small[page]), round(large[page]), large[page] / small[page]]
            for page in PAGES
        ],
    )
