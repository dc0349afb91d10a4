"""A book whose model reads photos, and a stand-in for the encoder that goes by colours."""

import io

import numpy as np
from PIL import Image

from tests.support import photos
from tests.support.samples import train_here

HEIGHT = {"key": "height", "type": "number", "min": 0, "max": 10, "required": False}
PLOT = {"key": "plot", "type": "subject"}
RECORDS = 45
PATCHES = (6, 8)
COLOURS = {kind: colour for kind, colour in photos.SPOTS.items() if colour}
COLOURS[photos.STRANGE] = (20, 40, 220)


class ColourEncoder:
    """Tells the drawn photos by their colours, even after a browser has saved one anew."""

    def __init__(self):
        self.count = 0

    def read(self, jpeg, directions):
        self.count += 1
        pixels = np.asarray(Image.open(io.BytesIO(jpeg)).convert("RGB"), float)
        near = {kind: np.abs(pixels - colour).max(axis=2) < 20 for kind, colour in COLOURS.items()}
        kind = next((kind for kind in near if near[kind].mean() > 0.005), "healthy")
        features = photos.features(kind, number=1000)
        spots = Image.fromarray(near.get(kind, np.ones((2, 2), bool)).astype(np.float32))
        share = np.asarray(spots.resize(PATCHES[::-1], Image.Resampling.BOX))
        adds = directions @ (features - photos.features("healthy", number=1000))
        return features, adds[:, None, None] * share


def trained_leaves(site):
    """Return a book of a photo and a height, with its records. Only the photo tells the stress."""
    parameters = [*photos.FIELDS["parameters"], HEIGHT]
    book = site.create_book(**photos.FIELDS | {"parameters": parameters, "context": [PLOT]})
    kinds = list(map(photos.kind_of, range(RECORDS)))
    book.records = book.fill(
        [
            ({"leaf": photos.data_url(kind, at), "height": at % 7}, {"stress": kind})
            for at, kind in enumerate(kinds)
        ]
    )
    book_id = book.row().id
    with site.db.write() as tx:
        for at, kind in enumerate(kinds):
            photos.store_features(tx, book_id, kind, at)
    assert train_here(book)["status"] == "finished"
    return book
