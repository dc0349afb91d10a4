"""Small copies of stored photos, made when they are asked for."""

from enum import IntEnum

from taskbook.spec import BadValue, jpegs


class Side(IntEnum):
    """The longest side of a thumbnail, in pixels."""

    SMALL = 160
    MEDIUM = 320
    LARGE = 640


def of(jpeg: bytes, side: Side) -> bytes:
    """Return a stored photo, shrunk. A damaged one stays whole, as a browser may show some."""
    try:
        return jpegs.thumbnail(jpeg, side)
    except BadValue:
        return jpeg
