"""Which workers are alive. Each reports in the database, where the web process can see it."""

import os
import shutil
import socket
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, upsert
from taskbook.messages import Message
from taskbook.tables import Worker

REPORT_SECONDS = 10
SILENT_AFTER = timedelta(seconds=45)
FORGOTTEN_AFTER = timedelta(hours=1)


def report(db: Database, trains_on: Message, trouble: Message | None) -> None:
    """Note that this process is alive, and forget those that have long been silent."""
    now = clock.now()
    state = {
        "seen_at": now,
        "trains_on": trains_on,
        "trouble": trouble,
        "backup_hours": db.settings.backup_hours,
        "backup_bytes_free": bytes_free(db.settings.backup_folder),
        "backup_remote": db.settings.backup_remote,
    }
    with db.write() as tx:
        new = upsert(tx, Worker).values(host=socket.gethostname(), pid=os.getpid(), **state)
        tx.execute(new.on_conflict_do_update(index_elements=["host", "pid"], set_=state))
        tx.execute(delete(Worker).where(~_seen_within(FORGOTTEN_AFTER)))


def leave(db: Database) -> None:
    """Note that this process has stopped."""
    with db.write() as tx:
        tx.execute(delete(Worker).filter_by(host=socket.gethostname(), pid=os.getpid()))


def alive(tx: Session) -> Sequence[Worker]:
    lately = select(Worker).where(_seen_within(SILENT_AFTER))
    return tx.scalars(lately.order_by(Worker.host, Worker.pid)).all()


def _seen_within(span: timedelta) -> ColumnElement[bool]:
    """Match the workers that reported lately. A report from the future is of a clock set back."""
    now = clock.now()
    return Worker.seen_at.between(now - span, now + SILENT_AFTER)


def bytes_free(folder: Path) -> int | None:
    """Return the room on the disk where the folder is, or will be made."""
    for path in (folder, *folder.parents):
        with suppress(OSError):
            return shutil.disk_usage(path).free
    return None
