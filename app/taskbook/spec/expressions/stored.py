"""Turns a field's stored value into what expressions see, and their results into stored values."""

import math
from datetime import datetime
from typing import Any

from taskbook.spec.expressions.dates import Clock
from taskbook.spec.expressions.values import (
    CannotTell,
    Scalar,
    as_one_word,
    is_blank,
    java_text,
    to_number,
    to_text,
)
from taskbook.spec.fields.base import BadValue, Field

# The kinds whose stored value says all that their calculation did. A text may have been a date.
TYPED = ("number", "date", "time", "boolean", "choice", "multi", "point", "route")


def to_scalar(field: Field, value: Any, clock: Clock) -> Scalar:
    """Return a stored value as expressions see it."""
    if value is None or value == "":
        return ""
    try:
        match field.type:
            case "number":
                return float(value)
            case "date":
                return clock.read(value)
            case "time":
                return clock.read_time(value)
            case "multi":
                return " ".join(map(as_one_word, value))
            case "point":
                return _place_text(value)
            case "route":
                return ";".join(map(_place_text, value))
        return field.to_xml(value)
    except (
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
    ):  # It may be from another version.
        raise CannotTell from None


def _place_text(place: list[float]) -> str:
    return " ".join(java_text(float(part)) for part in [*place, 0, 0][:4])


def to_stored(field: Field, result: Scalar, clock: Clock) -> Any:
    """Return a result as the field would store it, still to be checked. None is a blank."""
    if is_blank(result):
        return None
    try:
        match field.type:
            case "number":
                return _number(result, getattr(field, "whole", False))
            case "date":
                return _date(result, getattr(field, "with_time", False), clock)
            case "time" if isinstance(result, datetime):
                return result.strftime("%H:%M:%S").removesuffix(":00")
            case "boolean":
                return to_text(result).lower() in ("yes", "true", "1")
        return field.from_xml(answer_text(result, clock))
    except (BadValue, ValueError, OverflowError):
        raise CannotTell from None


def _number(result: Scalar, is_whole: bool) -> float | None:
    number = to_number(result)
    if not math.isfinite(number):
        return None
    return float(math.trunc(number)) if is_whole else number + 0.0


def _date(result: Scalar, with_time: bool, clock: Clock) -> str:
    if not with_time:
        return to_text(clock.to_date(result))
    moment = clock.to_moment(result)
    return result if isinstance(result, str) else answer_text(moment, clock)


def settled(field: Field, result: Scalar, clock: Clock) -> Scalar:
    """Return a calculation's result as other expressions see it. A text field keeps its type."""
    if field.type in TYPED:
        return to_scalar(field, to_stored(field, result, clock), clock)
    if isinstance(result, float) and _is_whole(result):
        return float(math.trunc(result))
    return "" if is_blank(result) else result


def _is_whole(number: float) -> bool:
    return abs(number) < 2**53 and abs(number - math.trunc(number)) < 1e-9


def answer_text(result: Scalar, clock: Clock) -> str:
    """Return a result as a submission has it, which is not quite as string() does."""
    if isinstance(result, bool):
        return "1" if result else "0"
    if isinstance(result, float):
        return str(math.trunc(result)) if _is_whole(result) else java_text(result)
    return clock.write(result) if isinstance(result, datetime) else result
