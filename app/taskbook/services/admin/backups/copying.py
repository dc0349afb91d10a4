"""Making a backup, and restoring one."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pyrage.x25519 import Identity
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import SQLITE_FILE, Database, lock, size_in_bytes
from taskbook.errors import Invalid, Unavailable, WrongState
from taskbook.messages.audit import Action
from taskbook.services.admin.backups import (
    archive,
    fetching,
    ledger_copies,
    recovery_keys,
)
from taskbook.services.admin.backups.archive import Manifest
from taskbook.services.books import books, sent_copies, views
from taskbook.services.events import audit, ledger_file
from taskbook.settings import Settings
from taskbook.tables import AskedPhoto, Backup, Book, User, Worker

# Starts the name of the temporary folder in which a backup is made or unpacked.
UNFINISHED_PREFIX = ".taskbook-backup-"
# An unfinished backup that is younger than this may still be being written.
ABANDONED_AFTER = timedelta(hours=12)


class Restored(NamedTuple):
    made_at: datetime
    notes: list[str]  # What was replayed from the ledger, in sentences.


def make(db: Database, path: Path) -> Backup:
    """Write a backup, and return the row that `note` would store for it.

    The file appears whole or not at all, so a failure leaves an earlier one as it was.
    """
    path = path.resolve()
    made_at = clock.now()
    with suppress(OSError):  # The worker tells of that, and a backup is wanted all the more.
        ledger_file.keep(db)
    with db.read() as tx:
        bytes_needed = room_needed(size_in_bytes(tx))
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Invalid(f"Cannot make the folder {path.parent}: {error.strerror}.") from None
    try:
        _check_destination(db.settings, path, bytes_needed)
        _write(db, path, made_at)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from None
    return Backup(path=str(path), size=path.stat().st_size, rotated=False, created_at=made_at)


def make_by_hand(db: Database, path: Path) -> Sequence[str]:
    """Write and note a backup that is never deleted in turn. Return the slugs of its books."""
    backup = make(db, path)
    # A database whose disk is full must still be able to be backed up.
    with suppress(Unavailable), db.write() as tx:
        note(tx, backup)
    with db.read() as tx:
        return tx.scalars(select(Book.slug).filter_by(deleted_at=None).order_by(Book.slug)).all()


def room_needed(database_bytes: int) -> int:
    """Return the bytes that making a backup takes: a snapshot, and its packed copy beside it."""
    return 2 * database_bytes


def _check_destination(settings: Settings, path: Path, bytes_needed: int) -> None:
    if path.parent == settings.data.resolve() and path.name.startswith(SQLITE_FILE):
        raise Invalid("That is the database itself. Choose another file for the backup.")
    if path.exists() and not path.is_file():
        raise Invalid(f"{path} is not a file. Give the backup a name, such as all.zip.")
    if shutil.disk_usage(path.parent).free < bytes_needed:
        raise WrongState(f"A backup needs {bytes_needed / 1e6:,.0f} MB free in {path.parent}.")


def _write(db: Database, path: Path, made_at: datetime) -> None:
    with TemporaryDirectory(prefix=UNFINISHED_PREFIX, dir=path.parent) as name:
        folder = Path(name)
        _snapshot(db, folder)
        _check_snapshot(folder)
        certificates = sorted(db.settings.tls_folder.glob("*.pem"))
        packed = folder / "packed"
        manifest = Manifest(
            made_at=made_at,
            certificates=[file.name for file in certificates],
            backup_folder=str(db.settings.backup_folder),
        )
        archive.pack(packed, manifest, folder, certificates)
        packed.replace(path)


def _snapshot(db: Database, folder: Path) -> None:
    """Copy the database there, and refuse if the copy's disk fails."""
    try:
        db.snapshot(folder)
    except (Unavailable, WrongState) as error:
        if isinstance(error, Unavailable) and not isinstance(error.__cause__, sqlite3.Error):
            raise  # The database is away, which a job outlasts.
        raise WrongState(
            f"The data could not be copied to {folder.parent}. Its disk may be full."
        ) from error


def _check_snapshot(folder: Path) -> None:
    """Refuse a damaged copy, which must not take the place of a good one."""
    try:
        with closing(sqlite3.connect(folder / SQLITE_FILE)) as connection:
            [finding] = connection.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        finding = str(error)
    if finding != "ok":
        raise WrongState(f"The copy of the database is damaged: {finding}")


def note(tx: Session, backup: Backup) -> None:
    """Store that a backup was made or failed, for the status page and the audit trail."""
    tx.add(backup)
    action = Action.BACKUP_FAILED if backup.failure else Action.BACKUP_MADE
    audit.log(tx, None, action, file=backup.path)


def clear_unfinished(folder: Path) -> None:
    """Delete the temporary folders that killed processes have left behind."""
    cutoff = (clock.now() - ABANDONED_AFTER).timestamp()
    for unfinished in folder.glob(f"{UNFINISHED_PREFIX}*"):
        with suppress(FileNotFoundError):
            if unfinished.stat().st_mtime < cutoff:
                shutil.rmtree(unfinished, ignore_errors=True)


def restore(
    settings: Settings,
    source: Path | str,
    keys: Sequence[Identity] = (),
    ledgers: Sequence[str] = (),
) -> Restored:
    """Load a backup into an empty database, all or nothing.

    `source` is a file, or a place off the machine. `ledgers` are further places of the ledger. The
    database is not even opened until the backup has proved whole, and is ready in a temporary one.
    """
    # The system's temporary folder is often small, or held in memory.
    parent = settings.data if settings.data.is_dir() else None
    with TemporaryDirectory(prefix=UNFINISHED_PREFIX, dir=parent) as name:
        folder = Path(name)
        with fetching.plain_file(settings, str(source), keys, folder) as path:
            manifest = archive.unpack(path, folder)
        _check_snapshot(folder)
        places = [fetching.place_of(str(source)), *ledgers, str(settings.backup_folder)]
        places += filter(None, [manifest.backup_folder])
        with closing(Database.in_folder(folder)) as backup:
            notes = ledger_copies.replay(settings, backup, places, keys)
            with backup.write() as tx:
                _make_ready(tx, manifest)
                fetching.note_source(tx, settings, str(source), manifest.made_at)
            _load(settings, backup, [folder / file_name for file_name in manifest.certificates])
    return Restored(manifest.made_at, notes)


def _load(settings: Settings, backup: Database, certificates: list[Path]) -> None:
    with closing(Database.open(settings)) as db:
        db.load(
            backup,
            check=_require_unused,
            make_views=_make_views,
            before_commit=lambda: _install_certificates(certificates, settings.tls_folder),
        )
        with suppress(OSError, Unavailable):  # It is restored, and the worker tries this again.
            ledger_file.keep(db)


def _make_ready(tx: Session, manifest: Manifest) -> None:
    tx.execute(delete(Worker))  # They were the other server's.
    tx.execute(delete(AskedPhoto))  # So were those who waited for these.
    # The key may have been changed since. And a trial must not rotate the real server's copies.
    recovery_keys.set_aside(tx)
    sent_copies.recheck_all(tx)
    _make_views(tx)
    audit.log(tx, None, Action.BACKUP_RESTORED, made_at=manifest.made_at.isoformat())


def _make_views(tx: Session) -> None:
    for book in tx.scalars(select(Book).filter_by(deleted_at=None)).all():
        views.rebuild(tx, book, books.whole_spec(tx, book))


def _require_unused(tx: Session) -> None:
    """Refuse a database that is in use. One that has only been started has a set-up link."""
    lock(tx, "setup")
    if any(tx.scalar(select(table.id).limit(1)) for table in (User, Book)):
        raise WrongState(
            "This database is in use: it has users or books. "
            "Point TASKBOOK_DATA or TASKBOOK_DATABASE_URL at an empty one."
        )


def _install_certificates(certificates: list[Path], folder: Path) -> None:
    """Put the certificates in place, so that phones go on trusting the server."""
    try:
        for certificate in certificates:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            certificate.chmod(0o600)
            shutil.copy(certificate, folder)
    except OSError as error:
        raise Invalid(f"Cannot write to {folder}: {error.strerror}.") from None
