"""Finding a server's ledger, and replaying the entries that a backup has not seen."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from taskbook.db import Database
from taskbook.errors import Invalid
from taskbook.messages.base import counted
from taskbook.services.admin.replay import erasures, revocations
from taskbook.services.events import ledger, ledger_file
from taskbook.services.events.ledger_file import Contents
from taskbook.tables import LedgerKind

NO_LEDGER = (
    "No ledger was found, so whatever was revoked or erased after this backup is back. "
    "If you have the ledger, restore again with --ledger."
)


def replay(backup: Database, places: Iterable[Path]) -> list[str]:
    """Replay the ledgers in these files and folders, and return what to tell the admin of it."""
    with backup.read() as tx:
        name = ledger_file.name_of(tx)
        known = ledger.entries(tx)
    files = list(_read(places, name)) if name else []
    if not files:
        return [NO_LEDGER]
    filed = {entry.uuid: entry for file in files for entry in file.entries}
    known_uuids = {entry.uuid for entry in known}
    new = [
        entry
        for entry in filed.values()
        if entry.uuid not in known_uuids and entry.kind is not LedgerKind.BEGUN
    ]
    counting = [
        entry for entry in ledger.last_of_each([*known, *new]) if entry.uuid not in known_uuids
    ]
    backup = ledger.silenced(backup)
    with backup.write() as tx:
        ledger.store(tx, new)
        notes = revocations.replay(tx, counting)
    notes += erasures.replay(backup, counting)
    if lost := max(file.unreadable_lines for file in files):
        notes.append(f"{counted(lost, 'line')} of the ledger could not be read, or replayed.")
    if not new:
        return ["The ledger lists nothing that was revoked or erased after that.", *notes]
    last_at = max(entry.at for entry in new)
    return [f"The ledger was replayed, up to {last_at:%Y-%m-%d at %H:%M} UTC.", *notes]


def _read(places: Iterable[Path], name: str) -> Iterator[Contents]:
    """Yield the ledger so named from each folder, and any ledger that is given as a file."""
    for place in set(places):
        try:
            paths = [place] if place.is_file() else list(place.glob(f"{name}*.jsonl"))
            yield from map(ledger_file.read, paths)
        except OSError as error:
            raise Invalid(f"Cannot read the ledger in {place}: {error.strerror}.") from None
