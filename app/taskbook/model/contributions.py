"""Each parameter's share in a model's prediction for a case."""

from collections.abc import Iterator

import numpy as np

from taskbook.methods import shapley
from taskbook.methods.arrays import Flags, Floats
from taskbook.model import coding
from taskbook.model.network import Layer, Model, in_slices


def contributions(model: Model, x: Floats, typical: Floats, left_out: Flags) -> Iterator[Floats]:
    """Yield each parameter's Shapley value (parameters, outputs) in each case's prediction.

    They add up to the difference from the prediction for the `typical` codes. Those have the
    case's gaps that are `left_out` (rows, parameters), which so get no share.
    """
    for rows, lacking in zip(in_slices(x), in_slices(left_out), strict=True):
        patterns, pattern_of_row = np.unique(lacking, axis=0, return_inverse=True)
        typicals = np.where(patterns[:, model.spec.column_owners], np.nan, typical)
        # One row takes almost as long to encode as many do.
        features = model.encoder.apply(np.vstack([typicals, rows]))
        for row, pattern in enumerate(pattern_of_row.ravel()):
            shares = _shares(model, rows[row], features[len(patterns) + row], features[pattern])
            shares[lacking[row]] = 0  # Exactly, despite rounding.
            yield shares


def _shares(model: Model, codes: Floats, case_features: Floats, typical_features: Floats) -> Floats:
    changes = model.is_owner * (case_features - typical_features)

    def sums(layer: Layer, from_case: Flags) -> Floats:
        """Return a layer's sums for each mixture, to which each parameter adds its own part."""
        read = slice(layer.input_count)
        parts = changes[:, read] @ layer.working_weight
        typical_sums = layer.apply(typical_features[None, read])
        return np.asarray(typical_sums + from_case.astype(parts.dtype) @ parts)

    def predict_mixtures(from_case: Flags) -> Floats:
        outputs = sums(model.network.skip, from_case)
        if model.network.layers:
            outputs = outputs + model.network.onward(sums(model.network.layers[0], from_case))
        return model.read(outputs)

    shares = shapley.values(predict_mixtures, model.spec.n)
    # A parameter that does not apply is a gap because of its parent, which takes the credit.
    for condition in reversed(coding.conditions(model.spec)):
        if not condition.holds(codes[None])[0]:
            shares[condition.parent] += shares[condition.parameter]
            shares[condition.parameter] = 0
    return shares
