"""A photo as a model reads it: a row of features, which a pretrained encoder makes of it."""

from typing import Self

from taskbook.methods.arrays import Floats

ENCODER_MODEL = "facebook/dinov2-small"
ENCODER_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
# Stored features and bundles are labelled with this. Its last part numbers our own recipe.
# With a new one, raise `EDITION` in `model/report.py`, so that every book is trained again.
ENCODER = f"{ENCODER_MODEL}@{ENCODER_REVISION}/1"
FEATURES = 1600


class EncodedPhoto(str):
    """A photo's digest that also carries its features. In JSON it is the digest alone."""

    features: Floats
    # If it was encoded for an answer: the maps that `PhotoEncoder.read` gave.
    maps: Floats | None = None

    @classmethod
    def of(cls, digest: str, features: Floats) -> Self:
        photo = cls(digest)
        photo.features = features
        return photo
