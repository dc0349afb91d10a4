"""How alike photos look, by the features that an encoder made of them."""

import numpy as np

from taskbook.methods.arrays import Floats


def unit(features: Floats) -> Floats:
    """Return rows whose dot product is 1 for the same photo, and less the less alike two look.

    `features` is (photos, features). Each row is worked out alone, and a gap stays one.

    >>> rows = unit(np.array([[3.0, 4.0], [6.0, 8.0]]))
    >>> round(float(rows[0] @ rows[1]), 3)
    1.0
    """
    rows = np.asarray(features, np.float32)
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1))
