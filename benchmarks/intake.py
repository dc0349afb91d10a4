"""How fast records come in over HTTP, with durable commits, on both databases."""

import json
import sqlite3
import statistics
from contextlib import closing

import psycopg

from benchmarks import load
from benchmarks.common import print_table, seconds

CONNECTIONS, POSTS = 32, 300
BATCH, BATCHES, SENDERS = 500, 40, 4
ROUNDS = 5
PATH = "/api/v1/books/soil/records"


def rate(site, path, tokens, posts, size):
    """Return records a second."""
    conversations = [
        [load.post(path, token, {"records": load.records(size)}) for _ in range(posts)]
        for token in tokens
    ]
    took, replies = load.send(site, conversations)
    assert {status for status, _, _ in replies} == {200}
    sent = len(tokens) * posts * size
    assert path != PATH or sum(body.count(b'"stored"') for _, body, _ in replies) == sent
    return sent / took


def bare_rate(settings):
    """The driver alone puts each record's id and JSON into one table, and commits each batch."""
    batches = [load.records(BATCH) for _ in range(BATCHES)]
    if settings.database_url:
        connection, marks = psycopg.connect(settings.database_url), "%s, %s"
    else:
        connection, marks = sqlite3.connect(settings.data / "bare"), "?, ?"
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")

    def insert():
        for batch in batches:
            rows = [(record["id"], json.dumps(record["values"])) for record in batch]
            connection.cursor().executemany(f"INSERT INTO bare VALUES ({marks})", rows)
            connection.commit()

    with closing(connection):
        connection.execute("CREATE TABLE IF NOT EXISTS bare (id TEXT PRIMARY KEY, document TEXT)")
        return BATCH * BATCHES / seconds(insert)


def measure(engine):
    with (
        load.empty_database(engine) as (settings, taskbook),
        load.serving(settings, taskbook, "--no-worker") as site,
    ):
        book = site.create_book(**load.BOOK)
        tokens = [book.terminal().token for _ in range(CONNECTIONS)]
        rounds = [
            [
                *(
                    rate(site, path, tokens, POSTS, 1)
                    for path in (PATH, "/api/empty", "/api/empty-async")
                ),
                rate(site, PATH, tokens[:SENDERS], BATCHES // SENDERS, BATCH),
                bare_rate(settings),
            ]
            for _ in range(ROUNDS)
        ]
    return [round(statistics.median(column)) for column in zip(*rounds, strict=True)]


if __name__ == "__main__":
    found = {engine: measure(engine) for engine in load.ENGINES}
    print_table(
        ["Database", "Single posts", "Empty endpoint", "Ratio", "Empty `async` one", "Ratio"],
        [[name, x[0], x[1], x[0] / x[1], x[2], x[0] / x[2]] for name, x in found.items()],
    )
    print_table(
        ["Database", "Batches", "Bare driver", "Ratio"],
        [[name, x[3], x[4], x[3] / x[4]] for name, x in found.items()],
    )
