"""The parts that charts are made of. Lines differ by dash as well as by colour."""

from collections.abc import Iterable
from datetime import datetime
from html import escape
from typing import Any

import numpy as np

Part = dict[str, Any]

GREEN, BLUE, AMBER, RED, GREY = "#0b6b57", "#2f66b3", "#b5650d", "#b3261e", "#6b7672"
PALETTE = (GREEN, BLUE, AMBER, "#8a4fa8", RED, "#177e99", GREY)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")


def label(text: str) -> str:
    """Plotly reads tags in text, links among them, so users' words must be escaped."""
    return escape(text, quote=False)


def points(values: Iterable[Any]) -> list[Any]:
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    return [one.isoformat() if isinstance(one, datetime) else one for one in listed]


def line(
    name: str, x: Iterable[Any], y: Iterable[Any], colour: str, dash: str = "solid", **more: Any
) -> Part:
    style = {"color": colour, "dash": dash, "width": 2}
    return {
        "name": label(name),
        "x": points(x),
        "y": points(y),
        "mode": "lines",
        "line": style,
    } | more


def dots(
    name: str, x: Iterable[Any], y: Iterable[Any], colour: str, symbol: str = "circle", **more: Any
) -> Part:
    marker = {"color": colour, "symbol": symbol, "size": 6}
    return {
        "name": label(name),
        "x": points(x),
        "y": points(y),
        "mode": "markers",
        "marker": marker,
    } | more


def bars(name: str, x: Iterable[Any], y: Iterable[Any], colour: str, **more: Any) -> Part:
    return {
        "type": "bar",
        "name": label(name),
        "x": points(x),
        "y": points(y),
        "marker": {"color": colour},
    } | more


def area(name: str, x: Iterable[Any], y: Iterable[Any], colour: str, **more: Any) -> Part:
    """A translucent shape with this outline."""
    return line(name, x, y, colour, fill="toself", opacity=0.18, hoverinfo="skip", **more)


def level(text: str, y: float, side: str = "start") -> Part:
    """A labelled line across the whole chart."""
    return {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": y,
        "y1": y,
        "line": {"color": GREY, "dash": "dot", "width": 1.5},
        "label": {
            "text": label(text),
            "textposition": side,
            "padding": 6,
            "yanchor": "bottom",
            "font": {"size": 12},
        },
    }


def axis(title: str = "", **more: Any) -> Part:
    return {
        "title": {"text": label(title)},
        "automargin": True,
        "gridcolor": "#e6eae8",
        "zeroline": False,
    } | more


def figure(traces: Iterable[Part], x: Part, y: Part, **layout: Any) -> Part:
    return {"data": list(traces), "layout": {"xaxis": x, "yaxis": y} | layout}
