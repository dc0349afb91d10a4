"""Finds the records of a book's sample that have the same picture, if only as a resized copy."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from taskbook.methods import copies
from taskbook.model.dataset import Example
from taskbook.services.books import usable
from taskbook.services.records import photo_features, subjects
from taskbook.tables import Book, Record, Revision

# By a record's id, and then by the key of each photo that it has: a number for the picture.
Pictures = dict[int, dict[str, int]]


def numbered(tx: Session, book: Book) -> Pictures:
    """Return the sample's pictures. One that is not yet encoded is known only by its digest."""
    return _numbered(tx, book, _sample(tx, book))


def sharing(tx: Session, book: Book) -> list[Example]:
    """Return the records, settled or not, whose picture another has too: `Dataset.of`'s copies."""
    records = _sample(tx, book)
    pictures = _numbered(tx, book, records)
    uses = Counter(picture for own in pictures.values() for picture in set(own.values()))
    shared = [
        record
        for record in records
        if any(uses[picture] > 1 for picture in pictures[record.id].values())
    ]
    if not shared:
        return []
    first_spellings = subjects.first_spellings(tx, book)
    cases = photo_features.attach(tx, book.id, book.spec, [record.entered for record in shared])
    return [
        Example(case, {}, record.id, first_spellings.get(record.subject))
        for record, case in zip(shared, cases, strict=True)
    ]


def _sample(tx: Session, book: Book) -> Sequence[Row[*tuple[Any, ...]]]:
    if not book.spec.photo_parameters:
        return []
    return tx.execute(
        select(Record.id, Record.subject, Revision.values.label("entered"))
        .join(Revision, usable.CURRENT_REVISION)
        .where(usable.in_sample(book))
        .order_by(Record.id)
    ).all()


def _numbered(tx: Session, book: Book, records: Sequence[Row[*tuple[Any, ...]]]) -> Pictures:
    keys = [parameter.key for parameter in book.spec.photo_parameters]
    digests = {
        record.id: {key: record.entered[key] for key in keys if record.entered.get(key)}
        for record in records
    }
    given = {digest for own in digests.values() for digest in own.values()}
    encoded = photo_features.find(tx, book.id, given)
    numbers = {digest: at for at, digest in enumerate([*encoded, *sorted(given - encoded.keys())])}
    if encoded:
        firsts = copies.pictures(np.array([photo.features for photo in encoded.values()]))
        numbers.update(zip(encoded, firsts.tolist(), strict=True))
    return {
        record_id: {key: numbers[digest] for key, digest in own.items()}
        for record_id, own in digests.items()
    }
