"""The job that leaves no import half done, whichever process began it and however that ended."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.messages.imports import ImportUnfinished
from taskbook.services.books import importing
from taskbook.services.jobs import registry
from taskbook.services.jobs.registry import Lane
from taskbook.services.transfer.imports import finishing, staging, turns, undoing
from taskbook.tables import Import, ImportStatus

# A process that finishes an import is taken for dead after so long a silence. To err is harmless.
SILENCE = timedelta(seconds=10)
# A command that has not reached its point of no return by then is taken to have been killed.
LONGEST_COMMAND = timedelta(hours=6)
RETRY_AFTER = (timedelta(seconds=1), timedelta(seconds=5), timedelta(minutes=1))

_HAS_LEFTOVERS = (Import.status == ImportStatus.FAILED) & (Import.rows > 0)


def _is_killed_command() -> ColumnElement[bool]:
    is_command = (Import.status == ImportStatus.RUNNING) & Import.upload_id.is_(None)
    return is_command & (Import.created_at < clock.now() - LONGEST_COMMAND)


def _due(tx: Session) -> Sequence[int]:
    now = clock.now()
    is_silent = ~Import.worked_at.between(now - SILENCE, now + SILENCE)
    is_left_half_done = Import.status.in_(importing.HALF_DONE) & is_silent
    is_due = is_left_half_done | _HAS_LEFTOVERS | _is_killed_command()
    return tx.scalars(select(Import.id).where(is_due)).all()


@registry.register(
    importing.ENDING_JOB,
    Lane.IMPORT,
    retry_after=RETRY_AFTER,
    find_due=_due,
    on_failure=lambda tx, import_id, cause: None,  # It is due again.
)
def end(db: Database, import_id: int) -> None:
    """Finish an import or its Undo, or delete what it staged if it has failed."""
    finishing.finish(db, import_id)
    undoing.finish(db, import_id)
    is_this = Import.id == import_id
    with db.write() as tx:
        turns.fail(tx, is_this & _is_killed_command(), ImportUnfinished())
        has_leftovers = tx.scalar(select(Import.id).where(is_this, _HAS_LEFTOVERS))
    if has_leftovers:
        staging.clear(db, import_id)
