"""The features of a book's photos, which the worker makes once and a model reads."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.methods.arrays import Floats
from taskbook.spec import Spec, Values
from taskbook.spec.pictures import ENCODER, EncodedPhoto
from taskbook.tables import PhotoFeatures

STORED_TYPE = "<f2"


def store(tx: Session, book_id: int, digest: str, features: Floats) -> None:
    """Keep a photo's features, unless the book has them."""
    packed = features.astype(STORED_TYPE).tobytes()
    new = db.upsert(tx, PhotoFeatures).values(
        book_id=book_id, encoder=ENCODER, digest=digest, features=packed
    )
    tx.execute(new.on_conflict_do_nothing())


def find(tx: Session, book_id: int, digests: Iterable[str]) -> dict[str, EncodedPhoto]:
    """Return, by digest, those of these photos that have been encoded."""
    query = select(PhotoFeatures.digest, PhotoFeatures.features).filter_by(
        book_id=book_id, encoder=ENCODER
    )
    return {
        digest: EncodedPhoto.of(digest, np.frombuffer(packed, STORED_TYPE))
        for some in db.slices(sorted(set(digests)))
        for digest, packed in tx.execute(query.where(PhotoFeatures.digest.in_(some)))
    }


def attach(
    tx: Session, book_id: int, spec: Spec, cases: Sequence[Mapping[str, Any]]
) -> list[Values]:
    """Return the cases as a model reads them. A photo not yet encoded stays a bare digest."""
    keys = [parameter.key for parameter in spec.photo_parameters]
    found = find(tx, book_id, (case[key] for case in cases for key in keys if case.get(key)))
    return [
        {**case, **{key: found[case[key]] for key in keys if case.get(key) in found}}
        for case in cases
    ]
