"""What a book declares, and the one check that every value passes."""

from taskbook.spec.book import Spec, Values
from taskbook.spec.fields import (
    BadValue,
    Choice,
    Date,
    Field,
    Level,
    Number,
    Parameter,
    Photo,
    Point,
    Text,
    YesNo,
)

__all__ = [
    "BadValue",
    "Choice",
    "Date",
    "Field",
    "Level",
    "Number",
    "Parameter",
    "Photo",
    "Point",
    "Spec",
    "Text",
    "Values",
    "YesNo",
]
