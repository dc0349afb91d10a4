"""Importing a large file, its copies, its export and its late results, beside a bare script."""

import csv
import io
import sqlite3
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

from benchmarks.common import fresh_site, print_table, seconds, synthetic_csv, with_references
from benchmarks.load import ENGINES, empty_database
from taskbook import memory
from taskbook.db import Database
from tests.support.files import exported, load
from tests.support.site import Book, Site

ROWS = 100_000
ROUNDS = 3
LATE_RESULTS = (20_000, 200_000)


def bare_import(data):
    """Copy a CSV file into SQLite with no checks: the least that an import could take."""
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(f"{folder}/bare")) as db:
        rows = csv.reader(io.StringIO(data.decode()))
        header = next(rows)
        db.execute(f"CREATE TABLE book ({', '.join(f'{name} REAL' for name in header)})")
        db.executemany(f"INSERT INTO book VALUES ({', '.join('?' * len(header))})", rows)
        db.commit()


def edited(data):
    """Return a copy in which one row in a hundred has another target, and one is deleted."""
    header, *lines = data.splitlines()
    lines[::100] = [line.rpartition(b",")[0] + b",1.234" for line in lines[::100]]
    del lines[50::100]
    return b"\n".join([header, *lines])


def timed(site, data, **expected):
    """Return the seconds that an import takes, once its counts have been found right."""
    books = []
    taken = seconds(lambda: books.append(load(site, data)))
    assert books[0].summary.counts.model_dump(exclude_defaults=True) == expected
    return taken


def one_round(data):
    """Return the seconds of the bare script, and then of each import into one new book."""
    memory.collect_seldom()  # As in the processes that import: the command, and the worker's child.
    changed = ROWS // 100
    with fresh_site() as site:
        return (
            seconds(lambda: bare_import(data), 3),
            timed(site, data, added=ROWS),
            timed(site, data, unchanged=ROWS),
            timed(site, edited(data), updated=changed, unchanged=ROWS - 2 * changed),
            timed(site, exported(Book(site, "soil"), plain=False), unchanged=ROWS),
        )


def copies(data):
    """Return the bare script's median seconds, and each import's over that."""
    # A process for each round, as for each command: the last one's heap would slow it.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        bare, *imports = map(
            statistics.median, zip(*pool.map(one_round, [data] * ROUNDS), strict=True)
        )
    return [bare, *(taken / bare for taken in imports)]


def late_results(rows, engine):
    """Return the seconds that results take for records that are there, and for the bare script."""
    records = with_references(synthetic_csv(rows))
    results = b"\n".join([b"sample,y", *(b"S-%d,%d.125" % (at, at % 9) for at in range(rows))])
    with (
        empty_database(engine) as (settings, _),
        closing(Database.open(settings)) as db,
        closing(Site(db)) as site,
    ):
        load(site, records)
        return timed(site, results, updated=rows), seconds(lambda: bare_import(results), 3)


if __name__ == "__main__":
    plain = synthetic_csv(ROWS)
    print_table(
        ["File", "Bare script, s", "First import", "Unchanged copy", "Edited copy", "Its export"],
        [["No references", *copies(plain)], ["With references", *copies(with_references(plain))]],
    )
    memory.collect_seldom()
    results = [
        [engine, f"{rows:,}", taken, taken / bare]
        for engine in ENGINES
        for rows in LATE_RESULTS
        for taken, bare in [late_results(rows, engine)]
    ]
    print_table(["Database", "Late results", "Seconds", "Ratio"], results)
