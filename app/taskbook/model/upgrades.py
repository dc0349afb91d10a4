"""Carries stored bundles and datasets forward, so that their readers know only the newest format.

A step works on the raw header, and spells out the constants of its time. Never edit one.
No format has changed the arrays yet.
"""

import json
import re
from collections.abc import Callable
from typing import Any

Header = dict[str, Any]
Upgrade = Callable[[Header], Header]

_FORMAT_1_SPLIT = re.compile(r"(forward|hashed) by ([a-z ]+)(\{.*)?", re.DOTALL)
_FORMAT_1_FAR_OUTSIDE = 0.1
_FORMAT_1_MOST_RELIANCE = 0.501
_FORMAT_1_PART_CONSTANTS: dict[str, Header] = {
    "scaled": {"softness": 3.0, "limit": 1e6},
    "ramps": {"height": 0.35},
    "declared": {"limit": 3.0},
}


def _bundle_1_to_2(header: Header) -> Header:
    """Return a bundle's header in format 2.

    Format 1 left its constants to the code, kept English, and could lack `gap_costs`.
    """
    spec, notes = header["spec"], header["notes"]
    parameters = spec["parameters"]
    gap_costs = notes.get("gap_costs") or [[0.0] * len(parameters) for _ in spec["targets"]]
    parts = [
        part | _FORMAT_1_PART_CONSTANTS.get(part["kind"], {}) for part in header["encoder"]["parts"]
    ]
    scales = zip(header["centre"], header["spread"], strict=True)
    forward, grouped_by, series = _parse_split_1(notes["split"])
    return {
        "spec": spec,
        "encoder": {"parts": parts},
        "activation": header["activation"],
        "scales": [{"centre": centre, "spread": spread} for centre, spread in scales],
        "calibration": list(map(_calibration_1_to_2, spec["targets"], notes["margins"], gap_costs)),
        "seen": list(map(_seen_1_to_2, parameters, notes["seen"])),
        "split_rule": _split_rule_2(forward, grouped_by, series),
        "provisional": notes["provisional"],
        "warnings": [{"code": "verbatim", "text": text} for text in notes["warnings"]],
    }


def _calibration_1_to_2(target: Header, margin: float | None, costs: list[float]) -> Header | None:
    """Format 1 had one margin for all cases and levels. Its costs stand in for reliance."""
    if margin is None:
        return None
    total = sum(costs)
    reliance = [cost / total if total else 1 / len(costs) for cost in costs]
    unknowns = {"costs": costs, "reliance": reliance, "most_reliance": _FORMAT_1_MOST_RELIANCE}
    if target["type"] == "number":
        reach = {"base": margin, "weights": []}
        limits = [target["min"], target["max"]]
        rule = {"kind": "interval", "limits": limits, "below": reach, "above": reach}
    else:
        level_count = len(target["levels"]) if target["type"] == "choice" else 2
        rule = {"kind": "levels", "thresholds": [1 - margin] * level_count}
    return rule | {"unknowns": unknowns}


def _parse_split_1(text: str) -> tuple[bool, str, str]:
    """Read text such as "hashed by subject", which a series follows with its settings."""
    match = _FORMAT_1_SPLIT.fullmatch(text)
    assert match, text
    return match[1] == "forward", match[2], match[3] or ""


def _seen_1_to_2(parameter: Header, seen: Header) -> Header:
    if parameter["type"] != "number":
        return {"kind": "levels", "typical": seen["typical"], "codes": seen["codes"]}
    low, high = seen["low"], seen["high"]
    if low is None:
        return {"kind": "numbers", "typical": None, "span": None, "trusted": None}
    slack = _FORMAT_1_FAR_OUTSIDE * (high - low)
    trusted = [max(low - slack, parameter["min"]), min(high + slack, parameter["max"])]
    return {"kind": "numbers", "typical": seen["typical"], "span": [low, high], "trusted": trusted}


def _dataset_1_to_2(header: Header) -> Header:
    """Return a dataset's header in format 2.

    Format 1 kept a series' settings as text, and a `gap` that always equalled their `ahead`.
    """
    return {
        "spec": header["spec"],
        "split_rule": _split_rule_2(header["forward"], header["grouped_by"], header["series"]),
        "tolerances": header["tolerances"],
    }


def _split_rule_2(forward: bool, grouped_by: str, series: str) -> Header:
    return {
        "forward": forward,
        "grouping": grouped_by.replace(" ", "_"),
        "series": json.loads(series) if series else None,
    }


# By the format that each step reads.
BUNDLE_UPGRADES: dict[int, Upgrade] = {1: _bundle_1_to_2}
DATASET_UPGRADES: dict[int, Upgrade] = {1: _dataset_1_to_2}
HELD_ANSWERS_UPGRADES: dict[int, Upgrade] = {}  # Their first format is 2.
