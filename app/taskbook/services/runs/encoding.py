"""The photo encoder in this process: loading it once, and putting a photo through it."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from taskbook.db import Database
from taskbook.messages import Setback
from taskbook.methods.arrays import Floats
from taskbook.services.runs import encoder_files, photo_progress
from taskbook.services.runs.encoder_files import ShowShare
from taskbook.spec import jpegs
from taskbook.spec.fields.base import BadValue
from taskbook.spec.pictures import FEATURES
from taskbook.tables import PhotoReading

if TYPE_CHECKING:
    from taskbook.training.photo_encoder import PhotoEncoder

NO_DIRECTIONS = np.empty((0, FEATURES))
SECONDS_BETWEEN_SHARES = 1

_loaded: "PhotoEncoder | None" = None


class Encoded(NamedTuple):
    """What `PhotoEncoder.read` returns."""

    features: Floats
    maps: Floats


def load(
    db: Database, book_id: int, on_download: Callable[[], None] | None = None
) -> "PhotoEncoder":
    """Return the encoder, or raise `Setback`. The book's pages are told how getting it goes."""
    global _loaded
    if _loaded is None:
        try:
            folder = encoder_files.folder(db.settings, _noting_share(db, book_id, on_download))
        except Setback as setback:
            with db.write() as tx:
                photo_progress.note_trouble(tx, book_id, setback.cause)
            raise
        _clear_hindrance(db, book_id)
        # Only now, as it loads torch, which the web process must never do.
        from taskbook.training import photo_encoder

        photo_encoder.run_quietly_on_one_core()
        _loaded = photo_encoder.PhotoEncoder(folder)
    _clear_hindrance(db, book_id)
    return _loaded


def unload() -> None:
    global _loaded
    _loaded = None


def encode(
    encoder: "PhotoEncoder", jpeg: bytes, directions: Floats = NO_DIRECTIONS
) -> Encoded | None:
    """Return what the encoder makes of a photo, or None if that cannot be decoded."""
    try:
        upright = jpegs.normalised(jpeg)
    except BadValue:
        return None
    return Encoded(*encoder.read(upright, directions))


def _clear_hindrance(db: Database, book_id: int) -> None:
    with db.read() as tx:
        reading = tx.get(PhotoReading, book_id)
    if photo_progress.hindrance(reading):
        with db.write() as tx:
            photo_progress.clear_trouble(tx, book_id)


def _noting_share(db: Database, book_id: int, then: Callable[[], None] | None) -> ShowShare:
    next_at = 0.0

    def note(share: float) -> None:
        nonlocal next_at
        if time.monotonic() < next_at:
            return
        with db.write() as tx:
            photo_progress.locked(tx, book_id).downloaded = share
        next_at = time.monotonic() + SECONDS_BETWEEN_SHARES
        if then:
            then()

    return note
