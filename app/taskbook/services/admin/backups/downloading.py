"""Giving an admin a backup from the server's folder."""

from collections.abc import Generator
from pathlib import Path

from taskbook.db import Database, write_or_postpone
from taskbook.errors import NotFound, WrongState
from taskbook.messages.audit import Action
from taskbook.services.admin.backups import encryption, recovery_keys
from taskbook.services.events import audit
from taskbook.tables import Backup, User


def download(db: Database, user: User, backup_id: int) -> tuple[str, Generator[bytes]]:
    """Return the name and the encrypted chunks of a backup that the worker made."""
    with db.read() as tx:
        backup = tx.get(Backup, backup_id)
        key = recovery_keys.in_use(tx)
    if backup is None or backup.failure or not backup.rotated:
        raise NotFound("There is no such backup. It may have been deleted in its turn.")
    if key is None:
        raise WrongState("A backup leaves the server only encrypted. Set a recovery key first.")
    path = Path(backup.path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise WrongState(
            f"The web process cannot read {path}: {error.strerror}. If the file is gone, press "
            "Back up now. If the worker runs elsewhere, mount its folder here under the same "
            "path, or have it send the backups away with TASKBOOK_BACKUP_REMOTE."
        ) from None
    # A full disk is just when a backup is wanted.
    write_or_postpone(db, lambda tx: audit.log(tx, user, Action.BACKUP_DOWNLOADED, file=str(path)))
    return path.name + encryption.ENDING, encryption.encrypted(file, [key.public_key])
