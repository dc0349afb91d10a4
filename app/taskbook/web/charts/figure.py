"""The parts of a chart, as `static/charts/` draws them. Lines differ by dash and colour."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal

import numpy as np

# A trace, an axis, a level or a whole figure, as JSON.
ChartPart = dict[str, Any]

# The style sheet has a light and a dark shade of each.
GREEN, BLUE, AMBER, PURPLE, RED, TEAL, GREY = PALETTE = (
    "green",
    "blue",
    "amber",
    "purple",
    "red",
    "teal",
    "grey",
)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def points(values: Iterable[Any]) -> list[Any]:
    """Return coordinates as JSON can hold them."""
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    return [value.isoformat() if isinstance(value, datetime) else value for value in listed]


def line(
    name: str,
    x: Iterable[Any],
    y: Iterable[Any],
    colour: str,
    dash: str = "solid",
    *,
    marked: bool = False,
    filled: bool = False,
    captions: Iterable[str] = (),
) -> ChartPart:
    """Return a line, which a None breaks. `captions` are shown when a point is pointed at."""
    style = {"dash": dash, "marked": marked, "filled": filled, "captions": list(captions)}
    return _trace("line", name, x, y, colour) | style


def dots(
    name: str,
    x: Iterable[Any],
    y: Iterable[Any],
    colour: str,
    symbol: Literal["circle", "diamond", "cross"] = "circle",
) -> ChartPart:
    return _trace("dots", name, x, y, colour) | {"symbol": symbol}


def bars(name: str, x: Iterable[Any], y: Iterable[Any], colour: str) -> ChartPart:
    """Return bars on an axis of categories. Those of several traces are stacked."""
    return _trace("bars", name, x, y, colour)


def area(name: str, x: Iterable[Any], y: Iterable[Any], colour: str) -> ChartPart:
    """Return a translucent shape with this outline."""
    return _trace("area", name, x, y, colour)


def _trace(kind: str, name: str, x: Iterable[Any], y: Iterable[Any], colour: str) -> ChartPart:
    return {"kind": kind, "name": name, "x": points(x), "y": points(y), "colour": colour}


def level(text: str, y: float, side: Literal["start", "middle", "end"] = "start") -> ChartPart:
    """Return a labelled line across the whole chart."""
    return {"text": text, "y": y, "side": side}


def axis(
    title: str = "",
    kind: Literal["linear", "log", "date"] = "linear",
    *,
    span: tuple[float, float] | None = None,
    from_zero: bool = False,
    percent: bool = False,
) -> ChartPart:
    return {"title": title, "kind": kind, "span": span, "from_zero": from_zero, "percent": percent}


def categories(title: str, names: Iterable[str]) -> ChartPart:
    """Return an axis on which a point lies at the position of its category, from 0."""
    return {"title": title, "kind": "category", "names": list(names)}


def figure(
    traces: Iterable[ChartPart],
    x: ChartPart,
    y: ChartPart,
    levels: Iterable[ChartPart] = (),
    notes: Iterable[Mapping[str, Any]] = (),
) -> ChartPart:
    """Return a whole chart, for the macro `ui.chart`. A note is a `text` at an `x` and a `y`."""
    return {"traces": list(traces), "x": x, "y": y, "levels": list(levels), "notes": list(notes)}
