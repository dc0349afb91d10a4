"""Small drawn photos of three kinds of leaf, with made-up features, so that no encoder is loaded.

A photo is known by its kind and a number. The same two always give the same picture and features.
"""

import base64
import hashlib
import io
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from taskbook.services.records import photo_features
from taskbook.spec.pictures import FEATURES, EncodedPhoto

SPOTS = {"healthy": None, "rust": (235, 140, 20), "miner": (70, 40, 20)}
KINDS = list(SPOTS)
STRANGE = "strange"  # A fourth kind, which is no leaf.
FIELDS = {
    "parameters": [{"key": "leaf", "type": "photo"}],
    "targets": [{"key": "stress", "type": "choice", "levels": KINDS}],
}
SIZE = (160, 120)
# Photos of one kind differ in so many ways, beside their noise.
WAYS = 6


def kind_of(number):
    """Return each kind in turn."""
    return KINDS[number % len(KINDS)]


@cache
def jpeg(kind, number=0):
    random = _random(kind, number)
    image = Image.new("RGB", SIZE, tuple(random.integers(200, 256, 3).tolist()))
    draw = ImageDraw.Draw(image)
    left, top, right, bottom = random.integers(2, 28, 4).tolist()
    outline = (left, top, SIZE[0] - right, SIZE[1] - bottom)
    if kind == STRANGE:
        draw.rectangle(outline, fill=(20, 40, 220))
    else:
        draw.ellipse(outline, fill=(40, int(random.integers(110, 170)), 50))
    for _ in range(5 if SPOTS.get(kind) else 0):
        centre = (int(random.integers(50, 110)), int(random.integers(42, 78)))
        draw.circle(centre, int(random.integers(5, 10)), fill=SPOTS[kind])
    file = io.BytesIO()
    image.save(file, "JPEG")
    return file.getvalue()


def data_url(kind, number=0):
    """Return the photo as a terminal sends it."""
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(kind, number)).decode()


def digest(kind, number=0):
    return hashlib.sha256(jpeg(kind, number)).hexdigest()


def features(kind, number=0):
    """Return features that tell the kinds well apart, rounded as stored ones are."""
    random = _random(kind, number)
    leaf, *ways = np.random.default_rng(0).normal(size=(1 + WAYS, FEATURES))
    of_kind = np.random.default_rng(_seed(kind)).normal(size=FEATURES)
    centre = 1.5 * of_kind if kind == STRANGE else leaf + 0.5 * of_kind
    varied = random.normal(0, 0.15, WAYS) @ ways + random.normal(0, 0.3, FEATURES)
    return (centre + varied).astype(np.float16).astype(float)


def encoded(kind, number=0):
    """Return the photo as a model reads it."""
    return EncodedPhoto.of(digest(kind, number), features(kind, number))


def store_features(tx, book_id, kind, number=0, under=None):
    """Store a photo's features as the worker would, `under` another digest if it was saved anew."""
    photo_features.store(tx, book_id, under or digest(kind, number), features(kind, number))


def rows(count):
    """Return (values, verdicts) pairs for `FIELDS`, as `models.dataset` takes them."""
    return [({"leaf": encoded(kind_of(at), at)}, {"stress": kind_of(at)}) for at in range(count)]


def _seed(kind):
    return 1 + [*KINDS, STRANGE].index(kind)


def _random(kind, number):
    return np.random.default_rng([_seed(kind), 1 + number])
