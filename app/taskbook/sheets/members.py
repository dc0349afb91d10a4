"""Lists the files in a ZIP or a folder, within limits. Nothing is ever unpacked by its name."""

import io
import os
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NoReturn
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from taskbook.errors import Invalid, TooLarge
from taskbook.sheets import limits

ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")  # The second is that of an empty ZIP.
# A workbook or a document is a ZIP too, with one of these at its top.
DOCUMENT_PARTS = {"[content_types].xml", "xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# Room to list `limits.MAX_MEMBERS` files.
MAX_LISTING_BYTES = 24 * limits.MEGABYTE
# What systems and office programs leave in a folder.
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
CLUTTER_STARTS = (".", "~$")
ENCRYPTED_FLAG = 0x1
UNICODE_FLAG = 0x800
# What `zipfile` raises for a damaged archive.
DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)

# A path's folders, and then its file's name.
Parts = tuple[str, ...]


class Unreadable(Exception):
    """A member's bytes cannot be had."""


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    """A file in a ZIP or a folder."""

    parts: Parts
    size: int
    open: Callable[[], IO[bytes]]
    raw_path: bytes | None = None  # If it is not Unicode, and `parts` is only a guess.

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def read(self, at_most: int | None = None) -> bytes:
        """Return the file or its start, but never more than it was said to hold."""
        try:
            with self.open() as file:
                return file.read(at_most or self.size + 1)
        except DAMAGE:
            raise Unreadable from None


def split(path: str) -> Parts:
    r"""Return a path's parts, however its system wrote it.

    >>> split(r".\leaves\1.jpg"), split("/leaves//1.jpg")
    (('leaves', '1.jpg'), ('leaves', '1.jpg'))
    """
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


def is_archive(file: IO[bytes], name: str) -> bool:
    """Return True for a ZIP, even a damaged one, but not for a workbook or another document."""
    ending = Path(name).suffix.lower()
    file.seek(0)
    if ending not in (".zip", "") or not file.read(4).startswith(ZIP_STARTS):
        return False
    try:
        names = _open_zip(file).namelist()
    except DAMAGE:
        return bool(ending)
    return DOCUMENT_PARTS.isdisjoint(map(str.lower, names))


def of_zip(file: IO[bytes]) -> list[Member]:
    """Return a ZIP's files, which can be read for as long as `file` is open."""
    try:
        archive = _open_zip(file)
    except DAMAGE:
        raise Invalid("The ZIP is damaged or cut short. Make or copy it again.") from None
    entries = archive.infolist()
    if any(entry.flag_bits & ENCRYPTED_FLAG for entry in entries):
        raise Invalid("The ZIP has a password. Make it again without one.")
    # Other methods can fill the memory from a few bytes.
    if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in entries):
        raise Invalid(
            'The ZIP is packed in an unusual way. Make it again, by the method "Deflate".'
        )
    files = (entry for entry in entries if not entry.filename.endswith(("/", "\\")))
    return _checked((_of_entry(archive, entry) for entry in files), "ZIP")


def of_folder(folder: Path) -> list[Member]:
    """Return the files in a folder and below it. Links to folders are not followed."""
    return _checked(_walk(folder), "folder")


def of_file(path: Path, name: str) -> Member:
    """Return a file on the disk as the member with this name."""
    return _member(os.fsencode(name), path.stat().st_size, lambda: path.open("rb"))


def _walk(folder: Path) -> Iterator[Member]:
    for parent, folders, names in os.walk(folder, onerror=_refuse_folder):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        for name in names:
            if (path := Path(parent, name)).is_file():
                yield of_file(path, path.relative_to(folder).as_posix())


def _refuse_folder(error: OSError) -> NoReturn:
    raise Invalid(f"Cannot read {error.filename}: {error.strerror}.")


def _of_entry(archive: ZipFile, entry: ZipInfo) -> Member:
    # Without the flag, `zipfile` has read the name as code page 437, though it is often UTF-8.
    raw_path = entry.orig_filename.encode("utf-8" if entry.flag_bits & UNICODE_FLAG else "cp437")
    return _member(raw_path.partition(b"\0")[0], entry.file_size, partial(archive.open, entry))


def _member(raw_path: bytes, size: int, open_file: Callable[[], IO[bytes]]) -> Member:
    try:
        return Member(split(raw_path.decode()), size, open_file)
    except UnicodeDecodeError:
        return Member(split(raw_path.decode("cp437")), size, open_file, raw_path)


def _is_clutter(name: str) -> bool:
    return name.startswith(CLUTTER_STARTS) or name.lower() in CLUTTER


def _checked(found: Iterable[Member], container: str) -> list[Member]:
    """Return the members that are no clutter, or refuse them as too many or too large."""
    wanted = (
        member for member in found if member.parts and not any(map(_is_clutter, member.parts))
    )
    members = list(islice(wanted, limits.MAX_MEMBERS + 1))
    if len(members) > limits.MAX_MEMBERS:
        raise _too_many(container)
    size = sum(member.size for member in members)
    limits.check_size(size, limits.MAX_ARCHIVE_BYTES, f"The files in the {container} are")
    # Of two entries with one name, the later replaces the earlier, as it does when unpacked.
    return list({member.parts: member for member in members}.values())


def _too_many(container: str) -> TooLarge:
    return TooLarge(f"The {container} has more than {limits.MAX_MEMBERS:,} files. Split it.")


class _ListingGuard(io.RawIOBase):
    """A file that refuses a huge read while `zipfile` loads its list of members, all at once."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.is_listing = True

    def read(self, size: int = -1) -> bytes:
        if self.is_listing and size > MAX_LISTING_BYTES:
            raise _too_many("ZIP")
        return self._file.read(size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def _open_zip(file: IO[bytes]) -> ZipFile:
    guard = _ListingGuard(file)
    archive = ZipFile(guard)
    guard.is_listing = False
    return archive
