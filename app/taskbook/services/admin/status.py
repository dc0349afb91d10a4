"""How the server is: for the status page, the command and the metrics."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.messages import Message
from taskbook.messages.status import (
    BackupOverdue,
    DiskNearlyFull,
    LastBackupFailed,
    NoWorker,
    WritesRefused,
)
from taskbook.services.admin.backups import copying, off_machine, rotation
from taskbook.services.admin.backups.off_machine import OffMachine
from taskbook.services.insights import tallies
from taskbook.services.insights.tallies import Tally
from taskbook.services.jobs import queue, workers
from taskbook.services.jobs.registry import Lane
from taskbook.services.runs import photo_progress, runs
from taskbook.services.runs.photo_progress import Notice
from taskbook.settings import Settings
from taskbook.tables import Backup, Book, Job, PhotoReading, Run, Worker

LISTED_BACKUPS = 10
MEGABYTE = 1_000_000
FEWEST_BYTES_FREE = 500 * MEGABYTE
# A backup that is this late is not merely under way.
OVERDUE = timedelta(hours=2)


@dataclass(frozen=True)
class ServerStatus:
    """The workers, the work that waits for them, the backups, and the room that is left."""

    workers: Sequence[Worker]  # Those that are alive.
    runs: Sequence[Row[Run, Book]]  # Those that wait or are under way.
    other_jobs: Counter[str]  # How many of each kind wait or are under way.
    measured_jobs: Sequence[Job]  # Those of them that say how far they are.
    photos: Sequence[tuple[Book, Notice]]  # The books whose photos wait, or cannot be read.
    backups: Sequence[Backup]  # Newest first.
    backup_hours: float  # Between scheduled backups. 0 if no worker schedules any.
    backup_due: datetime | None
    off_machine: OffMachine
    refuses_writes: bool
    is_sqlite: bool
    database_bytes: int
    bytes_free: int | None  # Unknown for PostgreSQL, whose disk only its own machine sees.

    @property
    def is_backing_up(self) -> bool:
        return rotation.JOB in self.other_jobs

    @property
    def last_backup(self) -> Backup | None:
        """The newest backup that succeeded."""
        return next((backup for backup in self.backups if not backup.failure), None)

    @property
    def backup_bytes_free(self) -> int | None:
        """The least room that any worker has for backups. None if they cannot report it."""
        if self.refuses_writes:
            return None
        reported = (worker.backup_bytes_free for worker in self.workers)
        return min((free for free in reported if free is not None), default=None)

    @property
    def problems(self) -> list[Message]:
        """What needs an admin's attention, the most pressing first."""
        return [
            *([WritesRefused()] if self.refuses_writes else []),
            *self._worker_problems(),
            *self._backup_problems(),
            *self.off_machine.problems(),
            *self._disk_problems(),
        ]

    def _worker_problems(self) -> Iterator[Message]:
        if not self.workers:
            yield NoWorker()
        # Workers that share a cluster report the same trouble.
        yield from dict.fromkeys(worker.trouble for worker in self.workers if worker.trouble)
        yield from dict.fromkeys(notice.message for _, notice in self.photos if notice.is_trouble)

    def _backup_problems(self) -> Iterator[Message]:
        # One that was made by hand, or restored from, does not show that the worker's are mended.
        failures = (backup.failure for backup in self.backups if backup.rotated)
        if cause := next(failures, None):
            yield LastBackupFailed(cause=cause)
        elif self.backup_due and clock.now() - self.backup_due > OVERDUE:
            yield BackupOverdue()

    def _disk_problems(self) -> Iterator[Message]:
        needed = max(FEWEST_BYTES_FREE, copying.room_needed(self.database_bytes))
        if self.bytes_free is not None and self.bytes_free < needed:
            yield DiskNearlyFull(disk="database", megabytes_free=self.bytes_free / MEGABYTE)
        if self.backup_bytes_free is not None and self.backup_bytes_free < needed:
            yield DiskNearlyFull(disk="backups", megabytes_free=self.backup_bytes_free / MEGABYTE)


def of_server(tx: Session, settings: Settings) -> ServerStatus:
    """Return how the whole installation is, as this process and the workers' reports show it."""
    alive = workers.alive(tx)
    runs_under_way = select(Run, Book).join(Book).where(Run.status.in_(runs.UNDER_WAY))
    other_jobs = queue.pending_in(tx, Lane.FOLLOW_UP, Lane.IMPORT, Lane.ANALYSIS, Lane.BACKUP)
    backup_hours = min((worker.backup_hours for worker in alive if worker.backup_hours), default=0)
    with_photos = tx.scalars(select(Book).join(PhotoReading).order_by(Book.id)).all()
    remotes = [settings.backup_remote, *(worker.backup_remote for worker in alive)]
    is_sqlite = not settings.database_url
    return ServerStatus(
        workers=alive,
        runs=tx.execute(runs_under_way.order_by(Run.id)).all(),
        other_jobs=Counter(job.kind for job in other_jobs),
        measured_jobs=[job for job in other_jobs if job.total],
        photos=[
            (book, notice) for book in with_photos if (notice := photo_progress.notice(tx, book))
        ],
        backups=tx.scalars(select(Backup).order_by(Backup.id.desc()).limit(LISTED_BACKUPS)).all(),
        backup_hours=backup_hours,
        backup_due=rotation.due_at(tx, backup_hours),
        off_machine=off_machine.of_server(tx, remotes),
        refuses_writes=db.refuses_writes(tx),
        is_sqlite=is_sqlite,
        database_bytes=db.size_in_bytes(tx),
        bytes_free=workers.bytes_free(settings.data) if is_sqlite else None,
    )


def tally_books(tx: Session) -> dict[str, Tally]:
    """Return every book's recent counts, by slug."""
    books = tx.scalars(select(Book).filter_by(deleted_at=None)).all()
    return {book.slug: tallies.recent(tx, book) for book in books}
