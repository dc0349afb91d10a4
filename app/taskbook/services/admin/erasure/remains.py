"""What still holds the subjects that were erased from a book, worked out whenever it is asked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import settings_of
from taskbook.messages.audit import Action
from taskbook.services.admin.backups import copying, off_machine, rotation
from taskbook.services.admin.erasure import learning, scrubbing
from taskbook.services.jobs import queue
from taskbook.services.runs import retiring
from taskbook.services.runs.retiring import HeldModel
from taskbook.tables import AuditEvent, Backup, Book, Erasure, Run, Terminal, User

LISTED_EXPORTS = 20


class EarlierBackup(NamedTuple):
    path: str
    begun_at: datetime
    rotated: bool  # The worker will delete it in its turn.
    is_there: bool  # False if this machine sees no such file: deleted, moved, or a worker's.


@dataclass(frozen=True)
class Remains:
    erasures: Sequence[Row[Erasure, str]]  # Newest first, each with its user's name.
    model: HeldModel | None
    going_runs: list[Run]  # Replaced, and about to be deleted.
    untraced_runs: list[Run]
    backups: list[EarlierBackup]  # Newest first.
    is_backing_up: bool
    is_sqlite: bool
    in_pieces: bool
    in_log: bool
    awaits_compacting: bool  # By an admin's command.
    terminals: Sequence[Terminal]  # Those that have not been in contact since.
    exports: Sequence[Row[datetime, str]]  # The newest before the last erasure, and who made each.

    @property
    def present_backups(self) -> list[EarlierBackup]:
        return [backup for backup in self.backups if backup.is_there]

    @property
    def is_on_server(self) -> bool:
        """Whether anything that the server can see still holds a subject."""
        in_files = self.in_pieces or self.in_log or self.awaits_compacting or self.present_backups
        return bool(self.model or self.going_runs or self.untraced_runs or in_files)


def of_book(tx: Session, book: Book) -> Remains | None:
    """Return what holds the book's erased subjects now, or None if it has never had one."""
    by_whom = select(Erasure, User.name).outerjoin(User).where(Erasure.book_id == book.id)
    listed = tx.execute(by_whom.order_by(Erasure.id.desc())).all()
    if not listed:
        return None
    erasures = [erasure for erasure, _ in listed]
    model = retiring.held(tx, book)
    marked_runs = retiring.to_delete(tx, book)
    untraced_runs = learning.untraced(tx, book)
    deleted_at = max(erasure.deleted_at for erasure in erasures)
    is_sqlite = not settings_of(tx).database_url
    in_pages = is_sqlite and any(erasure.in_pages for erasure in erasures)
    awaits_compacting = in_pages and not scrubbing.compacts_unasked(tx)
    in_log = is_sqlite and any(erasure.in_log for erasure in erasures)
    in_pieces = any(erasure.in_pieces for erasure in erasures)
    is_held = marked_runs or untraced_runs or in_pieces
    return Remains(
        erasures=listed,
        model=model,
        going_runs=[run for run in marked_runs if not model or run is not model.run],
        untraced_runs=untraced_runs,
        # While a model holds a subject, so does every backup.
        backups=_backups(tx, book, clock.now() if is_held else deleted_at),
        is_backing_up=queue.is_pending(tx, rotation.JOB, rotation.ITEM),
        is_sqlite=is_sqlite,
        in_pieces=in_pieces,
        in_log=in_log or (in_pages and not awaits_compacting),
        awaits_compacting=awaits_compacting,
        terminals=_out_of_contact(tx, book, deleted_at),
        exports=_exports(tx, book, erasures[0].created_at),
    )


def _backups(tx: Session, book: Book, until: datetime) -> list[EarlierBackup]:
    """Return the backups that were begun while the book held a subject."""
    made = tx.scalars(select(Backup).where(Backup.failure.is_(None)).order_by(Backup.id))
    # A later backup to the same file has replaced the earlier one.
    by_path = {backup.path: backup for backup in _in_folder(tx)} | {
        row.path: EarlierBackup(row.path, row.created_at, row.rotated, Path(row.path).exists())
        for row in made
    }
    for address, made_at in off_machine.copies(tx):
        by_path[address] = EarlierBackup(address, made_at, rotated=True, is_there=True)
    holding = [backup for backup in by_path.values() if book.created_at <= backup.begun_at <= until]
    return sorted(holding, key=lambda backup: backup.begun_at, reverse=True)


def _in_folder(tx: Session) -> Iterator[EarlierBackup]:
    """Yield what is in the backups' folder, where a restored database or a crash leaves files."""
    folder = settings_of(tx).backup_folder.resolve()
    for pattern in ("taskbook-*.zip", f"{copying.UNFINISHED_PREFIX}*"):
        for path in folder.glob(pattern):
            with suppress(FileNotFoundError):  # The worker has just dealt with it.
                changed_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                yield EarlierBackup(str(path), changed_at, rotated=False, is_there=True)


def _out_of_contact(tx: Session, book: Book, since: datetime) -> Sequence[Terminal]:
    silent = select(Terminal).where(Terminal.book_id == book.id, Terminal.contact_at < since)
    return tx.scalars(silent.order_by(Terminal.name)).all()


def _exports(tx: Session, book: Book, until: datetime) -> Sequence[Row[datetime, str]]:
    exported = (
        select(AuditEvent.created_at, User.name)
        .outerjoin(User)
        .where(AuditEvent.book_id == book.id, AuditEvent.action == Action.RECORDS_EXPORTED)
        .where(AuditEvent.created_at <= until)
    )
    return tx.execute(exported.order_by(AuditEvent.id.desc()).limit(LISTED_EXPORTS)).all()
