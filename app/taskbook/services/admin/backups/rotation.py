"""The backups that a worker makes by itself, and deletes in their turn."""

import time
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, lock, settings_of
from taskbook.messages import Message
from taskbook.messages.audit import Action
from taskbook.services.admin.backups import copy_names, copying
from taskbook.services.events import audit
from taskbook.services.jobs import queue, registry
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Backup, Book, User

JOB = "backup"
# There is only one such job, so its item is always this.
ITEM = 0
# The longest wait for a backup after the first book is made, and after a failure.
SOON = timedelta(hours=1)

_MADE = select(Backup).where(Backup.rotated, Backup.failure.is_(None)).order_by(Backup.id.desc())


def due_at(tx: Session, hours: float) -> datetime | None:
    """Return when the next backup is due, or None if they are off or there is no book yet."""
    first_book_at = tx.scalar(select(func.min(Book.created_at)))
    if not hours or first_book_at is None:
        return None
    interval = timedelta(hours=hours)
    last = tx.scalar(select(Backup).where(Backup.rotated).order_by(Backup.id.desc()).limit(1))
    waiting_since = last.created_at if last else first_book_at
    if waiting_since > clock.now() + clock.SKEW:  # The clock has been set back.
        return clock.now()
    return waiting_since + (interval if last and not last.failure else min(interval, SOON))


def newest(tx: Session) -> Backup | None:
    """Return the last backup that a worker has made."""
    return tx.scalar(_MADE.limit(1))


def _find_due(tx: Session) -> list[int]:
    due = due_at(tx, settings_of(tx).backup_hours)
    is_due = due and (due <= clock.now() or _on_steady_clock(due) <= time.monotonic())
    return [ITEM] if is_due else []


@lru_cache(maxsize=4)
def _on_steady_clock(due: datetime) -> float:
    """Return `due` on a clock that cannot be set back, as it was when first asked for."""
    return time.monotonic() + (due - clock.now()).total_seconds()


def _note_failure(tx: Session, _: int, cause: Message) -> None:
    """Store a failure in place of the earlier one, so that failures cannot crowd out backups."""
    tx.execute(delete(Backup).where(Backup.failure.is_not(None)))
    folder = settings_of(tx).backup_folder
    copying.note(tx, Backup(path=str(folder), rotated=True, failure=cause))


def ask_now(tx: Session, user: User) -> None:
    """Queue a backup, unless one waits or is under way."""
    lock(tx, f"due {JOB}")
    if not queue.is_pending(tx, JOB, ITEM):
        queue.add(tx, JOB, ITEM)
        audit.log(tx, user, Action.BACKUP_ASKED_FOR)


@registry.register(JOB, Lane.BACKUP, find_due=_find_due, on_failure=_note_failure)
def back_up(db: Database, _: int) -> None:
    make_next(db)


def make_next(db: Database) -> Backup:
    """Make a backup in the server's folder for them, and delete the oldest."""
    folder = db.settings.backup_folder
    copying.clear_unfinished(folder)
    copying.clear_unfinished(db.settings.data)
    backup = copying.make(db, folder / f"taskbook-{clock.now():{copy_names.TIME}}.zip")
    backup.rotated = True
    with db.write() as tx:
        copying.note(tx, backup)
    _drop_oldest(db)
    return backup


def _drop_oldest(db: Database) -> None:
    """Forget all but the newest few. Their files are deleted only if they are in the folder."""
    with db.read() as tx:
        oldest = tx.scalars(_MADE.offset(db.settings.backups_kept)).all()
    for backup in oldest:
        # Outside the write, as deleting a large file is slow.
        if (path := Path(backup.path)).parent == db.settings.backup_folder.resolve():
            path.unlink(missing_ok=True)
        with db.write() as tx:
            tx.execute(delete(Backup).filter_by(id=backup.id))
