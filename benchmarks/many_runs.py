"""What 100 runs of one book store, and what their lists cost. All but the first are copies."""

import time

from sqlalchemy import func, insert, literal, select

from benchmarks.common import fresh_site, print_table, synthetic_csv
from taskbook.db import size_in_bytes
from taskbook.services.datasets import datasets, stored
from taskbook.services.runs import expiry
from taskbook.tables import Promotion, Run, StoredBundle, StoredHeldAnswers
from tests.support.files import load
from tests.support.samples import analyse_here, train_here

RECORDS, COLUMNS, RUNS = 2000, 21, 100
LISTS = {
    "Runs": "/books/soil/training",
    "Compare": "/books/soil/training/compare",
    "GET /runs": "/api/v1/books/soil/runs",
    "GET /runs?limit=10": "/api/v1/books/soil/runs?limit=10",
}


def copy_first_run(tx, run_id):
    """Store all that run 1 has again, as if it had been trained and promoted once more."""
    for table, key in ((Run, "id"), (StoredBundle, "run_id"), (StoredHeldAnswers, "run_id")):
        columns = table.__table__.c
        copied = (literal(run_id) if column.name == key else column for column in columns)
        tx.execute(
            insert(table).from_select(columns.keys(), select(*copied).where(columns[key] == 1))
        )
    stored.add(tx, tx.get_one(Run, run_id), datasets.frozen(tx, 1))
    tx.add(Promotion(book_id=1, run_id=run_id))


def megabytes(site):
    site.db.compact()
    with site.db.read() as tx:
        return size_in_bytes(tx) / 1e6


def list_milliseconds(site):
    """Return the least processor time of each list, with that of its client."""
    admin = site.visitor("admin")
    admin.headers["Authorization"] = f"Bearer {site.admin_token}"

    def cost(path):
        started = time.process_time()
        admin.get(path).raise_for_status()
        return 1000 * (time.process_time() - started)

    return [min(cost(path) for _ in range(7)) for path in LISTS.values()]


if __name__ == "__main__":
    with fresh_site() as site:
        book = load(site, synthetic_csv(RECORDS, COLUMNS))
        records_alone = megabytes(site)
        train_here(book)
        analyse_here(book)
        costs = []
        for run_id in range(2, RUNS + 1):
            with site.db.write() as tx:
                copy_first_run(tx, run_id)
            if run_id in (RUNS // 10, RUNS):
                costs.append(list_milliseconds(site))
        all_kept = megabytes(site) - records_alone
        expiry.delete_old(site.db, 1)
        now = megabytes(site) - records_alone
        with site.db.read() as tx:
            reports = tx.scalar(select(func.sum(func.length(Run.report)))) / 1e6
    print_table(
        ["All kept, MB", "Old ones deleted, MB", "Ratio", "Of that reports, MB"],
        [[all_kept, now, now / all_kept, reports]],
    )
    print_table(
        ["List, CPU ms", f"{RUNS // 10} runs", f"{RUNS} runs", "Ratio"],
        [[name, few, many, many / few] for name, few, many in zip(LISTS, *costs, strict=True)],
    )
