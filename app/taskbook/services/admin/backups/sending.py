"""The job that sends the newest backup off the machine, and deletes the oldest there."""

from contextlib import closing
from datetime import timedelta
from hashlib import sha256
from pathlib import Path

from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, settings_of
from taskbook.errors import Invalid
from taskbook.messages import Message
from taskbook.messages.audit import Action
from taskbook.services.admin.backups import (
    copy_names,
    encryption,
    ledger_copies,
    recovery_keys,
    rotation,
)
from taskbook.services.admin.backups.copy_names import Copy
from taskbook.services.admin.backups.storage import Storage
from taskbook.services.events import audit, ledger, ledger_file
from taskbook.services.jobs import registry
from taskbook.services.jobs.registry import Lane
from taskbook.tables import Backup, BackupRemote

JOB = "backup sending"
RETRY_AFTER = timedelta(minutes=10)


def _wanted(tx: Session) -> str | None:
    """Return a digest of what should be off the machine, or None if nothing may leave."""
    if not settings_of(tx).backup_remote or not (key := recovery_keys.in_use(tx)):
        return None
    newest = rotation.newest(tx)
    parts = (key.public_key, key.given_at, newest and newest.path, ledger.count(tx))
    return sha256(repr(parts).encode()).hexdigest()


def _find_due(tx: Session) -> list[int]:
    if (wanted := _wanted(tx)) is None:
        return []
    remote = tx.get(BackupRemote, settings_of(tx).backup_remote)
    if remote is None or remote.tried != wanted:
        return [rotation.ITEM]
    is_waiting = remote.tried_at and clock.is_within(remote.tried_at, RETRY_AFTER)
    return [rotation.ITEM] if remote.failure and not is_waiting else []


def _row(tx: Session, address: str) -> BackupRemote:
    remote = tx.get(BackupRemote, address) or BackupRemote(address=address, copies="")
    tx.add(remote)
    return remote


def _note_copies(tx: Session, address: str, found: list[Copy]) -> BackupRemote:
    remote = _row(tx, address)
    remote.copies = " ".join(copy.name for copy in found)
    return remote


def _note_try(tx: Session, address: str, wanted: str, failure: Message | None) -> None:
    remote = _row(tx, address)
    if failure and not remote.failure:
        audit.log(tx, None, Action.BACKUP_NOT_SENT, file=address)
    remote.tried = wanted
    remote.tried_at = clock.now()
    remote.failure = failure


def _note_failure(tx: Session, _: int, cause: Message) -> None:
    if (address := settings_of(tx).backup_remote) and (wanted := _wanted(tx)):
        _note_try(tx, address, wanted, cause)


@registry.register(JOB, Lane.BACKUP, find_due=_find_due, on_failure=_note_failure)
def send(db: Database, _: int) -> None:
    """Send the ledger of revocations and erasures, and the newest backup unless it is there."""
    with db.read() as tx:
        address = db.settings.backup_remote
        key = recovery_keys.in_use(tx)
        if not (address and key and (wanted := _wanted(tx))):
            return
        server = (ledger_file.name_of(tx) or "").removeprefix("ledger-")
        remote = tx.get(BackupRemote, address)
        newest = rotation.newest(tx)
    storage = Storage(db.settings, address)
    storage.clear_unfinished(server)
    _send_ledger(db, storage)
    # The file may be on a machine that is lost, or in another worker's folder.
    if newest is None or not Path(newest.path).exists():
        newest = rotation.make_next(db)
    own = [copy for copy in copy_names.copies_among(storage.names()) if copy.server == server]
    copy = _copy_of(newest, server, own)
    older = [other for other in reversed(own) if other != copy]
    if copy not in own or remote is None or remote.public_key != key.public_key:
        _put(storage, copy.name, newest, key.public_key)
        with db.write() as tx:
            remote = _note_copies(tx, address, [copy, *older])
            remote.public_key = key.public_key
            audit.log(tx, None, Action.BACKUP_SENT, file=f"{address}/{copy.name}")
    room = db.settings.backups_kept - 1
    for oldest in older[room:]:
        storage.delete(oldest.name)
    with db.write() as tx:
        _note_copies(tx, address, [copy, *older[:room]])
        _note_try(tx, address, wanted, failure=None)


def _copy_of(backup: Backup, server: str, own: list[Copy]) -> Copy:
    """Return the backup's name off the machine, which is the same at a second try."""
    stamp = backup.created_at.strftime(copy_names.TIME)
    if own and own[-1].stamp == stamp:
        return own[-1]
    return Copy(server, own[-1].number + 1 if own else 1, stamp)


def _put(storage: Storage, name: str, backup: Backup, public_key: str) -> None:
    try:
        file = Path(backup.path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise Invalid(f"Cannot read {backup.path}: {error.strerror}.") from None
    with closing(encryption.encrypted(file, [public_key])) as chunks:
        storage.put(name, chunks)


def _send_ledger(db: Database, storage: Storage) -> None:
    """Send the ledger for every key that there has been, so that any backup's key opens it."""
    with db.read() as tx:
        public_keys = recovery_keys.ever_used(tx)
    try:
        if path := ledger_file.keep(db):
            ledger_copies.send(storage, path, public_keys)
    except OSError as error:
        folder = db.settings.backup_folder
        raise Invalid(f"Cannot keep the ledger in {folder}: {error.strerror}.") from None
