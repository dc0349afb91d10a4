"""An answer in words: named stretches of a number's scale, or advice for each level."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import StringConstraints

from taskbook.spec.declaration import Declaration
from taskbook.spec.numbers import Bound
from taskbook.spec.text import Line, Lines, Name, Paragraph, Paragraphs

MAX_BANDS = 50


class Band(Declaration):
    """A number's band reaches `up_to` a value, or else to the end. A choice's is one `level`.

    `names` and `advices` translate its name and advice.
    """

    name: Line = ""
    names: Lines = {}
    up_to: Bound | None = None
    level: bool | Name | None = None
    advice: Paragraph = ""
    advices: Paragraphs = {}
    media: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")] | None = None


def in_order(bands: Sequence[Band]) -> list[Band]:
    """Return the bands from the lowest to the one with no end."""
    return sorted(bands, key=lambda band: (band.up_to is None, band.up_to or 0))


def band_of(bands: Sequence[Band], value: Any) -> Band | None:
    """Return the band that an answer's value falls in, if any.

    >>> band_of([Band(name="high"), Band(name="low", up_to=5)], 5.0).name
    'low'
    """
    if not isinstance(value, float):
        return next((band for band in bands if band.level == value), None)
    reaching = (band for band in in_order(bands) if band.up_to is None or value <= band.up_to)
    return next(reaching, None)
