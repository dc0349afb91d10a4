"""A photo, taken on a terminal or imported."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from taskbook.methods.arrays import Floats
from taskbook.spec.columns import ModelColumn, PhotoColumn
from taskbook.spec.fields.base import BadValue, Control, EncodableField, kind
from taskbook.spec.pictures import FEATURES, EncodedPhoto

MAX_CHARACTERS = 2_000_000
UPLOAD = re.compile(
    r"data:image/(?:jpeg;base64,/9j/|png;base64,iVBO|webp;base64,UklG)[A-Za-z0-9+/]*={0,2}"
)
DIGEST = re.compile(r"[0-9a-f]{64}")


@kind
class Photo(EncodableField):
    """Arrives as a data URL, and is stored as the digest that names its JPEG."""

    type: Literal["photo"] = "photo"

    names_a_file = True
    fits_the_table = False

    def check(self, value: object) -> str:
        if isinstance(value, str):
            if len(value) > MAX_CHARACTERS:
                raise BadValue("too_long", "This photo is larger than 1.5 MB.")
            is_whole_base64 = len(value.partition(",")[2]) % 4 == 0
            if DIGEST.fullmatch(value) or (UPLOAD.fullmatch(value) and is_whole_base64):
                return value
        raise BadValue("not_photo", "This is not a JPEG, PNG or WebP photo.")

    def split_file(self, value: str) -> tuple[str, bytes | None]:
        """Return the digest and the file as it was sent, or no file if the value is a digest."""
        if DIGEST.fullmatch(value):
            return value, None
        file = base64.b64decode(value.partition(",")[2])
        return hashlib.sha256(file).hexdigest(), file

    @property
    def control(self) -> Control:
        """A form carries the digest. A new photo comes beside it, as a file."""
        return Control("hidden")

    @cached_property
    def columns(self) -> list[ModelColumn]:
        return [
            PhotoColumn(f"{self.key}.feature{place + 1}", self.name, place)
            for place in range(FEATURES)
        ]

    def to_columns(self, values: Sequence[str | None]) -> Floats:
        """Return each photo's features. A bare digest is a gap."""
        codes = np.full((len(values), FEATURES), np.nan)
        for row, photo in zip(codes, values, strict=True):
            if isinstance(photo, EncodedPhoto):
                row[:] = photo.features
        return codes
