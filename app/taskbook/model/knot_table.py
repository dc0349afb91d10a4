"""A network's first layer, worked out without making its ramps.

Between two knots the ramps are straight lines, and so is what they add to the layer's sums. Two
rows of a table then stand for a column's many features.
"""

import numpy as np
from scipy import sparse

from taskbook.methods.arrays import Floats
from taskbook.model.encoder_parts import Ramps
from taskbook.model.encoding import Encoder


class KnotTable:
    """`weight` is the layer's, as (members, features, neurons)."""

    def __init__(self, encoder: Encoder, weight: Floats) -> None:
        self._ramps = [part for part in encoder.parts if isinstance(part, Ramps)]
        self._plain = Encoder(parts=encoder.parts[: -len(self._ramps)])
        self._members = len(weight)
        side_by_side = np.hstack(list(weight))
        self._plain_weight, of_ramps = np.split(side_by_side, [self._plain.feature_count])
        # Ramps make as many features as they have knots.
        knot_counts = np.array([part.feature_count for part in self._ramps])
        self._first_rows = np.cumsum(knot_counts) - knot_counts
        self._last_bins = knot_counts - 2
        pairs = zip(self._ramps, np.split(of_ramps, self._first_rows[1:]), strict=True)
        self._table = np.vstack([part.apply(np.array(part.knots)) @ rows for part, rows in pairs])

    def apply(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the features but for the ramps, and the sums (members, rows, neurons)."""
        passed = np.column_stack([part.bins_passed(x[:, part.source]) for part in self._ramps])
        bins = np.minimum(passed.astype(np.int32), self._last_bins)
        along = (passed - bins).astype(np.float32)
        knots = np.hstack([self._first_rows + bins, self._first_rows + bins + 1])
        shares = sparse.csr_array(
            (
                np.hstack([1 - along, along]).ravel(),
                knots.ravel(),
                np.arange(len(x) + 1) * knots.shape[1],
            ),
            shape=(len(x), len(self._table)),
        )
        plain = self._plain.apply(x)
        sums = shares @ self._table
        sums += plain @ self._plain_weight
        neurons = sums.shape[1] // self._members
        return plain, sums.reshape(len(x), self._members, neurons).swapaxes(0, 1)
