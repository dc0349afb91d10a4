"""Getting at the backup to restore: a plain file, an encrypted one, or one off the machine."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile

from pyrage.x25519 import Identity
from sqlalchemy.orm import Session

from taskbook.errors import Invalid, NotFound
from taskbook.services.admin.backups import copy_names, encryption
from taskbook.services.admin.backups.copy_names import Copy
from taskbook.services.admin.backups.storage import Storage, address_of
from taskbook.settings import Settings
from taskbook.tables import Backup, BackupRemote


def needs_key(source: str) -> bool:
    """Return True if what `source` names is encrypted."""
    return _is_place(source) or encryption.is_encrypted(Path(source))


def place_of(source: str) -> str:
    """Return the folder, here or in a bucket, in which the backup lies."""
    address = address_of(source)
    if not _is_place(source):
        return str(Path(address).parent)
    name = Path(address).name
    return address[: -len(name) - 1] if _is_copy(name) else address


def _is_place(source: str) -> bool:
    """Return True for a place off the machine, or for a file there."""
    return "://" in source or Path(source).is_dir() or _is_copy(Path(source).name)


def _is_copy(name: str) -> bool:
    return bool(copy_names.copies_among([name]))


@contextmanager
def plain_file(
    settings: Settings, source: str, keys: Sequence[Identity], folder: Path
) -> Iterator[Path]:
    """Give the backup as a ZIP. An encrypted one is opened in `folder`, and deleted afterwards."""
    if not needs_key(source):
        yield Path(source)
        return
    path = folder / "decrypted backup"
    try:
        with path.open("wb") as plain:
            if _is_place(source):
                storage, copy = _find(settings, source)
                with TemporaryFile(dir=folder) as fetched:
                    fetched.writelines(storage.get(copy.name))
                    fetched.seek(0)
                    encryption.decrypt(fetched, plain, keys, copy.name)
            else:
                with Path(source).open("rb") as file:
                    encryption.decrypt(file, plain, keys, source)
    except OSError as error:
        raise Invalid(f"Cannot decrypt it in {folder.parent}: {error.strerror}.") from None
    yield path
    path.unlink()


def note_source(tx: Session, settings: Settings, source: str, made_at: datetime) -> None:
    """List the restored backup, which cannot know of itself, so that an erasure will name it."""
    if not _is_place(source):
        path = Path(source).resolve()
        tx.add(Backup(path=str(path), size=path.stat().st_size, rotated=False, created_at=made_at))
        return
    storage, restored = _find(settings, source)
    copies = copy_names.copies_among(storage.names())
    remote = tx.get(BackupRemote, storage.address) or BackupRemote(address=storage.address)
    remote.copies = " ".join(copy.name for copy in copies if copy.server == restored.server)
    tx.add(remote)


def _find(settings: Settings, source: str) -> tuple[Storage, Copy]:
    """Return the backup that `source` names, or the newest at that place."""
    address = address_of(source)
    name = Path(address).name
    storage = Storage(settings, place_of(source))
    copies = copy_names.copies_among(storage.names())
    if _is_copy(name):
        copies = [copy for copy in copies if copy.name == name]
    newest = {copy.server: copy for copy in copies}
    if not newest:
        raise NotFound(f"There is no encrypted backup at {address}. Give a file's whole name.")
    if len(newest) > 1:
        choices = ", ".join(f"{address}/{copy.name}" for copy in newest.values())
        raise Invalid(f"Several servers send backups there. Name one of their newest: {choices}.")
    return storage, copies[-1]
