"""A load generator light enough to leave the server as the bottleneck, and servers to aim it at."""

import asyncio
import json
import re
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import psutil
from sqlalchemy import func, select

from taskbook.db import Database
from taskbook.services.accounts import passwords, users
from taskbook.settings import Settings
from tests.support.commands import Command
from tests.support.postgres import Postgres, find_binaries
from tests.support.site import PASSWORD, Remote

ENGINES = ("SQLite", "PostgreSQL")
PARAMETERS = [f"p{at}" for at in range(7)]
BOOK = {
    "parameters": [{"key": key, "type": "number", "min": -200, "max": 200} for key in PARAMETERS],
    "targets": [{"key": "y", "type": "number", "min": -10_000, "max": 10_000}],
}
# The same server, plus two endpoints that do nothing. They come first, so routing is quickest.
WITH_FLOORS = """
from taskbook import cli
from taskbook.server import run as server

def create_app(*arguments, create=server.create_app):
    app = create(*arguments)
    async def nothing() -> dict: return {}
    app.post("/api/empty")(lambda: {})
    app.post("/api/empty-async")(nothing)
    app.router.routes[:] = app.router.routes[-2:] + app.router.routes[:-2]
    return app

server.create_app = create_app
cli.main()
"""


@contextmanager
def empty_database(engine):
    """Yield settings and the command for a new database whose commits wait for the disk."""
    with tempfile.TemporaryDirectory() as name:
        postgres = Postgres(find_binaries(), durable=True) if engine == "PostgreSQL" else None
        try:
            url = postgres.new_database() if postgres else None
            settings = Settings(data=Path(name) / "data", database_url=url)
            yield settings, Command(settings, Path(name))
        finally:
            if postgres:
                postgres.remove()


@contextmanager
def serving(settings, taskbook, *options):
    """Yield a site, served by a process of its own."""
    taskbook.program = [sys.executable, "-c", WITH_FLOORS]
    # The empty endpoints would meet the limit on the rate first.
    taskbook.environment["TASKBOOK_REQUESTS_A_MINUTE"] = str(10**9)
    with (
        closing(Database.open(settings)) as db,
        taskbook.running("serve", "--port", 0, *options) as process,
        closing(Remote(db, process.printed(r"is at (\S+)"))) as site,
    ):
        site.pid = process.pid
        yield site


def cpu_seconds(site, with_children=False):
    """Return the CPU time so far of the server's process, and of PostgreSQL's if it has one."""
    server = psutil.Process(site.pid)
    processes = [server, *(server.children(recursive=True) if with_children else [])]
    if site.db.settings.database_url:
        with site.db.read() as tx:
            postmaster = psutil.Process(tx.scalar(select(func.pg_backend_pid()))).parent()
        processes += [postmaster, *postmaster.children()]
    total = 0
    for process in processes:
        # One that has ended is counted in its parent's time.
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def records(count):
    values = {key: 12.34 + at for at, key in enumerate(PARAMETERS)}
    return [{"id": str(uuid4()), "version": 1, "values": values} for _ in range(count)]


def post(path, token, body):
    content = json.dumps(body).encode()
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    return head.encode() + content


def send(site, conversations):
    """Send each list of requests on its own connection, all at once.

    Return the seconds that it took, and each reply's status, body and seconds.
    """
    replies = []

    async def converse(requests):
        reader, writer = await asyncio.open_connection(
            "127.0.0.1", int(site.url.rpartition(":")[2])
        )
        for request in requests:
            started = time.perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            replies.append((int(head[9:12]), body, time.perf_counter() - started))
        writer.close()

    async def together():
        await asyncio.gather(*map(converse, conversations))

    started = time.perf_counter()
    asyncio.run(together())
    return time.perf_counter() - started, replies


def sign_in(site):
    """With a password's real hash, whose memory the tests' one does not need."""
    with site.db.write() as tx:
        users.named(tx, "admin").password_hash = passwords.hash_new(PASSWORD)
    return site.visitor("admin")
