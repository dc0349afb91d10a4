"""Lays out a parameter's effect, as a small curve or as bars."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from taskbook.methods.round_numbers import roundest
from taskbook.services.insights.learnt.report import Course, Effect, Level
from taskbook.web.filters import signed

# The part of the picture that a curve fills. The template's `viewBox` leaves room for the labels.
LEFT = 52
RIGHT = 312
TOP = 8
BOTTOM = 132
# The styles of line that the style sheet has.
STYLES = (1, 2, 3)
# A label from this size on is too wide to be written in full. The letters are the other charts'.
WIDE_LABEL = 1e5
MULTIPLES = {"T": 1e12, "B": 1e9, "M": 1e6, "k": 1e3}


class Tick(NamedTuple):
    at: float
    text: str


class Bar(NamedTuple):
    """One level's change, on an axis from −1 to 1."""

    label: str
    records: int
    start: float
    width: float
    text: str


@dataclass(frozen=True)
class Plot:
    """One of a target's `effects`. They share a scale, so that a small one looks small."""

    effect: Effect
    effects: list[Effect]

    left = LEFT
    right = RIGHT
    bottom = BOTTOM

    @cached_property
    def _limits(self) -> tuple[float, float]:
        courses = [course for effect in self.effects for course in effect.courses]
        changes = [change for course in courses for change in course.changes]
        return min(0, *changes), max(0, *changes)

    @cached_property
    def _widest(self) -> float:
        return max(map(abs, self._limits)) or 1

    @cached_property
    def across(self) -> list[float]:
        """Where each point is, from left to right."""
        points = self.effect.points or []
        return list(np.interp(points, [points[0], points[-1]], [LEFT, RIGHT]).round(1).tolist())

    @cached_property
    def styles(self) -> dict[Level | None, int]:
        """Each level's style of line. The first few keep theirs in every curve of the target."""
        curves = (effect for effect in self.effects if effect.points)
        levels = dict.fromkeys(course.level for effect in curves for course in effect.courses)
        kept = dict(zip(levels, STYLES, strict=False))
        here = [course.level for course in self.effect.courses]
        free = (style for style in STYLES if style not in map(kept.get, here))
        return {level: kept.get(level) or next(free) for level in here}

    def _height(self, change: float) -> float:
        return round(float(np.interp(change, self._limits, [BOTTOM, TOP])), 1)

    def line(self, course: Course) -> str:
        """Return the `points` of a polyline."""
        pairs = zip(self.across, map(self._height, course.changes), strict=True)
        return " ".join(f"{x},{y}" for x, y in pairs)

    @property
    def heights(self) -> list[Tick]:
        """Zero, and a round change near each end of the scale that has room for one."""
        ticks = [Tick(self._height(0), "0")]
        for limit in self._limits:
            if abs(limit) > self._widest / 4:
                size = roundest(0.6 * abs(limit), abs(limit))
                text = f"{'+' if limit > 0 else '−'}{_short(size)}"
                ticks.append(Tick(self._height(size if limit > 0 else -size), text))
        return ticks

    @property
    def middle(self) -> Tick | None:
        """The point nearest to the middle of the axis, if its label has room there."""
        distances = np.abs(np.array(self.across) - (LEFT + RIGHT) / 2)
        point = int(distances.argmin())
        has_room = distances[point] < (RIGHT - LEFT) / 10 and len(self.effect.labels[point]) < 13
        return Tick(self.across[point], self.effect.labels[point]) if has_room else None

    def bars(self, course: Course) -> list[Bar]:
        return [
            Bar(
                label,
                records,
                start=min(change / self._widest, 0),
                width=abs(change) / self._widest,
                text=signed(change, self._widest),
            )
            for label, records, change in zip(
                self.effect.labels, self.effect.records, course.changes, strict=True
            )
        ]


def _short(size: float) -> str:
    """Return a round size in few enough characters for the margin.

    >>> _short(0.25), _short(20_000), _short(300_000), _short(1.5e9)
    ('0.25', '20,000', '300k', '1.5B')
    """
    if size < WIDE_LABEL:
        return f"{size:,.12g}"
    letter = next(letter for letter, multiple in MULTIPLES.items() if size >= multiple)
    return f"{size / MULTIPLES[letter]:,.12g}{letter}"
