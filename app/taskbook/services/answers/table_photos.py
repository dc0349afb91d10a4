"""The photos that a table of cases names, which are encoded as their rows are answered."""

from collections.abc import Callable, Sequence

from taskbook.db import Database
from taskbook.errors import Invalid, printable
from taskbook.messages import Message
from taskbook.messages.answers import PictureUnusable
from taskbook.services.answers import photo_cases
from taskbook.services.runs.serving import Served
from taskbook.sheets.album import Album, Fault, Picture
from taskbook.spec import Values
from taskbook.spec.pictures import EncodedPhoto
from taskbook.tables import Book

# `read_now` or `read_here` of `photo_reading`.
Reader = Callable[[Database, Book, Sequence[bytes]], list[EncodedPhoto]]


class TablePhotos:
    """`cases` name their photos as the table's cells do. It is refused if it has no `album`."""

    def __init__(
        self,
        db: Database,
        served: Served,
        cases: Sequence[Values],
        album: Album | None,
        read: Reader,
    ) -> None:
        self._db = db
        self._served = served
        self._album = album
        self._read = read
        self._names: dict[str, set[str]] = {}  # By the field's key.
        self._pictures: dict[str, dict[str, Picture | Fault]] = {}  # By the key, then the name.
        self._encoded: dict[str, EncodedPhoto] = {}  # By digest, of those that were read early.
        spec = served.bundle.spec
        for case in cases if spec.photo_parameters else ():
            for key in photo_cases.photo_keys(spec, case):
                self._names.setdefault(key, set()).add(case[key])
        if self._names and album is None:
            key = next(iter(self._names))
            raise Invalid(
                f'The column "{key}" names photos, such as "{printable(min(self._names[key]))}", '
                "but none came with the sheet. Put the sheet and its pictures in one ZIP."
            )

    @property
    def count(self) -> int:
        return sum(map(len, self._names.values()))

    def encode_all(self) -> None:
        """Encode every photo now, so that no refusal can come once rows are being answered."""
        for key, names in self._names.items():
            for name in sorted(names):
                if isinstance(picture := self._picture(key, name), Picture):
                    self._encoded[picture.digest] = self._encode(picture)

    def attach(self, case: Values) -> tuple[Values, list[Message]]:
        """Return a case as the model reads it, and a warning for each picture that it lacks."""
        spec = self._served.bundle.spec
        attached = dict(case)
        warnings: list[Message] = []
        for key in photo_cases.photo_keys(spec, case) if self._names else ():
            picture = self._picture(key, case[key])
            if isinstance(picture, Picture):
                attached[key] = self._encode(picture)
            else:
                del attached[key]
                name = spec.entered[key].name
                file = printable(case[key])
                warnings.append(PictureUnusable(key=key, name=name, file=file, cause=picture.cause))
        return attached, warnings

    def _picture(self, key: str, name: str) -> Picture | Fault:
        assert self._album
        if key not in self._pictures:
            self._pictures[key] = self._album.read(self._names[key])
        return self._pictures[key][name]

    def _encode(self, picture: Picture) -> EncodedPhoto:
        if picture.digest in self._encoded:
            return self._encoded[picture.digest]
        jpeg = self._album and self._album.jpeg(picture.digest)
        assert jpeg
        [photo] = self._read(self._db, self._served.book, [jpeg])
        return photo
