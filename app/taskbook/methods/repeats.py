"""How much less rows say when several are of one subject."""

import numpy as np

from taskbook.methods.arrays import Floats, Ints


def design_effect(contrast: Floats, y: Floats, groups: Ints) -> float:
    """Return how many rows are worth one independent row, in relating `contrast` to `y`.

    It is 1 unless both are alike within groups. `groups` are numbered from 0.
    """
    sizes = np.bincount(groups)
    pairs_a_row = float(sizes @ (sizes - 1)) / len(groups)
    if not pairs_a_row:
        return 1.0
    correlation = min(_excess(y, groups) / pairs_a_row, 1)
    return 1 + correlation * _excess(contrast, groups)


def _excess(values: Floats, groups: Ints) -> float:
    """Return by what share the groups' sums vary more than those of unrelated rows would."""
    centred = values - values.mean()
    sums = np.bincount(groups, centred)
    squares = float(centred @ centred)
    return max(float(sums @ sums) / squares - 1, 0) if squares else 0.0
