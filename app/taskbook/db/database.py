"""The database, as a source of transactions."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from copy import copy
from pathlib import Path
from typing import Self

from sqlalchemy import URL, Engine
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import DatabaseError
from sqlalchemy.orm import Session

from taskbook.db import copying, engines, schema
from taskbook.db.checkpoints import Checkpoints
from taskbook.db.turns import Turns
from taskbook.errors import Unavailable, WrongState
from taskbook.settings import Settings

SQLITE_FILE = "taskbook.sqlite3"
# Writers wait while the log is emptied, so that outwaits a page's read but never a backup's.
READERS_AWAITED_MILLISECONDS = 100

_AFTER_COMMIT = "after commit"

# Raises if a transaction must not be committed.
Guard = Callable[[Session], None]


class Database:
    """Hands out transactions. Services take one as `tx`, and never commit it themselves."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._guard: Guard | None = None
        # PostgreSQL needs neither: its locks are fair, and it sees to its own log.
        self._turns: Turns | None = None
        self._checkpoints: Checkpoints | None = None
        if settings.database_url:
            self._writer = engines.for_postgresql(settings.database_url)
            self._reader: Engine = self._writer.execution_options(
                isolation_level="REPEATABLE READ", postgresql_readonly=True
            )
        else:
            settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
            path = settings.data / SQLITE_FILE
            if not path.exists():
                path.touch(mode=0o600)
            url = URL.create("sqlite", database=str(path))
            # A write that starts as a read fails at once when another writer got in between.
            self._writer = engines.for_sqlite(url, "BEGIN IMMEDIATE", connections=1)
            self._reader = engines.for_sqlite(url, "BEGIN", connections=16)
            self._turns = Turns(path)
            self._checkpoints = Checkpoints(path, self._writer, self._reader, self._turns)

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Connect, creating or migrating the database as needed."""
        try:
            db = cls(settings)
            if not db.is_current():
                with db.write() as tx:
                    schema.upgrade(tx)
        except (OSError, DatabaseError, Unavailable) as error:
            cause = getattr(error, "orig", None) or error.__cause__ or error
            raise WrongState(f"The database cannot be opened: {cause}") from error
        return db

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        """Open an SQLite database, whatever the environment says."""
        return cls.open(Settings(data=folder, database_url=None))

    def is_current(self) -> bool:
        """Return True if the database has this release's format."""
        with self.read() as tx:
            return schema.revision(tx) == schema.REVISION

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Give one consistent view of the data, which holds up no writer."""
        with _naming_outages(), self._session(self._reader) as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Give a transaction that commits on leaving. Keep it short: SQLite has one writer."""
        with _naming_outages(), self._turn(), self._session(self._writer) as tx, tx.begin():
            if self._guard:
                self._guard(tx)
            yield tx
            if self._guard:
                self._guard(tx)
        for follow in tx.info.pop(_AFTER_COMMIT, {}).values():
            follow(self)

    def give_way(self) -> None:
        """Let the writers that wait go first. Long work calls this between its writes."""
        if self._turns:
            self._turns.give_way()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Keep SQLite's other writers out, from before a transaction until its commit returns."""
        with self._turns.take() if self._turns else nullcontext():
            yield
            if self._checkpoints:
                self._checkpoints.after_write()

    def with_guard(self, guard: Guard) -> Self:
        """Return this database, but with `guard` called first and last in each write."""
        guarded = copy(self)
        guarded._guard = guard
        return guarded

    def _session(self, engine: Engine) -> Session:
        return Session(engine, expire_on_commit=False, info={"settings": self.settings})

    def snapshot(self, folder: Path) -> None:
        """Copy everything, as of one moment, to a new SQLite database there. Writers go on."""
        if self.settings.database_url:
            self.in_folder(folder).close()
            with self.read() as tx:
                copying.postgresql_to_sqlite(copying.driver_of(tx), folder / SQLITE_FILE)
        else:
            with _naming_outages(), closing(self._reader.raw_connection()) as connection:
                connection.cursor().execute("VACUUM INTO ?", [str(folder / SQLITE_FILE)])

    def load(
        self,
        other: "Database",
        check: Guard,
        make_views: Callable[[Session], None],
        before_commit: Callable[[], None],
    ) -> None:
        """Replace everything with an SQLite database's contents, in one transaction.

        `check` comes first, with other writers kept out. Only PostgreSQL needs `make_views`.
        """

        def check_beside() -> None:
            with self.read() as tx:
                check(tx)

        with other.read() as reading:
            source = copying.driver_of(reading)
            if self.settings.database_url:
                with self.write() as tx:
                    check(tx)
                    copying.sqlite_to_postgresql(source, tx)
                    make_views(tx)
                    before_commit()
            else:
                with self._outside_transaction() as cursor:
                    copying.sqlite_to_sqlite(source, cursor.connection, check_beside, before_commit)

    def expect_many_rows(self) -> None:
        """Give SQLite's writer a cache that the web process could not spare."""
        if not self.settings.database_url:
            with self._outside_transaction() as cursor:
                cursor.execute("PRAGMA cache_size=-64000")
                cursor.execute("PRAGMA temp_store=MEMORY")

    def compact(self) -> None:
        """Write SQLite's pages anew, while writers wait.

        SQLite zeroes a deleted row, but not the stale copies that it left when it moved the row.
        """
        with self._outside_transaction() as cursor:
            cursor.execute("VACUUM")

    def empty_log(self) -> bool:
        """Move SQLite's log into its file and empty it. Return False if a reader still needs it."""
        assert self._checkpoints, "only SQLite has this log"
        with _naming_outages():
            self._checkpoints.wait()
            if not self._checkpoints.catch_up():
                return False
        with self._outside_transaction() as cursor:
            cursor.execute(f"PRAGMA busy_timeout={READERS_AWAITED_MILLISECONDS}")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                [(was_blocked, _, _)] = cursor.fetchall()
            finally:
                cursor.execute(f"PRAGMA busy_timeout={engines.WAIT_SECONDS * 1000}")
        return not was_blocked

    @contextmanager
    def _outside_transaction(self) -> Iterator[DBAPICursor]:
        with _naming_outages(), self._turn(), closing(self._writer.raw_connection()) as connection:
            yield connection.cursor()

    def close(self) -> None:
        if self._checkpoints:
            self._checkpoints.wait()
        if self._turns:
            self._turns.close()
        self._writer.dispose()
        self._reader.dispose()


def after_commit(tx: Session, name: str, follow: Callable[[Database], None]) -> None:
    """Have this thread call `follow` once the write has ended well: once for each `name`."""
    tx.info.setdefault(_AFTER_COMMIT, {})[name] = follow


def settings_of(tx: Session) -> Settings:
    """Return the settings of the server that opened this transaction."""
    settings: Settings = tx.info["settings"]
    return settings


@contextmanager
def _naming_outages() -> Iterator[None]:
    """Turn the errors of a database that is down, busy or full into `Unavailable`."""
    try:
        yield
    except Exception as error:
        if cause := engines.outage(error):
            raise Unavailable(cause) from getattr(error, "orig", error)
        raise
