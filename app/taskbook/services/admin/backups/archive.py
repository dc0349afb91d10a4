"""The backup file: a ZIP of a manifest, the data as an SQLite database, and the certificates.

As the data is an ordinary database, the ordinary migrations open an old backup.
"""

import os
import shutil
import zlib
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel, StringConstraints

from taskbook.db import SQLITE_FILE
from taskbook.errors import Invalid, WrongState

FORMAT = 1
MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 2**16
# Besides its own error, `zipfile` raises these for a damaged header or stream.
DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


class _Versioned(BaseModel):
    """The part of a manifest that every format has."""

    format: int = FORMAT


class Manifest(_Versioned):
    """When a backup was made, and the names of the certificate files in it."""

    made_at: datetime
    certificates: list[Annotated[str, StringConstraints(pattern=r"^[\w-]+\.\w+$")]]
    backup_folder: str | None = None  # The server's, where its ledger may still be.


def pack(path: Path, manifest: Manifest, folder: Path, certificates: list[Path]) -> None:
    """Write the database in `folder` and the certificates to `path`, and flush it to disk."""
    path.touch(mode=0o600)
    with path.open("wb") as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.writestr(MANIFEST, manifest.model_dump_json())
            for member in (folder / SQLITE_FILE, *certificates):
                archive.write(member, member.name)
        file.flush()
        os.fsync(file.fileno())


def unpack(path: Path, folder: Path) -> Manifest:
    """Unpack a backup into `folder` and return its manifest, or refuse a damaged file.

    Reading a member to its end checks its CRC, so what is unpacked is whole.
    """
    try:
        with ZipFile(path) as archive:
            with archive.open(MANIFEST) as member:
                text = member.read(MAX_MANIFEST_BYTES)
            if _Versioned.model_validate_json(text).format > FORMAT:
                raise WrongState("A newer Taskbook made this backup. Upgrade Taskbook.")
            manifest = Manifest.model_validate_json(text)
            members = [archive.getinfo(name) for name in (SQLITE_FILE, *manifest.certificates)]
            if sum(member.file_size for member in members) > shutil.disk_usage(folder).free:
                raise WrongState(f"There is no room to unpack it in {folder.parent}.")
            archive.extractall(folder, members)
    except DAMAGE:
        raise Invalid(f"{path} is damaged, or is not a Taskbook backup.") from None
    except OSError as error:
        raise Invalid(f"Cannot unpack {path}: {error.strerror or error}.") from None
    return manifest
