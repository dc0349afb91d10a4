"""The cells of the map of a book's records on the health page."""

from collections.abc import Sequence
from typing import NamedTuple

from taskbook.services.insights.health.checks import HealthView

SHADES = 5
TINTS = 7


class Cell(NamedTuple):
    records: int
    finding: str
    text: str
    colour: str  # A class of the style sheet.


def map_rows(view: HealthView) -> list[list[Cell]]:
    """Return the map's rows. Each cell says what its colour stands for."""
    kohonen_map = view.latest.result.map if view.latest.result else None
    if kohonen_map is None:
        return []
    colouring = view.colouring
    if colouring is None:
        looks = _shaded([cell.records or None for cell in kohonen_map.cells])
    elif colouring.level_titles:
        looks = _tinted(colouring.values, colouring.level_titles)
    else:
        looks = _shaded(colouring.values)
    cells = [
        Cell(cell.records, cell.finding, *look)
        for cell, look in zip(kohonen_map.cells, looks, strict=True)
    ]
    side = kohonen_map.side
    return [cells[start : start + side] for start in range(0, len(cells), side)]


def _shaded(numbers: Sequence[float | None]) -> list[tuple[str, str]]:
    known = [number for number in numbers if number is not None]
    least = min(known, default=0)
    span = max(known, default=0) - least or 1
    return [
        ("", "")
        if number is None
        else (f"{number:,.4g}", f"shade-{round((SHADES - 1) * (number - least) / span)}")
        for number in numbers
    ]


def _tinted(codes: Sequence[float | None], titles: Sequence[str]) -> list[tuple[str, str]]:
    """Give each level a tint. If there are more levels than tints, they repeat."""
    return [
        ("", "") if code is None else (titles[int(code)], f"tint-{int(code) % TINTS}")
        for code in codes
    ]
