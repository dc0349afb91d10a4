"""Copying SQLite's log into its file, on a thread and beside the writers.

Left to itself, SQLite has whoever commits next do the copying. After a backup or a long read has
let the log grow to hundreds of megabytes, that could be a terminal's post.
"""

import logging
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from threading import Thread

from sqlalchemy import Engine, event
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import SQLAlchemyError

from taskbook.db.turns import Turns
from taskbook.errors import Unavailable

USUAL_LOG_BYTES = 8_000_000
LOOK_SECONDS = 0.1
# After a pass as quick as this, little can have been written that is still to be copied.
QUICK_PASS_SECONDS = 0.05
MOST_PASSES = 5
# If readers hold back more pages than this, copying them is not for writers to wait for.
MOST_PAGES_HELD_BACK = 2000

log = logging.getLogger(__name__)


class Checkpoints:
    """Keeps a database's log short. `writer` no longer does, so it must call `after_write`."""

    def __init__(self, database: Path, writer: Engine, reader: Engine, turns: Turns) -> None:
        self._log = database.with_name(f"{database.name}-wal")
        self._reader = reader
        self._turns = turns
        self._looked_at = 0.0
        self._thread: Thread | None = None
        event.listen(writer, "connect", _leave_checkpoints_to_us)

    def after_write(self) -> None:
        """Start to copy the log if it has grown long. The caller holds the turn."""
        if time.monotonic() - self._looked_at < LOOK_SECONDS:
            return
        self._looked_at = time.monotonic()
        is_copying = self._thread is not None and self._thread.is_alive()
        if not is_copying and self._log.exists() and self._log.stat().st_size > USUAL_LOG_BYTES:
            thread = Thread(target=self._catch_up_or_log, name="checkpoint", daemon=True)
            thread.start()
            self._thread = thread

    def catch_up(self) -> bool:
        """Copy the log, and return False if a long reader or another copier keeps much back.

        SQLite starts the log afresh only once it is all copied, so writers wait for the last bit.
        """
        with (
            closing(self._reader.raw_connection()) as copier,
            closing(self._reader.raw_connection()) as witness,
        ):
            for _ in range(MOST_PASSES):
                began = time.monotonic()
                if not _copy(copier.cursor(), witness.cursor()):
                    return False
                if time.monotonic() - began < QUICK_PASS_SECONDS:
                    break
            with self._turns.take():
                return _copy(copier.cursor(), witness.cursor())

    def wait(self) -> None:
        """Return once the copying that is under way has ended."""
        if self._thread:
            self._thread.join()

    def _catch_up_or_log(self) -> None:
        try:
            self.catch_up()
        except (sqlite3.OperationalError, SQLAlchemyError, Unavailable) as error:
            # Nothing is lost, as on a full disk: the log keeps it all until a later try.
            log.debug("The log could not be copied: %s", error)


def _leave_checkpoints_to_us(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA wal_autocheckpoint=0")
    connection.execute(f"PRAGMA journal_size_limit={USUAL_LOG_BYTES}")


def _copy(copier: DBAPICursor, witness: DBAPICursor) -> bool:
    """Copy what no reader still needs, and return True if that was nearly all.

    Before SQLite 3.51.3, a writer that starts the log afresh just as a checkpoint begins can
    corrupt the database. The witness's open read rules that out. If it reads from the log, the log
    cannot be started afresh; if it does not, nothing can be copied.
    """
    witness.execute("BEGIN")
    try:
        witness.execute("PRAGMA schema_version")
        witness.fetchall()
        copier.execute("PRAGMA wal_checkpoint(PASSIVE)")
        [(was_blocked, pages, copied)] = copier.fetchall()
    finally:
        witness.execute("ROLLBACK")
    return not was_blocked and pages - copied <= MOST_PAGES_HELD_BACK
