"""Finding a subject's name, or its records' references, within other text."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from taskbook.spec.rows import texts_in

BLANK = "[erased]"
SHORTEST_DISTINCTIVE = 3
EXCERPT_MARGIN = 30
NOTHING = "(?!)"
_LETTER_OR_DIGIT = r"[^\W_]"


def is_distinctive(name: str) -> bool:
    """Return False for a name such as "7" or "A", which other text may hold by chance."""
    return len(name.strip()) >= SHORTEST_DISTINCTIVE and any(map(str.isalpha, name))


class Names:
    """Matches any of some names as whole words, in any letter case or spacing.

    >>> Names(["Plot 1"]).blank("PLOT_1.csv is not plot 12")
    '[erased].csv is not plot 12'
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted({name.strip() for name in names} - {""}, key=len, reverse=True)
        either = "|".join(map(_as_pattern, self.names))
        self._pattern = re.compile(either or NOTHING, re.IGNORECASE)

    def are_in(self, document: object) -> bool:
        """Return True if a text, or any text among a JSON document's values, holds a name."""
        return any(map(self._pattern.search, texts_in(document)))

    def blank(self, text: str) -> str:
        return self._pattern.sub(BLANK, text)

    def excerpt(self, text: str) -> str:
        """Return the first name in the text, with the words around it."""
        found = self._pattern.search(text)
        start, end = found.span() if found else (0, 0)
        return text[max(start - EXCERPT_MARGIN, 0) : end + EXCERPT_MARGIN]


def stretches(text: str, lengths: Collection[int]) -> Iterator[str]:
    """Yield each stretch of these lengths that could be a name in the text.

    >>> list(stretches("ask p-7 now", [3]))
    ['ask', 'p-7', 'now']
    """
    is_joined = [_ends_words(left) and _ends_words(right) for left, right in pairwise(text)]
    edges = {place for place, joined in enumerate([False, *is_joined, False]) if not joined}
    found = (text[at : at + size] for at in sorted(edges) for size in lengths if at + size in edges)
    return (stretch for stretch in found if stretch == stretch.strip())


def _as_pattern(name: str) -> str:
    words = r"[\s_]+".join(map(re.escape, name.split()))
    before = f"(?<!{_LETTER_OR_DIGIT})" if _ends_words(name[0]) else ""
    after = f"(?!{_LETTER_OR_DIGIT})" if _ends_words(name[-1]) else ""
    return before + words + after


def _ends_words(character: str) -> bool:
    """Return False for a mark, and for scripts such as Chinese, whose words are not set apart."""
    return character.isdigit() or character.lower() != character.upper()
