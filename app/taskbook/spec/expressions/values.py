"""The values of expressions, and JavaRosa's conversions between them."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal

TINY = 1e-12  # Numbers that differ by less are equal.
LARGEST_INT = 2**31 - 1
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPACES = "".join(map(chr, range(33)))
_NUMBER = re.compile(r"-?([0-9]+(\.[0-9]*)?|\.[0-9]+)")

# A blank is "". A datetime is what the device's clock would show, though it is marked as UTC.
Scalar = bool | float | str | datetime


class CannotTell(Exception):
    """An expression has no result here: it is faulty, past a limit, or needs what is not known."""


class Element(ABC):
    """What a path can reach: a part of the form, or of a list."""

    name: str
    parent: "Element | None"
    position: int  # Among the rows of its repeat or list, from 1.
    is_row = False  # Of a repeat.

    @abstractmethod
    def children(self, name: str) -> "Sequence[Element]":
        """Return the children of this name, or all for "*", whether relevant or not."""

    @property
    @abstractmethod
    def scalar(self) -> Scalar:
        """Its value, as expressions see it."""

    @property
    def is_relevant(self) -> bool:
        return True


Value = Scalar | list[Element]


def single(value: Value) -> Scalar:
    """Return a value, or that of the one element that a path has found."""
    if not isinstance(value, list):
        return value
    if len(value) > 1:
        raise CannotTell
    return value[0].scalar if value else ""


def as_one_word(key: str) -> str:
    """Return a level's key as it stands among those of a multi-select, which spaces part."""
    return "_".join(key.split())


def is_blank(value: Scalar) -> bool:
    return value == "" or (isinstance(value, float) and math.isnan(value))


def to_boolean(value: Value) -> bool:
    scalar = single(value)
    return abs(scalar) > TINY if isinstance(scalar, float) else bool(scalar)


def to_number(value: Value) -> float:
    """Return a value as a number: NaN for a blank, and for a date its whole days since 1970."""
    scalar = single(value)
    if isinstance(scalar, datetime):
        return float((scalar - EPOCH).days)
    if isinstance(scalar, str):
        text = scalar.replace(",", ".").strip(SPACES)
        return float(text) if _NUMBER.fullmatch(text) else math.nan
    return float(scalar)


def to_integer(value: Value) -> int:
    """Return a value as Java casts it: cut toward zero, within 32 bits, and 0 for NaN."""
    number = to_number(value)
    return 0 if math.isnan(number) else int(max(-LARGEST_INT - 1, min(LARGEST_INT, number)))


def to_text(value: Value) -> str:
    scalar = single(value)
    if isinstance(scalar, bool):
        return "true" if scalar else "false"
    if isinstance(scalar, datetime):
        return scalar.date().isoformat()
    if isinstance(scalar, float):
        whole = to_integer(scalar)
        return str(whole) if abs(scalar - whole) < TINY else java_text(scalar)
    return scalar


def java_text(number: float) -> str:
    """Write a number as Java does.

    >>> java_text(30.0), java_text(0.0004), java_text(12345678.5)
    ('30.0', '4.0E-4', '1.23456785E7')
    """
    if not math.isfinite(number):
        return str(Decimal(number))
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number + 0.0)
    digits, exponent = f"{Decimal(repr(number)).normalize():E}".split("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


def are_equal(left: Scalar, right: Scalar) -> bool:
    if isinstance(left, bool) or isinstance(right, bool):
        return to_boolean(left) == to_boolean(right)
    if isinstance(left, float) or isinstance(right, float):
        return abs(to_number(left) - to_number(right)) < TINY
    return to_text(left) == to_text(right)
