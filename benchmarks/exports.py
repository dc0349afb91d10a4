"""What an export costs beside a bare writer, and how long a terminal waits during a download.

The bare writer selects the very same cells, ready made, from one flat table, and hands them to
`csv` or XlsxWriter. Both are timed in CPU seconds of this process, so without PostgreSQL's own.
"""

import argparse
import csv
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import xlsxwriter
from sqlalchemy import Column, Double, MetaData, Table, Text, insert, select

from benchmarks import load
from benchmarks.common import peak_megabytes, print_table, seconds, synthetic_csv
from taskbook import memory
from taskbook.services.transfer import exports
from taskbook.sheets import writing
from tests.support.files import load as load_file
from tests.support.site import new_record

# Records, and columns of the book.
SHAPES = {"long": (200_000, 8), "wide": (10_000, 100)}
SECONDS_BETWEEN_POSTS = 0.05
HEADER = ["Export", "CPU, s", "Bare, s", "Ratio"]


def cpu_seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def flat_table(db, book, plain):
    """Store the export's cells as a table with a typed column for each."""
    with db.read() as source, db.write() as tx:
        rows = exports.rows(source, book, plain)
        names = [f"c{at}" for at, _ in enumerate(next(rows))]
        part = list(islice(rows, 1000))
        types = [Double if isinstance(cell, float) else Text for cell in part[0]]
        table = Table(f"flat_{len(names)}", MetaData(), *map(Column, names, types))
        table.create(tx.connection())
        while part:
            tx.execute(insert(table), [dict(zip(names, row, strict=True)) for row in part])
            part = list(islice(rows, 1000))
    return table


def write_bare(db, table, path):
    with db.read() as tx:
        cursor = tx.connection().connection.cursor()
        rows = cursor.execute(str(select(table)))
        if path.suffix == ".csv":
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(rows)
            return
        with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            for position, row in enumerate(rows):
                sheet.write_row(position, 0, row)


def write_export(db, book, plain, path):
    xlsx = path.suffix == ".xlsx"
    with db.read() as tx, path.open("wb") as file:
        rows, repeats = exports.sheets(tx, book, plain, xlsx)
        writing.write(rows, file, xlsx, further=repeats)


def costs(book, formats):
    db = book.site.db
    for plain in (False, True):
        table = flat_table(db, book.row(), plain)
        for format in formats:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / f"export.{format}"
                ours = cpu_seconds(partial(write_export, db, book.row(), plain, path))
                bare = cpu_seconds(partial(write_bare, db, table, path))
            yield [f"{'Plain' if plain else 'Full'} {format.upper()}", ours, bare, ours / bare]


def waits(book, formats):
    """Yield the longest post during each download, and the server's peak memory after it."""
    post = book.terminal().submit
    values = {field["key"]: 1 for field in book.admin.read("")["parameters"]}
    post(new_record(values))
    yield ["None", seconds(lambda: post(new_record(values))), peak_megabytes(book.site.pid)]
    for format in formats:
        with ThreadPoolExecutor(1) as pool:
            download = pool.submit(book.admin.get, f"/export?format={format}", timeout=None)
            times = []
            while not download.done():
                times.append(seconds(lambda: post(new_record(values))))
                time.sleep(SECONDS_BETWEEN_POSTS)
        download.result().raise_for_status()
        yield [format.upper(), max(times), peak_megabytes(book.site.pid)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=load.ENGINES, default="SQLite")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--formats", nargs="+", choices=["csv", "xlsx"], default=["csv", "xlsx"])
    options = parser.parse_args()
    memory.collect_seldom()  # As the command and the server do.
    for shape in options.shapes:
        records, columns = SHAPES[shape]
        with (
            load.empty_database(options.engine) as (settings, taskbook),
            load.serving(settings, taskbook, "--no-worker") as site,
        ):
            book = load_file(site, synthetic_csv(records, columns))
            print(f"\n{options.engine}, {records:,} records of {columns} columns\n")
            print_table(HEADER, costs(book, options.formats))
            print()
            header = ["Download", "Longest post, s", "Server's peak, MB"]
            print_table(header, waits(book, options.formats))


if __name__ == "__main__":
    main()
