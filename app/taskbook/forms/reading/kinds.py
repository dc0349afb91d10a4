"""Which kind of field a node is, and what limits its constraint gives a number."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from taskbook.forms.reading.logic import Logic
from taskbook.forms.reading.nodes import Node
from taskbook.spec.expressions import BadExpression, parse
from taskbook.spec.numbers import LARGEST

# A field's `type`, with the attributes that tell its variants apart.
Kind = Mapping[str, Any]

TEXT: Kind = {"type": "note"}
NUMBER: Kind = {"type": "number"}
WHOLE: Kind = {"type": "number", "whole": True}
DATE: Kind = {"type": "date"}
MOMENT: Kind = {"type": "date", "with_time": True}
BY_BIND: dict[str, Kind] = {
    "int": WHOLE,
    "integer": WHOLE,
    "long": WHOLE,
    "decimal": NUMBER,
    "date": DATE,
    "dateTime": MOMENT,
    "time": {"type": "time"},
    "geopoint": {"type": "point"},
    "geotrace": {"type": "route"},
    "geoshape": {"type": "route", "closed": True},
    "binary": {"type": "file"},
}
BY_CONTROL = {"select1": "choice", "trigger": "choice", "select": "multi", "rank": "multi"}
# JavaRosa stores true as 1, so a test gives a number too.
_GIVE_NUMBERS = """
    abs acos area asin atan atan2 boolean boolean-from-string ceiling checklist contains cos count
    count-non-empty count-selected decimal-date-time decimal-time distance enclosed-area ends-with
    exp exp10 false floor geofence int log log10 max min not number pi position pow random regex
    round selected sin sqrt starts-with string-length sum tan true weighted-checklist
"""
BY_FUNCTION = dict.fromkeys(_GIVE_NUMBERS.split(), NUMBER) | {
    "date": DATE,
    "today": DATE,
    "date-time": MOMENT,
    "now": MOMENT,
}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Kinds:
    """The kinds of one form's nodes. A calculation that declares none has that of its result."""

    def __init__(self, nodes: list[Node], logic: Logic) -> None:
        self._by_key = {node.key: _declared(node) for node in nodes if not node.is_container}
        results = {}
        for node in nodes:
            is_entered = node.control is not None and not is_read_only(node)
            if self._by_key.get(node.key) is TEXT and not is_entered:
                with suppress(BadExpression, KeyError):
                    results[node.key] = logic.keyed(parse(node.bind["calculate"]), node)
        # One calculation may pass on the result of another, even of a later one.
        while found := {
            key: kind for key, tree in results.items() if (kind := self._result(tree)) is not TEXT
        }:
            self._by_key |= found
            results = {key: tree for key, tree in results.items() if key not in found}

    def of(self, node: Node) -> Kind:
        return self._by_key[node.key]

    def _result(self, tree: Any) -> Kind:
        match tree:
            case int() | float() | ["neg", _]:
                return NUMBER
            case ["ops", _, operator, *_] if operator != "|":
                return NUMBER
            case ["path", "field" | "saved", key, []]:
                return self._shared([self._by_key.get(key, TEXT)])
            case ["call", "once" | "indexed-repeat", result, *_]:
                return self._result(result)
            case ["call", "if", _, *results] | ["call", "coalesce", *results]:
                return self._shared([self._result(result) for result in results if result != ""])
            case ["call", "max" | "min", *results] if DATE in map(self._result, results):
                return TEXT
            case ["call", name, *_]:
                return BY_FUNCTION.get(name, TEXT)
        return TEXT

    @staticmethod
    def _shared(kinds: list[Kind]) -> Kind:
        types = {kind["type"] for kind in kinds}
        if types == {"date"}:
            return MOMENT if MOMENT in kinds else DATE
        return NUMBER if types == {"number"} else TEXT


def is_read_only(node: Node) -> bool:
    return node.bind.get("readonly") == "true()"


def _declared(node: Node) -> Kind:
    bound = BY_BIND.get(node.bind.get("type", "").rpartition(":")[2], TEXT)
    control = node.control
    if control is None:
        return bound
    if "label" in node.appearance.split() and control.tag in BY_CONTROL:
        return {"type": "notice"}  # The heading of a table of questions.
    if control.tag in BY_CONTROL or control.get("query"):
        return {"type": BY_CONTROL.get(control.tag, "choice")}
    if control.tag == "upload":
        media = control.get("mediatype", "").partition("/")[0]
        if media == "image":
            return {"type": "photo"}
        return {"type": "file", "media": media if media in ("audio", "video") else "any"}
    is_filled = node.initial or node.actions or {"calculate", "preload"} & set(node.bind)
    if bound is TEXT and is_read_only(node) and not is_filled:
        return {"type": "notice"}
    return NUMBER if control.tag == "range" and bound is TEXT else bound


def range_in(constraint: str, is_whole: bool) -> dict[str, float]:
    """Return the `min` and `max` that a constraint sets, if it says nothing else.

    >>> range_in(". > 0 and 10 >= .", is_whole=True), range_in(". > 0", is_whole=False)
    ({'min': 1, 'max': 10.0}, {})
    """
    limits: dict[str, float] = {}
    for test in _conjuncts(parse(constraint)) if constraint else ():
        match test:
            case ["ops", ["path", "here", _, [] | [["."]]], operator, other]:
                pass
            case ["ops", other, operator, ["path", "here", _, [] | [["."]]]]:
                operator = MIRRORED.get(operator)
            case _:
                return {}
        bound = _number(other)
        if operator not in MIRRORED or bound is None or abs(bound) >= LARGEST:
            return {}
        if operator in ("<", ">") and not is_whole:
            return {}
        end = "min" if operator.startswith(">") else "max"
        if end in limits:
            return {}
        limits[end] = {">": math.floor(bound) + 1, "<": math.ceil(bound) - 1}.get(operator, bound)
    return limits if limits.get("min", -LARGEST) < limits.get("max", LARGEST) else {}


def _conjuncts(tree: Any) -> list[Any]:
    match tree:
        case ["ops", *parts] if all(operator == "and" for operator in parts[1::2]):
            return [test for part in parts[::2] for test in _conjuncts(part)]
    return [tree]


def _number(tree: Any) -> float | None:
    match tree:
        case int() | float():
            return tree
        case ["neg", int() | float() as size]:
            return -size
    return None
