"""A network's first layer, worked out without making its ramps.

Between two knots the ramps are straight lines, and so is what they add to the layer's sums. Two
rows of a table then stand for a column's many features.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from taskbook.methods.arrays import Floats, Ints
from taskbook.model.encoder_parts import Ramps
from taskbook.model.encoding import Encoder


class KnotTable:
    """`weight` (members, features, neurons) and `bias` (members, 1, neurons) are the layer's."""

    def __init__(self, encoder: Encoder, weight: Floats, bias: Floats) -> None:
        self._ramps = [part for part in encoder.parts if isinstance(part, Ramps)]
        self._plain = Encoder(parts=encoder.parts[: -len(self._ramps)])
        self._members = len(weight)
        side_by_side = np.hstack(list(weight))
        self._plain_weight, of_ramps = np.split(side_by_side, [self._plain.feature_count])
        # Ramps make as many features as they have knots.
        knot_counts = np.array([part.feature_count for part in self._ramps])
        self._first_rows = (np.cumsum(knot_counts) - knot_counts).astype(np.int32)
        self._last_bins = (knot_counts - 2).astype(np.int32)
        pairs = zip(self._ramps, np.split(of_ramps, self._first_rows[1:]), strict=True)
        self._table = np.vstack([part.apply(np.array(part.knots)) @ rows for part, rows in pairs])
        # A case's shares of one column's knots add up to 1, so this adds the bias once.
        self._table[: knot_counts[0]] += bias.ravel()

    def apply(self, x: Floats, size: int) -> Iterator[tuple[Floats, Floats]]:
        """Yield the plain features and the sums (members, rows, neurons), `size` rows at a time."""
        x = np.asfortranarray(x)
        plain = self._plain.apply(x)
        knots, shares = self._between_knots(x)
        for start in range(0, max(len(x), 1), size):
            rows = slice(start, start + size)
            count = len(plain[rows])
            row_starts = np.arange(count + 1, dtype=np.int32) * knots.shape[1]
            mixture = sparse.csr_array(
                (shares[rows].ravel(), knots[rows].ravel(), row_starts),
                shape=(count, len(self._table)),
            )
            sums = mixture @ self._table
            sums += plain[rows] @ self._plain_weight
            neurons = sums.shape[1] // self._members
            yield plain[rows], sums.reshape(count, self._members, neurons).swapaxes(0, 1)

    def _between_knots(self, x: Floats) -> tuple[Ints, Floats]:
        """Return, by case, the table's rows on either side of each value, and their shares."""
        passed = np.array([part.bins_passed(x[:, part.source]) for part in self._ramps]).T
        bins = np.minimum(passed.astype(np.int32), self._last_bins)
        along = (passed - bins).astype(np.float32)
        below = self._first_rows + bins
        return np.hstack([below, below + 1]), np.hstack([1 - along, along])
