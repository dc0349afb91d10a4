"""Tells a column whose cells each list several levels, such as "rust; aphids"."""

from collections import Counter
from collections.abc import Collection

MOST_LEVELS = 40
LONGEST_LEVEL = 40
FEWEST_LISTS = 3


def levels_in(texts: Collection[str]) -> list[str]:
    """Return the levels that a column's different texts list, in alphabetical order."""
    separator = _separator(texts)
    return sorted({part for text in texts for part in _parts(text, separator)}, key=str.casefold)


def are_lists(texts: Collection[str], by_spaces: bool) -> bool:
    """Return True if a few levels recur in many combinations, and most also stand alone.

    That tells them from names such as "sandy, wet". Only survey tools part levels by spaces.

    >>> are_lists(["a", "b", "a; b", "a; c", "b; c", "a; b; c"], by_spaces=False)
    True
    >>> are_lists(["red, dry", "red, sweet", "white, dry", "white, sweet"], by_spaces=False)
    False
    """
    separator = _separator(texts)
    if separator is None and not by_spaces:
        return False
    lists = [_parts(text, separator) for text in texts]
    uses = Counter(part for parts in lists for part in parts)
    alone = sum(len(parts) == 1 for parts in lists)
    return (
        len(uses) <= MOST_LEVELS
        and len(lists) - alone >= FEWEST_LISTS
        and len(lists) > len(uses)
        and 2 * alone >= len(uses)
        and 2 * sum(count > 1 for count in uses.values()) > len(uses)
        and max(map(len, uses)) <= LONGEST_LEVEL
    )


def _separator(texts: Collection[str]) -> str | None:
    return next((mark for mark in "\n;," if any(mark in text for text in texts)), None)


def _parts(text: str, separator: str | None) -> list[str]:
    return [part.strip() for part in text.split(separator) if part.strip()]
