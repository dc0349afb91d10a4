"""The features of a book's photos, which the worker makes once and a model reads."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.methods.arrays import Floats
from taskbook.spec import Spec, Values
from taskbook.spec.pictures import ENCODER, EncodedPhoto
from taskbook.tables import PhotoFeatures, Record, RecordStatus, StoredPhoto

STORED_TYPE = "<f2"


def store(
    tx: Session,
    book_id: int,
    digest: str,
    features: Floats | None,
    asked_at: datetime | None = None,
) -> None:
    """Keep a photo's features, unless the book has them. None is for one that cannot be decoded."""
    packed = None if features is None else features.astype(STORED_TYPE).tobytes()
    new = db.upsert(tx, PhotoFeatures).values(
        book_id=book_id, encoder=ENCODER, digest=digest, features=packed, asked_at=asked_at
    )
    tx.execute(new.on_conflict_do_nothing())


def find(tx: Session, book_id: int, digests: Iterable[str]) -> dict[str, EncodedPhoto]:
    """Return, by digest, those of these photos that have been encoded."""
    read = find_read(tx, book_id, digests)
    return {digest: photo for digest, photo in read.items() if photo}


def find_read(tx: Session, book_id: int, digests: Iterable[str]) -> dict[str, EncodedPhoto | None]:
    """Like `find`, but with None for each photo that has turned out not to be decodable."""
    query = select(PhotoFeatures.digest, PhotoFeatures.features).filter_by(
        book_id=book_id, encoder=ENCODER
    )
    return {
        digest: EncodedPhoto.of(digest, np.frombuffer(packed, STORED_TYPE)) if packed else None
        for some in db.slices(sorted(set(digests)))
        for digest, packed in tx.execute(query.where(PhotoFeatures.digest.in_(some)))
    }


def attach(
    tx: Session, book_id: int, spec: Spec, cases: Sequence[Mapping[str, Any]]
) -> list[Values]:
    """Return the cases as a model reads them.

    A photo that cannot be decoded becomes a gap. One that is not yet encoded stays a bare digest,
    which `is_ready` tells.
    """
    keys = [parameter.key for parameter in spec.photo_parameters]
    read = find_read(tx, book_id, (case[key] for case in cases for key in keys if case.get(key)))
    attached = [dict(case) for case in cases]
    for case in attached:
        for key in keys:
            if case.get(key) not in read:
                continue
            if photo := read[case[key]]:
                case[key] = photo
            else:
                del case[key]
    return attached


def is_ready(spec: Spec, attached: Mapping[str, Any]) -> bool:
    """Return False for a case from `attach` that no model may read yet, as its photo waits."""
    photos = (attached.get(parameter.key) for parameter in spec.photo_parameters)
    return all(isinstance(photo, EncodedPhoto) for photo in photos if photo)


def lock(tx: Session, book_id: int) -> None:
    """Keep the deleting of unused features apart from relying on them. Lock records first."""
    db.lock(tx, f"photo features {book_id}")


def of_a_record(book_id: int) -> ColumnElement[bool]:
    """Match the features of the photos of the book's records, but for withdrawn ones."""
    standing = (Record.book_id == book_id) & (Record.status != RecordStatus.WITHDRAWN)
    return PhotoFeatures.digest.in_(select(StoredPhoto.digest).join(Record).where(standing))


def delete_unused(tx: Session, book_id: int, *conditions: ColumnElement[bool]) -> None:
    """Delete those of the book's features that meet the conditions and are of no record's photo."""
    lock(tx, book_id)
    unused = delete(PhotoFeatures).filter_by(book_id=book_id).where(~of_a_record(book_id))
    tx.execute(unused.where(*conditions), execution_options=db.UNSYNCHRONISED)
