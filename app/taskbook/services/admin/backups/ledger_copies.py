"""The ledger of revocations and erasures, encrypted and off the machine.

A copy is named for its contents. So a restored server, which may know less, overwrites no line.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from io import BytesIO
from pathlib import Path

from pyrage.x25519 import Identity

from taskbook.db import Database
from taskbook.errors import Invalid
from taskbook.services.admin.backups import encryption
from taskbook.services.admin.backups.storage import Storage, address_of
from taskbook.services.admin.replay import replaying
from taskbook.services.events import ledger_file
from taskbook.settings import Settings

_SIZE = re.compile(r"ledger-[0-9a-f]+-(\d+)-[0-9a-f]+\.jsonl\.age")


def name_for(ledger: str, lines: bytes) -> str:
    """Return the name of the copy that has just these lines of the ledger so named."""
    return f"{ledger}-{len(lines)}-{sha256(lines).hexdigest()[:16]}.jsonl{encryption.ENDING}"


def send(storage: Storage, path: Path, public_keys: Sequence[str]) -> None:
    """Send the ledger as it is now, and delete the copies that have only its earlier lines."""
    lines = path.read_bytes()
    storage.put(name_for(path.stem, lines), encryption.encrypted(BytesIO(lines), public_keys))
    for match in filter(None, map(_SIZE.fullmatch, storage.names())):
        size = int(match[1])
        if size < len(lines) and match[0] == name_for(path.stem, lines[:size]):
            storage.delete(match[0])


def replay(
    settings: Settings, backup: Database, places: list[str], keys: Sequence[Identity]
) -> list[str]:
    """Repeat in the backup what was revoked and erased after it, and return what to tell of it."""
    with backup.read() as tx:
        ledger = ledger_file.name_of(tx)
    folder = backup.settings.data
    try:
        notes = _fetch(settings, places, ledger, keys, folder) if ledger else []
    except OSError as error:
        raise Invalid(f"Cannot fetch the ledger: {error}.") from None
    paths = (Path(place) for place in places if "://" not in place)
    plain = [folder, *(path for path in paths if not encryption.is_encrypted(path))]
    return [*replaying.replay(backup, plain), *notes]


def _fetch(
    settings: Settings, places: Sequence[str], ledger: str, keys: Sequence[Identity], folder: Path
) -> list[str]:
    """Decrypt the ledger's copies at these places into `folder`, and say which did not open.

    If there are some and none opens, refuse: the restore would revive what they list.
    """
    failures = []
    found = {name: read for place in places for name, read in _copies(settings, place, ledger)}
    for number, (name, read) in enumerate(found.items()):
        if not keys:
            raise Invalid(f"The ledger {name} is encrypted. Give its recovery key with --key.")
        try:
            encryption.decrypt(BytesIO(read()), plain := BytesIO(), keys, name)
        except Invalid as failure:
            failures.append(f"{failure} What only that ledger lists is not replayed.")
            if len(failures) == len(found):
                raise Invalid(f"{failure} Or move it away, to do without that ledger.") from None
        else:
            (folder / f"{ledger}-{number}.jsonl").write_bytes(plain.getvalue())
    return failures


def _copies(
    settings: Settings, place: str, ledger: str
) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """Yield the name of each encrypted copy in a bucket, a folder or a file, and its reader."""
    if "://" in place:
        storage = Storage(settings, address_of(place))
        for name in storage.names():
            if name.startswith(ledger):
                yield name, partial(storage.read, name)
    elif (path := Path(place)).is_dir():
        for copy in path.glob(f"{ledger}*{encryption.ENDING}"):
            yield copy.name, copy.read_bytes
    elif encryption.is_encrypted(path):
        yield path.name, path.read_bytes
