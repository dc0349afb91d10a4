"""What the benchmarks share. Each prints a table; run one as `python -m benchmarks.NAME`."""

import statistics
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from taskbook.db import Database
from taskbook.settings import Settings
from tests.support.site import Site


def seconds(work, repeats=1):
    """Return the median wall time."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def print_table(header, rows):
    def cell(value):
        return f"{value:.3g}" if isinstance(value, float) else str(value)

    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)


@contextmanager
def fresh_site():
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(data=Path(folder), database_url=None)
        with closing(Database.open(settings)) as db, closing(Site(db)) as site:
            yield site


def synthetic(rows, columns, seed=0):
    """Return correlated numbers to two decimals; the last column depends on the others."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns - 1)) + random.normal(size=(rows, 1))
    y = np.sin(x[:, 0]) * x[:, 1] + np.abs(x[:, 2]) + x[:, 3:].mean(axis=1)
    return (10 * np.column_stack([x, y + random.normal(0, 0.3, rows)])).round(2)


def synthetic_csv(rows, columns=8):
    header = ",".join([*(f"p{at}" for at in range(columns - 1)), "y"])
    lines = (",".join(map(repr, row)) for row in synthetic(rows, columns).tolist())
    return "\n".join([header, *lines]).encode()


def with_references(data):
    header, *lines = data.splitlines()
    return b"\n".join([b"sample," + header, *(b"S-%d,%s" % row for row in enumerate(lines))])


def peak_megabytes(pid="self"):
    """Linux only. Unlike `getrusage`, this does not count what the parent held at the fork."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) // 1024 for line in lines if line.startswith("VmHWM"))
