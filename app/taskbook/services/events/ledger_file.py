"""The ledger's copy beside the backups: one line of JSON an entry, only ever added to.

A process that can reach the file adds its entries after their commit, before it answers. The worker
adds the rest: those of other machines, and those of a process that was killed in between.
"""

import hashlib
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from pydantic import ValidationError
from sqlalchemy import event, select
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database, settings_of
from taskbook.services.events import ledger
from taskbook.services.events.ledger import Entry
from taskbook.tables import AuditEvent, LedgerEntry, LedgerKind

PATTERN = "ledger-*.jsonl"
NAME_DIGITS = 12
_PATH = "ledger path"

log = logging.getLogger(__name__)

# By path: the number of entries and the file's size when it last had them all.
_complete_at: dict[Path, tuple[int, int]] = {}
_last_failure: dict[Path, str] = {}


@dataclass(frozen=True)
class Contents:
    entries: list[Entry]
    unreadable_lines: int


def name_of(tx: Session) -> str | None:
    """Return the name of this server's ledger, or None if nothing has ever happened on it.

    It follows from the server's first event, so every backup gives it, however old.
    """
    kept_for_good = select(AuditEvent.created_at).where(AuditEvent.record_id.is_(None))
    first_at = tx.scalar(kept_for_good.order_by(AuditEvent.id).limit(1))
    if first_at is None:
        return None
    digest = hashlib.sha256(f"{first_at:%Y%m%d%H%M%S%f}".encode()).hexdigest()
    return f"ledger-{digest[:NAME_DIGITS]}"


def path_of(tx: Session) -> Path | None:
    name = name_of(tx)
    return settings_of(tx).backup_folder / f"{name}.jsonl" if name else None


def read(path: Path) -> Contents:
    """Return a file's entries. A line that a kill cut short is no loss if it was written again."""
    lines = path.read_bytes().splitlines()
    entries, unreadable = [], []
    for line in filter(bytes.strip, lines):
        try:
            entries.append(Entry.model_validate_json(line))
        except ValidationError:
            unreadable.append(line)
    lost = [
        part
        for part in unreadable
        if not any(line != part and line.startswith(part) for line in lines)
    ]
    return Contents(entries, len(lost))


def keep(db: Database) -> Path | None:
    """Give the file every entry that it lacks, and return its path. Raise OSError if that fails."""
    with db.read() as tx:
        path = path_of(tx)
        if path is None:
            return None
        count = ledger.count(tx)
        if path.exists() and _complete_at.get(path) == (count, path.stat().st_size):
            return path
        filed = {entry.uuid for entry in read(path).entries} if path.exists() else set()
        is_complete = filed.issuperset(tx.scalars(select(LedgerEntry.uuid)))
        stored = [] if is_complete else ledger.entries(tx)
    if stored or not filed:
        _append(path, [entry for entry in stored if entry.uuid not in filed])
    _complete_at[path] = (count, path.stat().st_size)
    return path


def keep_up(db: Database) -> None:
    """Like `keep`, for the worker's clock. A failure is logged once, and tried again."""
    folder = db.settings.backup_folder
    try:
        keep(db)
    except OSError as error:
        if _last_failure.get(folder) != str(error):
            log.error("The ledger of revocations and erasures cannot be written: %s", error)
        _last_failure[folder] = str(error)
    else:
        _last_failure.pop(folder, None)


def _append(path: Path, entries: Iterable[Entry]) -> None:
    """Add lines in one write, which another process cannot come into, and flush them to disk."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        start = b""
        if file.tell():
            file.seek(-1, os.SEEK_END)
            start = b"" if file.read() == b"\n" else b"\n"
        else:
            entries = [Entry(uuid=uuid4(), kind=LedgerKind.BEGUN, key="", at=clock.now()), *entries]
        lines = (entry.model_dump_json(exclude_defaults=True) + "\n" for entry in entries)
        file.write(start + "".join(lines).encode())
        file.flush()
        os.fsync(file.fileno())


@event.listens_for(Session, "before_commit")
def _find_file(tx: Session) -> None:
    if ledger.ADDED in tx.info:
        tx.info[_PATH] = path_of(tx)


@event.listens_for(Session, "after_commit")
def _file_added(tx: Session) -> None:
    """File a transaction's entries. With PostgreSQL, the folder may be on the worker's machine."""
    path = tx.info.pop(_PATH, None)
    added = tx.info.pop(ledger.ADDED, [])
    with suppress(OSError):  # The worker tries again, and tells of it.
        if path and (path.exists() or not settings_of(tx).database_url):
            _append(path, added)
