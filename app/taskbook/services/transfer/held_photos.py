"""The photos that a book has, and the names by which a file's cells may call them."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from sqlalchemy import and_, select
from sqlalchemy.orm import Session

from taskbook.services.books import usable
from taskbook.sheets import members
from taskbook.spec.text import folded
from taskbook.tables import Book, PhotoOrigin, Record, RecordStatus, Revision, StoredPhoto

READ_AT_ONCE = 2000
EXPORT_FOLDER = "photos"
LONGEST_STEM = 50
DIGITS_OF_A_DIGEST = 16


class HeldPhoto(NamedTuple):
    record_id: int
    digest: str
    name: str | None  # None unless it was imported.
    file_digest: str | None
    is_current: bool  # False if only an earlier revision or a conflict has it.
    is_withdrawn: bool

    @property
    def names(self) -> set[str]:
        """What its own file and our exports call it, each as `comparable` gives it."""
        exported = {export_name(self.digest, name) for name in (self.name, None)}
        return set(map(comparable, {self.digest, self.name or self.digest, *exported}))


def comparable(name: str) -> str:
    return folded("/".join(members.split(name)))


def export_name(digest: str, name: str | None) -> str:
    """Return a photo's path in an export: one that any system takes, and no other photo has.

    >>> export_name("ab" * 32, "May/Leaf 7.PNG"), export_name("ab" * 32, None)
    ('photos/Leaf_7-abababababababab.jpg', 'photos/abababababababab.jpg')
    """
    mark = digest[:DIGITS_OF_A_DIGEST]
    stem = PurePosixPath(*members.split(name or "")).stem.removesuffix(mark)
    safe = re.sub(r"[^\w-]+", "_", stem)[:LONGEST_STEM].strip("_-")
    return f"{EXPORT_FOLDER}/{safe}-{mark}.jpg" if safe else f"{EXPORT_FOLDER}/{mark}.jpg"


def safe_file_name(name: str) -> str:
    """Return a recording's name as any system takes it.

    >>> safe_file_name("../my call: 1.m4a")
    'my_call_1.m4a'
    """
    return re.sub(r"[^\w.-]+", "_", name).lstrip("._") or "file"


def of_book(tx: Session, book: Book) -> list[HeldPhoto]:
    """Return every record's photos: first those in use, and each kind in the order of entry."""
    its_origin = and_(
        PhotoOrigin.record_id == StoredPhoto.record_id, PhotoOrigin.digest == StoredPhoto.digest
    )
    stored = (
        select(
            Record.id,
            StoredPhoto.digest,
            PhotoOrigin.name,
            PhotoOrigin.file_digest,
            Revision.values,
            Record.status,
        )
        .select_from(Record)
        .join(Revision, usable.CURRENT_REVISION)
        .join(StoredPhoto, StoredPhoto.record_id == Record.id)
        .outerjoin(PhotoOrigin, its_origin)
        .where(Record.book_id == book.id, Record.status != RecordStatus.STAGED)
        .execution_options(yield_per=READ_AT_ONCE)
    )
    held = [
        HeldPhoto(
            record_id,
            digest,
            name,
            file_digest,
            is_current=digest in values.values(),
            is_withdrawn=status is RecordStatus.WITHDRAWN,
        )
        for record_id, digest, name, file_digest, values, status in tx.execute(stored)
    ]
    return sorted(
        held, key=lambda photo: (photo.is_withdrawn, not photo.is_current, photo.record_id)
    )
