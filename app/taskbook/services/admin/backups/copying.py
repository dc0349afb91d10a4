"""Making a backup, and restoring one."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import SQLITE_FILE, Database, copy_tables, lock, size_in_bytes
from taskbook.errors import Invalid, Unavailable, WrongState
from taskbook.messages.audit import Action
from taskbook.services.admin.backups import archive
from taskbook.services.admin.backups.archive import Manifest
from taskbook.services.books import books, views
from taskbook.services.events import audit
from taskbook.settings import Settings
from taskbook.tables import AskedPhoto, Backup, Base, Book, User, Worker

# Starts the name of the temporary folder in which a backup is made or unpacked.
UNFINISHED_PREFIX = ".taskbook-backup-"


def make(db: Database, path: Path) -> Backup:
    """Write a backup, and return the row that `note` would store for it.

    The file appears whole or not at all, so a failure leaves an earlier one as it was.
    """
    path = path.resolve()
    made_at = clock.now()
    with db.read() as tx:
        bytes_needed = room_needed(size_in_bytes(tx))
    try:
        _check_destination(db.settings, path, bytes_needed)
        _write(db, path, made_at)
    except OSError as error:
        raise Invalid(f"Cannot write {path}: {error.strerror}.") from None
    except Unavailable as error:
        raise WrongState(
            f"The data could not be copied to {path.parent}: {error.__cause__}"
        ) from None
    return Backup(path=str(path), size=path.stat().st_size, rotated=False, created_at=made_at)


def make_by_hand(db: Database, path: Path) -> Sequence[str]:
    """Write and note a backup that is never deleted in turn. Return the slugs of its books."""
    backup = make(db, path)
    # A database whose disk is full must still be able to be backed up.
    with suppress(Unavailable), db.write() as tx:
        note(tx, backup)
    with db.read() as tx:
        return tx.scalars(select(Book.slug).order_by(Book.slug)).all()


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
        db.snapshot(folder)
        _check_snapshot(folder)
        certificates = sorted(db.settings.tls_folder.glob("*.pem"))
        packed = folder / "packed"
        archive.pack(packed, made_at, folder, certificates)
        packed.replace(path)


def _check_snapshot(folder: Path) -> None:
    """Refuse a damaged copy, which must not take the place of a good one."""
    with closing(sqlite3.connect(folder / SQLITE_FILE)) as connection:
        [finding] = connection.execute("PRAGMA quick_check(1)").fetchone()
    if finding != "ok":
        raise WrongState(f"The copy of the database is damaged: {finding}")


def note(tx: Session, backup: Backup) -> None:
    """Store that a backup was made or failed, for the status page and the audit trail."""
    tx.add(backup)
    action = Action.BACKUP_FAILED if backup.failure else Action.BACKUP_MADE
    audit.log(tx, None, action, file=backup.path)


def restore(settings: Settings, path: Path) -> Manifest:
    """Load a backup into an empty database, all or nothing, and return its manifest.

    The database is not even opened until the file has proved whole.
    """
    # The system's temporary folder is often small, or held in memory.
    parent = settings.data if settings.data.is_dir() else None
    with TemporaryDirectory(prefix=UNFINISHED_PREFIX, dir=parent) as name:
        folder = Path(name)
        manifest = archive.unpack(path, folder)
        certificates = [folder / file_name for file_name in manifest.certificates]
        with closing(Database.in_folder(folder)) as backup, closing(Database.open(settings)) as db:
            db.expect_many_rows()
            with backup.read() as source, db.write() as tx:
                _clear_unused(tx)
                _fill(tx, source, manifest)
                _install_certificates(certificates, settings.tls_folder)
    return manifest


def _fill(tx: Session, source: Session, manifest: Manifest) -> None:
    copy_tables(source, tx)
    tx.execute(delete(Worker))  # They were the other server's.
    tx.execute(delete(AskedPhoto))  # So were those who waited for these.
    for book in tx.scalars(select(Book)).all():
        views.rebuild(tx, book, books.whole_spec(tx, book))
    audit.log(tx, None, Action.BACKUP_RESTORED, made_at=manifest.made_at.isoformat())


def _clear_unused(tx: Session) -> None:
    """Refuse a database that is in use. Empty any other: a first start leaves a set-up link."""
    lock(tx, "setup")
    if any(tx.scalar(select(table.id).limit(1)) for table in (User, Book)):
        raise WrongState(
            "This database is in use: it has users or books. "
            "Point TASKBOOK_DATA or TASKBOOK_DATABASE_URL at an empty one."
        )
    for table in reversed(Base.metadata.sorted_tables):
        tx.execute(delete(table))


def _install_certificates(certificates: list[Path], folder: Path) -> None:
    """Put the certificates in place, so that phones go on trusting the server."""
    try:
        for certificate in certificates:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            certificate.chmod(0o600)
            shutil.copy(certificate, folder)
    except OSError as error:
        raise Invalid(f"Cannot write to {folder}: {error.strerror}.") from None
