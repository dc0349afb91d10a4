"""Numbers that are easy to say, for thresholds and summaries."""

import math
from itertools import count


def roundest(above: float, up_to: float) -> float:
    """Return the number with the fewest digits that is over `above` and at most `up_to`.

    >>> roundest(6.41, 6.58), roundest(2, 3), roundest(-0.3, 0.2), roundest(1130, 1320)
    (6.5, 3.0, 0.0, 1200.0)
    """
    if above >= up_to:
        return float(up_to)
    middle = (above + up_to) / 2
    for decimals in count(-1 - math.floor(math.log10(max(abs(above), abs(up_to))))):
        halves = round(round(2 * middle, decimals) / 2, decimals + 1)
        for candidate in (round(middle, decimals), round(up_to, decimals), halves):
            if above < candidate <= up_to:
                return float(candidate) + 0.0  # Never -0.0.
        if round(middle, decimals) == middle:
            break
    return float(up_to)
