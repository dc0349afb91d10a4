"""A model's answers for the same rows with a few columns changed.

A run asks for that once or twice a parameter. Encoding every column afresh each time would make
its cost grow with the square of the book's width.
"""

import numpy as np

from taskbook.methods.arrays import Flags, Floats
from taskbook.model.network import Layer, Model


class Variations:
    def __init__(self, model: Model, x: Floats) -> None:
        self._model = model
        self._x = x
        self._scored = model.encoder.with_scores(x)
        self._features = model.encoder.apply(x)
        # The layers that read features: the skip, and the first if there is one.
        self._layers = model.network.all_layers[:2]
        self._sums = [layer.apply(self._features[:, : layer.input_count]) for layer in self._layers]

    def outputs(self, x: Floats) -> Floats:
        """Return the network's outputs (members, rows, outputs) for other codes in those rows."""
        encoder = self._model.encoder
        is_changed = _differs(x, self._x)
        scored = self._scored.copy()
        scored[:, : x.shape[1]] = x
        for table in encoder.scores:
            if is_changed[table.sources].any():
                scored[:, encoder.score_columns(table, x.shape[1])] = table.apply(x)

        is_changed = _differs(scored, self._scored)
        places = np.flatnonzero(is_changed[encoder.sources])
        parts = (part for part in encoder.parts if is_changed[part.source])
        features = [part.apply(scored[:, part.source]) for part in parts]
        changes = np.hstack([self._features[:, :0], *features], dtype=np.float32)
        changes -= self._features[:, places]

        def moved(layer: Layer, sums: Floats) -> Floats:
            is_read = places < layer.input_count
            return np.asarray(sums + changes[:, is_read] @ layer.working_weight[:, places[is_read]])

        straight, *hidden = map(moved, self._layers, self._sums)
        return straight + self._model.network.onward(hidden[0]) if hidden else straight


def _differs(first: Floats, second: Floats) -> Flags:
    """Return which columns differ in some row. A gap is equal to a gap."""
    return np.asarray(((first != second) & ~(np.isnan(first) & np.isnan(second))).any(axis=0))
