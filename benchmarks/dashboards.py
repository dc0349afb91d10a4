"""What the dashboards cost as a book grows, and what its backup costs."""

from contextlib import ExitStack
from datetime import timedelta
from functools import partial

import numpy as np
from sqlalchemy import text, update

from benchmarks import load
from benchmarks.common import peak_megabytes, print_table, seconds, synthetic_csv
from taskbook import clock
from taskbook.services.datasets import datasets, stored
from taskbook.services.insights.progress import outlook
from taskbook.tables import Record, Run
from taskbook.worker import checks
from tests.support.files import load as load_file
from tests.support.samples import train_here

SIZES, TRAINED_ON, TERMINALS, BLOCKS = (10_000, 1_000_000), 1000, 20, 500
ASK, CASE = "/books/soil/ask", {f"value:{key}": 1 for key in load.PARAMETERS}
PAGES = {
    "Home": "/",
    "At a glance": "/books/soil/overview",
    "Forecast": "/books/soil/progress",
    "What if": "/books/soil/progress/what-if",
    "Stages": "/books/soil/progress/stages",
    "How much is enough": "/books/soil/progress/enough",
    "Runs": "/books/soil/training",
    "The model": "/books/soil/training/model",
    "Label": "/books/soil/label",
    "Disputes": "/books/soil/label/disputes",
    "Terminals": "/books/soil/terminals",
    "Status": "/status",
    "Audit": "/audit",
    "An answer, with similar cases": ASK,
}


def fill(site, size):
    """A trained book whose records came from terminals over a year. A tenth wait for a label."""
    book = site.create_book(**load.BOOK)
    header, *rows = synthetic_csv(size).splitlines()
    rows[::10] = [row.rpartition(b",")[0] + b"," for row in rows[::10]]
    load_file(site, b"\n".join([header, *rows[:TRAINED_ON]]))
    run = train_here(book)
    load_file(site, b"\n".join([header, *rows[TRAINED_ON:]]))
    terminals = [book.terminal(str(at)) for at in range(TERMINALS)]
    for block in range(BLOCKS):
        own = Record.id.between(block * size // BLOCKS + 1, (block + 1) * size // BLOCKS)
        time = clock.now() - timedelta(days=365) * (1 - block / BLOCKS)
        entered = {"entered_at": time, "device_time": time, "timed": True}
        with site.db.write() as tx:
            tx.connection().execute(
                update(Record).where(own).values(terminal_id=1 + block % TERMINALS, **entered)
            )
    with site.db.write() as tx:  # As if the model had learnt from every record.
        stored.add(tx, tx.get_one(Run, run["id"]), datasets.freeze(tx, book.row()))
    if site.db.settings.database_url:
        with site.db.write() as tx:  # As autovacuum would, within a minute.
            tx.execute(text("ANALYZE"))
    # The worker's part, and then one record more: a book in use is never quite up to date.
    outlook.refresh(site.db, book.row().id)
    checks.refresh_tally(site.db, book.row())
    terminals[0].submit(*load.records(1))


def measure(engine):
    """Return each page's milliseconds in both books, asked in turn, and the large one's costs."""
    with ExitStack() as stack:
        admins = []
        for size in SIZES:
            settings, taskbook = stack.enter_context(load.empty_database(engine))
            site = stack.enter_context(load.serving(settings, taskbook, "--no-worker"))
            fill(site, size)
            admins.append(load.sign_in(site))

        def time(admin, path):
            # The form's token is fetched here, so that it is not part of the time.
            form = CASE | {"csrf": admin.csrf()} if path == ASK else None
            visit = partial(admin.request, "POST" if form else "GET", path, data=form)
            return 1000 * seconds(lambda: visit().raise_for_status())

        times = [
            [[time(admin, path) for path in PAGES.values()] for admin in admins] for _ in range(15)
        ]
        backup = taskbook.folder / "all.zip"
        _, empty = stack.enter_context(load.empty_database(engine))
        costs = [
            seconds(partial(taskbook, "backup", backup)),
            seconds(partial(empty, "restore", backup)),
        ]
        return np.median(times, axis=0), [
            peak_megabytes(site.pid),
            *costs,
            backup.stat().st_size // 10**6,
        ]


if __name__ == "__main__":
    columns, costs = [list(PAGES)], []
    for engine in load.ENGINES:
        (small, large), figures = measure(engine)
        columns += [map(round, small), map(round, large), large / small]
        costs.append([engine, *figures])
    sizes = [
        name for engine in load.ENGINES for name in (f"{engine}: 10,000", "1,000,000", "Ratio")
    ]
    print_table(["Page, ms", *sizes], zip(*columns, strict=True))
    print_table(["Database", "Web process, MB", "Backup, s", "Restore, s", "File, MB"], costs)
