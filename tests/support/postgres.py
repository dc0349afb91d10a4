"""A throwaway PostgreSQL server, made from whichever binaries are installed."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

from tests.support.site import free_port

WITHOUT_DURABILITY = (
    "-c fsync=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0"
)


def find_binaries():
    on_path = [Path(found)] if (found := shutil.which("initdb")) else []
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    return next((path.resolve().parent for path in on_path + debian), None)


class Postgres:
    def __init__(self, binaries, durable=False):
        self.binaries, self.durable = binaries, durable
        self.port, self.numbers = free_port(), count()
        self.folder = Path(tempfile.mkdtemp(prefix="taskbook-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb",
            "--username=test",
            "--auth=trust",
            "--encoding=UTF8",
            "--no-locale",
            "--no-sync",
        )
        self.start()

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        if not self.durable:
            options += f" {WITHOUT_DURABILITY}"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self, template=None):
        name = f"test{next(self.numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template or 'template0'}")
        return self._url(name)

    def drop_database(self, url):
        """Drop it before it reaches the disk, and before autovacuum has to visit it."""
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        command = [self.binaries / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, check=True, capture_output=True, user=self.user, cwd=self.folder)
