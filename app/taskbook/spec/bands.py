"""An answer in words: named stretches of a number's scale, or advice for each level."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import StringConstraints

from taskbook.spec.fields import Bound, Declared
from taskbook.spec.text import Line, Name, Paragraph

MAX_BANDS = 50


class Band(Declared):
    """A number's band reaches `up_to` a value, or else to the end. A choice's is one `level`."""

    name: Line = ""
    up_to: Bound | None = None
    level: bool | Name | None = None
    advice: Paragraph = ""
    media: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")] | None = None


def in_order(bands: Sequence[Band]) -> list[Band]:
    return sorted(bands, key=lambda band: (band.up_to is None, band.up_to or 0))


def band_of(bands: Sequence[Band], value: Any) -> Band | None:
    """
    >>> band_of([Band(name="high"), Band(name="low", up_to=5)], 5.0).name
    'low'
    """
    if not isinstance(value, float):
        return next((band for band in bands if band.level == value), None)
    return next((one for one in in_order(bands) if one.up_to is None or value <= one.up_to), None)
