"""What books cost while nothing happens in them: 200 against 20, each with a server of its own."""

import time
from datetime import timedelta

from benchmarks import load
from benchmarks.common import print_table
from taskbook import clock
from taskbook.tables import Job
from tests.support.site import eventually

FEW, MANY = 20, 200
RECORDS = 20
SETTLING_SECONDS = 15
# Over a minute, so that whatever is done each minute counts.
WATCHED_SECONDS = 70
PAGE_LOADS = 10


def add_book(site, number):
    """Add a book whose terminal entered a record a day. Every other one has a panel."""
    book = site.create_book(slug=f"book-{number}", quorum=1 + 2 * (number % 2), **load.BOOK)
    now = clock.now()
    book.terminal().submit(
        *(
            record | {"entered_at": (now - timedelta(days=days_ago)).isoformat()}
            for days_ago, record in enumerate(load.records(RECORDS))
        )
    )


def cpu_seconds(site, work):
    """Return the CPU time that the server, its jobs and its database take during the work."""
    before = load.cpu_seconds(site, with_children=True)
    work()
    return load.cpu_seconds(site, with_children=True) - before


def measure(engine, books):
    """Return the share of a core at rest, and the CPU seconds of the home page."""
    with (
        load.empty_database(engine) as (settings, taskbook),
        load.serving(settings, taskbook) as site,
    ):
        for number in range(books):
            add_book(site, number)
        time.sleep(SETTLING_SECONDS)
        eventually(lambda: not site.rows(Job.kind))
        admin = site.visitor("admin")
        admin.read("/")

        at_rest = cpu_seconds(site, lambda: time.sleep(WATCHED_SECONDS))
        pages = cpu_seconds(site, lambda: [admin.read("/") for _ in range(PAGE_LOADS)])
        return at_rest / WATCHED_SECONDS, pages / PAGE_LOADS


def rows():
    for engine in load.ENGINES:
        few_rest, few_page = measure(engine, FEW)
        many_rest, many_page = measure(engine, MANY)
        yield engine, "At rest, % of a core", 100 * few_rest, 100 * many_rest, many_rest / few_rest
        yield engine, "Home page, CPU s", few_page, many_page, many_page / few_page


if __name__ == "__main__":
    print_table(["Database", "Cost", f"{FEW} books", f"{MANY} books", "Ratio"], rows())
