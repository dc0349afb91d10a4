"""Types of number that both databases can store, and how a number is written."""

import re
import unicodedata
from typing import Annotated

from pydantic import Field

# No number is larger. As a limit, it stands for none.
LARGEST = 1e15

Bound = Annotated[float, Field(ge=-LARGEST, le=LARGEST, allow_inf_nan=False)]
Amount = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]
# A version, a revision or a row's id, as a client sends it.
Ordinal = Annotated[int, Field(ge=1, le=2**31)]

FOREIGN_DIGIT = re.compile(r"(?![0-9])\d")
# The marks that other scripts and typographers put in numbers, as a keyboard has them.
ASCII_MARKS = str.maketrans(
    dict.fromkeys("\u066b\uff0e", ".")  # The Arabic decimal mark; a full-width point.
    | dict.fromkeys("\u060c\uff0c", ",")  # Arabic and full-width commas.
    | dict.fromkeys("\u066c\u00a0\u2009\u202f", " ")  # The Arabic thousands mark; fixed spaces.
    | dict.fromkeys("\u2212\u2013\uff0d", "-")
    | {"\uff0b": "+", "\u2019": "'"}
    | dict.fromkeys("\u061c\u200e\u200f", "")  # Unseen marks of the direction of writing.
)


def plain(number: float) -> str:
    """Write a number in full, without a needless ".0".

    >>> plain(1200.0), plain(0.125)
    ('1200', '0.125')
    """
    return repr(float(number)).removesuffix(".0")


def grouped(number: float) -> str:
    """Like `plain`, with the thousands parted: for a number that is read, and not typed again.

    >>> grouped(570000000.0), grouped(0.125)
    ('570,000,000', '0.125')
    """
    return f"{float(number):,}".removesuffix(".0")


def ascii_digits(text: str) -> str:
    """Return the text with the digits, signs and number marks of any script as ASCII.

    A mark that can only part thousands becomes a space, so it is never taken for a decimal one.

    >>> ascii_digits("١٬٢٣٤٫٥"), ascii_digits("−१२.५"), ascii_digits("１２，５ m²")
    ('1 234.5', '-12.5', '12,5 m²')
    """
    if text.isascii():
        return text
    text = FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)
    return text.translate(ASCII_MARKS)
