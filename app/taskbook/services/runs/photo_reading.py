"""Encoding photos that are asked about, and belong to no record."""

from collections.abc import Sequence

from taskbook.db import Database
from taskbook.methods.arrays import Floats
from taskbook.spec.pictures import EncodedPhoto
from taskbook.tables import Book


def read_now(
    db: Database, book: Book, jpegs: Sequence[bytes], weigh: Floats | None = None
) -> list[EncodedPhoto]:
    """Have the worker encode photos, and wait. Call it outside any transaction.

    It refuses in words if there is no worker or encoder, or too many wait. The features are kept
    for at least an hour, for `photo_features.attach`, and the JPEGs are not.
    `weigh` is the `directions` of `PhotoEncoder.read`, whose maps come back as `EncodedPhoto.maps`.
    """
    raise NotImplementedError


def read_here(db: Database, book: Book, jpegs: Sequence[bytes]) -> list[EncodedPhoto]:
    """Like `read_now`, but in this process, which must not be the web's."""
    raise NotImplementedError
