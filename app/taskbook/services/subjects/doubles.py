"""Suggests pairs of subjects that are probably one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from itertools import combinations
from typing import NamedTuple

from taskbook.services.subjects.register import KnownSubject
from taskbook.tables import Listing

# More subjects than this that are alike in one way follow a pattern, and are no slip.
LARGEST_GROUP = 4
SHORTEST_MISSPELT = 4
LONGEST_MISSPELT = 40
_WORD_OR_NUMBER = re.compile(r"\d+|[^\W\d_]+")

Counted = tuple[KnownSubject, int]  # With its number of records.


class Likeness(StrEnum):
    """Why two subjects may be one, surest first."""

    MARKS = auto()  # Their names differ only in punctuation, accents or leading zeros.
    DISPLAY_NAME = auto()  # They share one, or it is the other's name.
    SPELLING = auto()  # One letter differs, and at least one of them is not in the register.


class Suggestion(NamedTuple):
    double: Counted
    kept: Counted  # The one in the register, or else with more records.
    likeness: Likeness


def suggest(counted: Sequence[Counted]) -> list[Suggestion]:
    """Return the likely doubles, surest first. Plot 11 and Plot 12 are never among them."""
    alike: dict[Likeness, defaultdict[str, set[int]]] = {
        likeness: defaultdict(set) for likeness in Likeness
    }
    is_unlisted = [subject.listing is Listing.UNLISTED for subject, _ in counted]
    for position, (subject, _) in enumerate(counted):
        for likeness, key in _keys(subject):
            alike[likeness][key].add(position)

    def standing(position: int) -> tuple[bool, int, int]:
        return not is_unlisted[position], counted[position][1], -position

    found: dict[tuple[int, int], Likeness] = {}
    for likeness, groups in alike.items():
        for key, positions in groups.items():
            if key and 1 < len(positions) <= LARGEST_GROUP:
                for double, kept in combinations(sorted(positions, key=standing), 2):
                    if likeness is not Likeness.SPELLING or is_unlisted[double]:
                        found.setdefault((double, kept), likeness)
    return [
        Suggestion(counted[double], counted[kept], likeness)
        for (double, kept), likeness in found.items()
    ]


def _keys(subject: KnownSubject) -> Iterator[tuple[Likeness, str]]:
    """Yield the texts that a subject shares with those that are like it."""
    parts = _parts(subject.name)
    yield Likeness.MARKS, _joined(parts)
    yield Likeness.DISPLAY_NAME, _in_any_order(_parts(subject.display_name))
    yield Likeness.DISPLAY_NAME, _in_any_order(parts)
    yield Likeness.SPELLING, _joined(parts)
    for position, part in enumerate(parts):
        if part.isalpha() and SHORTEST_MISSPELT <= len(part) <= LONGEST_MISSPELT:
            for cut in range(len(part)):
                shorter = [*parts[:position], part[:cut] + part[cut + 1 :], *parts[position + 1 :]]
                yield Likeness.SPELLING, _joined(shorter)


def _parts(name: str) -> list[str]:
    """Return a name's words and numbers, less accents and leading zeros.

    >>> _parts("Élan_007b")
    ['elan', '7', 'b']
    """
    letters = unicodedata.normalize("NFKD", name.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return [part.lstrip("0") or "0" for part in _WORD_OR_NUMBER.findall(bare)]


def _joined(parts: Sequence[str]) -> str:
    """Run words together, but keep numbers apart, as 1-11 is not 11-1."""
    return "".join(f"({part})" if part.isdigit() else part for part in parts)


def _in_any_order(parts: Sequence[str]) -> str:
    """Sort the words of a person's name. Those of a code, which has numbers, keep their order."""
    is_code = any(part.isdigit() for part in parts)
    return " ".join(parts if is_code else sorted(parts))
