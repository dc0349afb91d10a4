"""Reads the pictures that a file's cells name, and stores them with their records."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.db import Database
from taskbook.errors import WrongState, printable
from taskbook.services.records import photos
from taskbook.services.transfer import held_photos
from taskbook.services.transfer.held_photos import HeldPhoto, comparable
from taskbook.sheets.album import MISSING, Album, Fault, OnProgress, Picture
from taskbook.spec import jpegs
from taskbook.spec.text import single_spaced
from taskbook.tables import Book, PhotoOrigin, StoredPhoto

LONGEST_NAME = 500

# A field's key, and a row's position.
Place = tuple[str, int]


@dataclass(frozen=True)
class Pictures:
    """What became of each cell that names a picture."""

    album: Album | None = None
    names: Mapping[str, Sequence[str | None]] = field(default_factory=dict)  # The cells, by key.
    brought: Mapping[Place, Picture] = field(default_factory=dict)
    faults: Mapping[Place, Fault] = field(default_factory=dict)
    held: Sequence[HeldPhoto] = ()

    def name_at(self, place: Place) -> str:
        key, position = place
        return self.names[key][position] or ""

    @cached_property
    def by_name(self) -> dict[str, list[HeldPhoto]]:
        """The book's photos, by each name that they have."""
        by_name = defaultdict(list)
        for photo in self.held:
            for name in photo.names:
                by_name[name].append(photo)
        return dict(by_name)

    def namesakes(self, place: Place) -> list[HeldPhoto]:
        """Return the book's photos that have the name in a cell."""
        return self.by_name.get(comparable(self.name_at(place)), [])

    @cached_property
    def reuses_names(self) -> bool:
        """True if most names that the book knows are of other pictures, as from a second camera."""
        alike = others = 0
        for place in (*self.brought, *self.faults):
            if namesakes := self.namesakes(place):
                picture = self.brought.get(place)
                if picture and all(photo.digest != picture.digest for photo in namesakes):
                    others += 1
                else:
                    alike += 1
        return others > alike

    def columns(self) -> dict[str, list[str | None]]:
        """Return each cell's digest, by which its row can be matched.

        A picture that did not come is taken for the book's photo of that name, if it has just one.
        A column in which no name gives a picture is left out, as if the file lacked it.
        """
        columns = {}
        for key, names in self.names.items():
            digests = [self._digest_at((key, position)) for position in range(len(names))]
            if any(digests) or not any(names):
                columns[key] = digests
        return columns

    def _digest_at(self, place: Place) -> str | None:
        if place in self.brought:
            return self.brought[place].digest
        if place not in self.faults or self.reuses_names:
            return None
        namesakes = self.namesakes(place)
        in_use = [photo for photo in namesakes if photo.is_current and not photo.is_withdrawn]
        digests = {photo.digest for photo in in_use or namesakes}
        return digests.pop() if len(digests) == 1 else None

    @cached_property
    def _holders(self) -> dict[str, int]:
        return {photo.digest: photo.record_id for photo in self.held}

    def store(self, tx: Session, cells: Iterable[tuple[int, Place]]) -> None:
        """Give each record, by its id, the picture that came for its cell, if one did."""
        for record_id, place in cells:
            if picture := self.brought.get(place):
                photos.store(tx, record_id, {picture.digest: self._jpeg(tx, picture.digest)})
                origin = db.upsert(tx, PhotoOrigin).values(
                    record_id=record_id,
                    name=printable(single_spaced(self.name_at(place)), LONGEST_NAME),
                    **picture._asdict(),
                )
                tx.execute(origin.on_conflict_do_nothing())

    def _jpeg(self, tx: Session, digest: str) -> bytes:
        stored = select(StoredPhoto.jpeg).filter_by(digest=digest)
        jpeg = self.album.jpeg(digest) if self.album else None
        jpeg = jpeg or tx.scalar(stored.filter_by(record_id=self._holders[digest]))
        if jpeg is None:
            raise WrongState("The book was changed meanwhile. Import the file again.")
        return jpeg


def read(
    database: Database,
    book: Book | None,
    names: Mapping[str, Sequence[str | None]],
    album: Album | None,
    on_progress: OnProgress | None,
) -> Pictures:
    """Decode the pictures that these cells name. A file that the book has had keeps its digest."""
    held: list[HeldPhoto] = []
    if book and names:
        with database.read() as tx:
            held = held_photos.of_book(tx, book)
    known = {
        file_digest: photo.digest
        for photo in held
        for file_digest in (photo.file_digest or photo.digest, photo.digest)
    }
    brought, faults = {}, {}
    for key, cells in names.items():
        texts = dict.fromkeys(filter(None, cells))
        outcomes = album.read(texts, known, on_progress) if album else {}
        for position, text in enumerate(cells):
            outcome = outcomes.get(text, MISSING) if text else None
            if isinstance(outcome, Picture):
                brought[key, position] = outcome
            elif outcome:
                faults[key, position] = outcome
    return _with_exported_known(database, Pictures(album, names, brought, faults, held))


def _with_exported_known(database: Database, pictures: Pictures) -> Pictures:
    """Give its digest back to each of the book's photos that an export has stripped of its tags."""
    brought = dict(pictures.brought)
    with database.read() as tx:
        for place, picture in pictures.brought.items():
            for photo in pictures.namesakes(place):
                # One that came from a file never had tags.
                if photo.file_digest or photo.digest == picture.digest:
                    continue
                key = {"record_id": photo.record_id, "digest": photo.digest}
                exported = jpegs.without_tags(
                    tx.scalar(select(StoredPhoto.jpeg).filter_by(**key)) or b""
                )
                if hashlib.sha256(exported).hexdigest() == picture.file_digest:
                    brought[place] = picture._replace(digest=photo.digest)
    return replace(pictures, brought=brought)
