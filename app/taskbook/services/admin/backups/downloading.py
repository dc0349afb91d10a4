"""Giving an admin a backup, or the ledger, from the server's folder."""

from collections.abc import Generator
from io import BytesIO
from pathlib import Path
from typing import IO

from sqlalchemy.orm import Session

from taskbook.db import Database, write_or_postpone
from taskbook.errors import NotFound, WrongState
from taskbook.messages.audit import Action
from taskbook.services.admin.backups import encryption, ledger_copies, recovery_keys
from taskbook.services.events import audit, ledger_file
from taskbook.tables import Backup, User


def backup(db: Database, user: User, backup_id: int) -> tuple[str, Generator[bytes]]:
    """Return the name and the encrypted chunks of a backup that the worker made."""
    with db.read() as tx:
        made = tx.get(Backup, backup_id)
        if made is None or made.failure or not made.rotated:
            raise NotFound("There is no such backup. It may have been deleted in its turn.")
        public_key = _public_key(tx)
    path = Path(made.path)
    return path.name + encryption.ENDING, encryption.encrypted(_open(db, user, path), [public_key])


def ledger(db: Database, user: User) -> tuple[str, Generator[bytes]]:
    """Return the name and the chunks of the ledger, which any key that there has been opens."""
    with db.read() as tx:
        _public_key(tx)
        public_keys = recovery_keys.ever_used(tx)
        path = ledger_file.path_of(tx)
    assert path, "giving the key was an event"
    with _open(db, user, path) as file:
        lines = file.read()
    name = ledger_copies.name_for(path.stem, lines)
    return name, encryption.encrypted(BytesIO(lines), public_keys)


def _public_key(tx: Session) -> str:
    if key := recovery_keys.in_use(tx):
        return key.public_key
    raise WrongState("A backup leaves the server only encrypted. Set a recovery key first.")


def _open(db: Database, user: User, path: Path) -> IO[bytes]:
    """Open a file of the worker's, and note in the audit trail who takes it."""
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
    return file
