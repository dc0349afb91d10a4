"""ODK's functions, but for those that need to know where they stand: see `evaluator.py`."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_DOWN, ROUND_HALF_UP, Context, Decimal
from typing import Any

import numpy as np

from taskbook.spec.expressions import places
from taskbook.spec.expressions.values import (
    SPACES,
    CannotTell,
    Element,
    Scalar,
    Value,
    as_one_word,
    single,
    to_boolean,
    to_integer,
    to_number,
    to_text,
)

MANY = 5000
LONGEST_TEXT = 100_000

# The fewest and the most arguments of every function that we have.
ARITIES: dict[str, tuple[int, int]] = {
    "coalesce": (2, 2),
    "date": (1, 1),
    "date-time": (1, 1),
    "decimal-date-time": (1, 1),
    "decimal-time": (1, 1),
    "format-date": (2, 2),
    "format-date-time": (2, 2),
    "if": (3, 3),
    "indexed-repeat": (3, 11),
    "jr:choice-name": (2, 2),
    "now": (0, 0),
    "once": (1, 1),
    "position": (0, 1),
    "pulldata": (4, 4),
    "random": (0, 0),
    "regex": (2, 2),
    "today": (0, 0),
    "uuid": (0, 1),
}
FUNCTIONS: dict[str, Callable[..., Value]] = {}
# With no argument, these take the value of ".".
OF_SELF = ("string-length", "normalize-space")


def define(
    name: str, work: Callable[..., Value], *takes: Callable[[Value], Any], fewest: int | None = None
) -> None:
    """Add a function whose arguments are each converted by one of `takes`."""
    ARITIES[name] = (len(takes) if fewest is None else fewest, len(takes))
    FUNCTIONS[name] = lambda *given: work(*(takes[at](value) for at, value in enumerate(given)))


def define_open(name: str, work: Callable[..., Value], fewest: int) -> None:
    """Add a function that takes any number of arguments as they are."""
    ARITIES[name] = (fewest, MANY)
    FUNCTIONS[name] = work


def elements(value: Value) -> list[Element]:
    if not isinstance(value, list):
        raise CannotTell
    return value


def spread(values: Sequence[Value]) -> list[Scalar]:
    """Return the values of some arguments, or those of all that a lone path has found."""
    if len(values) == 1 and isinstance(values[0], list):
        return [element.scalar for element in values[0]]
    return list(map(single, values))


def quietly(operation: Callable[..., Any]) -> Callable[..., float]:
    """Return one of NumPy's functions as one that, like Java's, gives NaN or infinity silently."""

    def work(*numbers: float) -> float:
        with np.errstate(all="ignore"):
            return float(operation(*numbers))

    return work


def _numbers(values: Sequence[Value]) -> list[float]:
    return [number for number in map(to_number, spread(values)) if not math.isnan(number)]


def _sum(found: list[Element]) -> float:
    total = 0.0
    for number in _numbers([found]):  # Python's own sum is more exact than Java's or a browser's.
        total += number
    return total


def _round(number: float, decimals: int = 0) -> float:
    if not math.isfinite(number):
        return number
    if abs(decimals) > 30:
        return math.nan
    rounding = ROUND_HALF_DOWN if number < 0 else ROUND_HALF_UP
    step = Decimal(1).scaleb(-decimals)
    return float(Decimal(repr(number)).quantize(step, rounding, Context(prec=400))) + 0.0


def _join(separator: Value, *values: Value) -> str:
    between = to_text(separator)
    texts = list(map(to_text, spread(values)))
    if sum(map(len, texts)) + len(between) * (len(texts) - 1) > LONGEST_TEXT:
        raise CannotTell
    return between.join(texts)


def _units(text: str) -> bytes:
    """Return a text in the two-byte units by which Java and browsers count its length."""
    return text.encode("utf-16-le", "surrogatepass")


def _substr(text: str, start: int, end: int | None = None) -> str:
    return _units(text)[2 * start : None if end is None else 2 * end].decode("utf-16-le", "replace")


def _translate(text: str, old: str, new: str) -> str:
    table: dict[int, str] = {}
    for place, character in enumerate(old):
        table.setdefault(ord(character), new[place : place + 1])
    return text.translate(table)


def _after(text: str, part: str) -> str:
    return text.partition(part)[2] if part else text


def _chosen(value: Value) -> list[str]:
    return [key for key in to_text(value).split(" ") if key]


def _selected(keys: str, key: str) -> bool:
    return any(f" {word} " in f" {keys} " for word in (key.strip(SPACES), as_one_word(key)))


def _selected_at(keys: list[str], place: int) -> str:
    return keys[place] if 0 <= place < len(keys) else ""


def _checklist(fewest: Value, most: Value, *answers: Value) -> bool:
    count = sum(map(to_boolean, spread(answers)))
    return count >= to_integer(fewest) and (to_integer(most) < 0 or count <= to_integer(most))


def _weighted_checklist(lowest: Value, highest: Value, *pairs: Value) -> bool:
    weighted = zip(spread(pairs[::2]), spread(pairs[1::2]), strict=True)
    total = sum(to_number(weight) for answer, weight in weighted if to_boolean(answer))
    return to_number(lowest) <= total <= to_number(highest)


def _places(*values: Value) -> list[places.Place]:
    return places.read(map(to_text, spread(values)))


def _distance(*values: Value) -> float:
    if len(values) > 1 and "" in spread(values):
        return math.nan
    return places.distance(_places(*values))


def _geofence(point: list[places.Place], shape: list[places.Place]) -> bool:
    return bool(point) and places.encloses(shape, point[0])


define("true", lambda: True)
define("false", lambda: False)
define("boolean", bool, to_boolean)
define("not", lambda holds: not holds, to_boolean)
define("boolean-from-string", lambda text: text.lower() in ("true", "1"), to_text)
define_open("checklist", _checklist, 2)
define_open("weighted-checklist", _weighted_checklist, 2)

define("number", float, to_number)
define("pi", lambda: math.pi)
define("round", _round, to_number, to_integer, fewest=1)
define("pow", quietly(np.power), to_number, to_number)
define("atan2", math.atan2, to_number, to_number)
define("int", quietly(np.trunc), to_number)
define("exp10", quietly(lambda power: np.power(10.0, power)), to_number)
for _name in ("abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan"):
    define(_name, quietly(getattr(np, _name)), to_number)

define("count", lambda found: float(len(found)), elements)
define("count-non-empty", lambda found: float(sum(each.scalar != "" for each in found)), elements)
define("sum", _sum, elements)
define_open("min", lambda *values: min(_numbers(values), default=math.nan), 1)
define_open("max", lambda *values: max(_numbers(values), default=math.nan), 1)

define("string", str, to_text)
define_open("concat", lambda *values: _join("", *values), 0)
define_open("join", _join, 1)
define("substr", _substr, to_text, to_integer, to_integer, fewest=2)
define("substring-before", lambda text, part: text[: max(0, text.find(part))], to_text, to_text)
define("substring-after", _after, to_text, to_text)
define("translate", _translate, to_text, to_text, to_text)
define("contains", str.__contains__, to_text, to_text)
define("starts-with", str.startswith, to_text, to_text)
define("ends-with", str.endswith, to_text, to_text)
define("string-length", lambda text: len(_units(text)) / 2, to_text, fewest=0)
define(
    "normalize-space", lambda text: re.sub("[ \t-\r]+", " ", text.strip(SPACES)), to_text, fewest=0
)

define("selected", _selected, to_text, to_text)
define("selected-at", _selected_at, _chosen, to_integer)
define("count-selected", lambda keys: float(len(keys)), _chosen)

define_open("distance", _distance, 1)
define("area", places.area, _places)
define("enclosed-area", places.area, _places)
define("geofence", _geofence, _places, _places)
