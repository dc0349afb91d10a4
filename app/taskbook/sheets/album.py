"""The pictures that came with a sheet, each decoded once and kept on the disk until needed."""

import hashlib
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import IO, NamedTuple

from taskbook.errors import Invalid, printable
from taskbook.sheets.members import Member, Parts, Unreadable
from taskbook.sheets.picture_names import PictureNames, is_picture
from taskbook.spec import BadValue, jpegs

# Is told how many of a column's pictures have been read, and how many there are.
OnProgress = Callable[[int, int], None]


class Picture(NamedTuple):
    digest: str  # Of the JPEG that a book keeps.
    file_digest: str  # Of the file as it came.


class Fault(NamedTuple):
    """Why a cell's picture cannot be had."""

    code: str
    cause: str


MISSING = Fault("missing_photo", "No such picture came with the sheet.")


class Album:
    """`files` are what the cells of a sheet in the folder `home` may name.

    `spool` is an empty temporary file. It and the members must stay open while the album is used.
    """

    def __init__(self, files: Sequence[Member], spool: IO[bytes], home: Parts = ()) -> None:
        self.names = PictureNames(files, home)
        self.columns: Collection[str] = ()  # The names of those that are seen to name its pictures.
        self.pictures = list(filter(is_picture, files))
        self._spool = spool
        self._places: dict[str, tuple[int, int]] = {}  # Each JPEG's start and size, by its digest.
        self._outcomes: dict[Member, Picture | Fault] = {}

    def read(
        self,
        texts: Collection[str],
        known: Mapping[str, str] | None = None,
        on_progress: OnProgress | None = None,
    ) -> dict[str, Picture | Fault]:
        """Return the picture that each of a column's different texts names, or why there is none.

        `known` has the digests of photos that are stored already, by the digests of their files.
        Those are not decoded again, and `jpeg` does not have them.
        """
        outcomes: dict[str, Picture | Fault] = {}
        for text, files in self.names.find(texts).items():
            if len(files) == 1:
                if files[0] not in self._outcomes:
                    self._outcomes[files[0]] = self._decode(files[0], known or {})
                outcomes[text] = self._outcomes[files[0]]
            else:
                outcomes[text] = _ambiguous(files) if files else MISSING
            if on_progress:
                on_progress(len(outcomes), len(texts))
        return outcomes

    def jpeg(self, digest: str) -> bytes | None:
        """Return a picture that `read` has decoded."""
        if digest not in self._places:
            return None
        start, size = self._places[digest]
        self._spool.seek(start)
        return self._spool.read(size)

    def unread(self) -> list[str]:
        """Return the paths of the pictures that no text given to `read` has named."""
        return sorted(file.path for file in self.pictures if file not in self._outcomes)

    def _decode(self, file: Member, known: Mapping[str, str]) -> Picture | Fault:
        try:
            jpegs.check_size(file.size)
            data = file.read()
            file_digest = hashlib.sha256(data).hexdigest()
            if file_digest in known:
                return Picture(known[file_digest], file_digest)
            jpeg = jpegs.normalised(data)
        except BadValue as error:
            return Fault(error.code, str(error))
        except Unreadable:
            return Fault("damaged_photo", "Its file is damaged, or may not be read.")
        digest = hashlib.sha256(jpeg).hexdigest()
        if digest not in self._places:
            self._keep(digest, jpeg)
        return Picture(digest, file_digest)

    def _keep(self, digest: str, jpeg: bytes) -> None:
        try:
            self._places[digest] = (self._spool.seek(0, os.SEEK_END), self._spool.write(jpeg))
        except OSError as error:
            raise Invalid(
                f"The pictures cannot be kept in the temporary folder: {error.strerror}. "
                "Make room there, or name another folder in TMPDIR."
            ) from None


def _ambiguous(files: Sequence[Member]) -> Fault:
    first, second = (printable(file.path) for file in files[:2])
    return Fault("ambiguous_photo", f'It could be "{first}" or "{second}". Write the whole name.')
