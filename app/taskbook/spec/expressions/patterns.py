"""Matches a form's regular expressions as Java does, in limited time and memory."""

import math
import re
from functools import lru_cache
from typing import Any

from taskbook.spec.expressions.values import CannotTell

LONGEST = 1000
# Compiling writes out each counted repetition, such as (ab){3}.
LARGEST_WRITTEN_OUT = 200_000

# Verbose mode could hide a count from that measure, and a pattern that calls itself fills memory.
_UNBOUNDED = re.compile(r"\(\?([\w-]*x|[R&P]|[+-]?[0-9])")
# What the terminal's twin cannot run. To enforce it here would refuse records that passed there.
_NOT_ON_TERMINALS = re.compile(
    r"\\[0-9aceghklmoqvyCE-OQRT-VXY]|&&|\(\?(?![:=!]|<[A-Za-z]|(i|s|is|si)\))|[*+?}]\+"
)
_ONE_CHARACTER = re.compile(r"\\\W|\\[pP]\{\w+\}|\[(?:\\[dDwWsS\W]|[^\\\[\]&])+\]")
_CLASSES = {"d": "0-9", "w": "A-Za-z0-9_", "s": r" \t-\r"}
# In Java these escapes cover only ASCII. The library lets a class stand inside another.
_ESCAPES = {
    **{f"\\{letter}": f"[{members}]" for letter, members in _CLASSES.items()},
    **{f"\\{letter.upper()}": f"[^{members}]" for letter, members in _CLASSES.items()},
}


@lru_cache(maxsize=64)
def compiled(pattern: str) -> Any:
    """Return a pattern ready to match, or raise `CannotTell` if it is faulty or too large."""
    import regex

    if len(pattern) > LONGEST or _UNBOUNDED.search(pattern):
        raise CannotTell
    counts = [
        (before, max(1, int(count)))
        for before, count in re.findall(r"(?=(.)\{([0-9]+))", pattern, re.DOTALL)
    ]
    of_groups = math.prod(count for before, count in counts if before == ")")
    of_others = sum(count for before, count in counts if before != ")")
    if of_groups * (len(pattern) + of_others) > LARGEST_WRITTEN_OUT:
        raise CannotTell
    in_ascii = re.sub(r"\\.", lambda found: _ESCAPES.get(found[0], found[0]), pattern)
    try:
        return regex.compile(in_ascii, regex.VERSION1, cache_pattern=False)
    except (regex.error, RecursionError, KeyError, ValueError):
        raise CannotTell from None


def matches(text: str, pattern: str, seconds: float) -> bool:
    """Return True if the whole text matches. Raise `CannotTell` if that takes too long."""
    if seconds <= 0 or _NOT_ON_TERMINALS.search(_ONE_CHARACTER.sub("_", pattern)):
        raise CannotTell
    try:
        return compiled(pattern).fullmatch(text, timeout=seconds) is not None
    except (TimeoutError, MemoryError):
        raise CannotTell from None
