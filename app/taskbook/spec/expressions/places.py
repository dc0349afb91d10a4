"""Distances and areas, on JavaRosa's round Earth."""

import math
from collections.abc import Iterable
from itertools import pairwise

from taskbook.spec.expressions.values import CannotTell

RADIUS = 6_378_100.0

# Latitude and longitude, in radians.
Place = tuple[float, float]


def read(texts: Iterable[str]) -> list[Place]:
    """Return the places in some points, lines or shapes."""
    points = [point.split() for text in texts for point in text.split(";") if point.strip()]
    if any(len(point) < 2 for point in points):
        raise CannotTell
    return [(math.radians(float(point[0])), math.radians(float(point[1]))) for point in points]


def distance(places: list[Place]) -> float:
    """Return the length in metres of the line through the places."""
    total = 0.0
    for (north, east), (next_north, next_east) in pairwise(places):
        across = math.cos(north) * math.cos(next_north) * math.sin((next_east - east) / 2) ** 2
        haversine = math.sin((next_north - north) / 2) ** 2 + across
        total += 2 * RADIUS * math.asin(min(1, math.sqrt(haversine)))
    return total


def area(places: list[Place]) -> float:
    """Return the square metres that the places enclose, on a flat map around the first."""
    flat = [
        ((east - places[0][1]) * math.cos(north), north - places[0][0]) for north, east in places
    ]
    doubled = sum(y * next_x - x * next_y for (x, y), (next_x, next_y) in pairwise(flat))
    return abs(doubled) / 2 * RADIUS**2


def encloses(shape: list[Place], point: Place) -> bool:
    """Return True if a point lies inside a closed shape."""
    y, x = point
    crossings = sum(
        (y1 > y) != (y2 > y) and x < (x1 - x2) * (y - y2) / (y1 - y2) + x2
        for (y1, x1), (y2, x2) in pairwise(shape)
    )
    return crossings % 2 == 1
