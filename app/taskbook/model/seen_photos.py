"""What training saw of a photo field, so that a photo unlike any of them gets no decision."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel

from taskbook.messages import Message
from taskbook.messages.answers import PhotoUnlikeAny, TooFewPhotos
from taskbook.methods import copies, novelty
from taskbook.methods.arrays import Flags, Floats
from taskbook.model.packed import Packed
from taskbook.spec import EncodableField
from taskbook.spec.columns import ModelColumn

# With fewer different pictures than this, a model ignores the field.
FEWEST_PICTURES = 4


class UsualPhotos(BaseModel):
    """A `novelty.Summary` of the photos' features, with its limit."""

    centre: Packed
    directions: Packed
    limit: float

    def excludes(self, features: Floats) -> Flags:
        """Return which rows of (photos, features) are unlike them. A gap is not."""
        summary = novelty.Summary(self.centre.array, self.directions.array)
        return summary.distances(features) > self.limit


class SeenPhotos(BaseModel):
    """A photo's first column, which speaks for all of them, as in `seen.py`. It holds no photo."""

    kind: Literal["photos"] = "photos"
    typical: float | None = None  # Unused: the typical photo is the centre of the usual.
    pictures: int = 0
    usual: UsualPhotos | None = None  # None if there were too few.

    @classmethod
    def of(cls, features: Floats) -> Self:
        """Summarise the training rows' (rows, features)."""
        different = features[copies.originals(features)]
        if len(different) < FEWEST_PICTURES:
            return cls(pictures=len(different))
        centre, directions = map(Packed.of, novelty.summarise(different))
        usual = UsualPhotos(centre=centre, directions=directions, limit=novelty.limit(different))
        return cls(pictures=len(different), usual=usual)

    def covers(self, codes: Sequence[float]) -> bool:
        if self.usual is None or np.isnan(codes[0]):
            return False
        return not self.usual.excludes(np.array([codes]))[0]

    def describe(self, column: ModelColumn) -> str:
        return f"{self.pictures:,} {'picture' if self.pictures == 1 else 'different pictures'}"

    def warning(
        self, parameter: EncodableField, value: object, column: ModelColumn, code: float
    ) -> Message:
        kind = PhotoUnlikeAny if self.usual else TooFewPhotos
        return kind(key=parameter.key, name=parameter.name)
