"""Cuts a note into terms, and hashes them: the twin of `web/static/words.js`.

A term is a word, or two words in a row. In a script that is written without spaces, a character
with its marks takes the place of a word. Stored models rest on this recipe, so it must not change.
"""

import re
import unicodedata
import zlib
from functools import lru_cache
from typing import NamedTuple

# A model reads so many different terms of a note. Words come before pairs.
MOST_TERMS = 128
# Single precision holds such a hash exactly.
HASH_BITS = 24

# Soft hyphens, joiners and variation selectors; and Hebrew's and Arabic's optional vowels.
_IGNORED = re.compile("[\u00ad\u200c\u200d\ufe00-\ufe0f\u05b0-\u05bd\u0640\u064b-\u0652]")
_IDEOGRAPH = re.compile("[\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
# Thai and Lao, Burmese, Khmer, and kana.
_UNSPACED_LETTER = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff]")
# Over the text's sorts of character, as `_sort` names them.
_UNIT = re.compile("[iu]m*|w[wm]*")


class Term(NamedTuple):
    """A term's hash, and where it first stands in the `tidied` text."""

    code: int
    start: int
    end: int
    is_unspaced: bool  # Then it may be only a part of a word.


def tidied(text: str) -> str:
    """Return the text with one spelling for each character, however it was typed."""
    return unicodedata.normalize("NFKC", _IGNORED.sub("", text))


def terms(text: str) -> list[Term]:
    """Return a note's different terms, as many as a model reads.

    >>> ["No rust, wet"[term.start : term.end] for term in terms("No rust, wet")]
    ['No', 'rust', 'wet', 'No rust']
    """
    text = tidied(text)
    sorts = "".join(map(_sort, text))
    words: list[Term] = []
    pairs: list[Term] = []
    before, before_start, before_end = "", 0, 0
    for unit in _UNIT.finditer(sorts):
        start, end = unit.span()
        key = _folded(text[start:end])
        is_unspaced = sorts[start] != "w"
        follows = bool(before) and not sorts[before_end:start].strip()
        joins = follows and is_unspaced and before_end == start and sorts[before_start] != "w"
        if follows:
            pair = Term(_hash(f"{before} {key}"), before_start, end, joins)
            (words if joins else pairs).append(pair)
        # One letter of an alphabet means nothing.
        if sorts[start] != "u":
            words.append(Term(_hash(key), start, end, is_unspaced))
        before, before_start, before_end = key, start, end
    by_code: dict[int, Term] = {}
    for term in (*words, *pairs):
        by_code.setdefault(term.code, term)
    return list(by_code.values())[:MOST_TERMS]


@lru_cache(maxsize=20_000)
def _sort(character: str) -> str:
    """Return m for a mark, i for an ideograph, u for an unspaced letter, and w for any other
    letter or digit. A space stays one, and all else is a full stop, which no pair crosses."""
    category = unicodedata.category(character)[0]
    if category == "M":
        return "m"
    if category not in "LN":
        return " " if character in " -'’\u200b" else "."
    if _IDEOGRAPH.match(character):
        return "i"
    return "u" if _UNSPACED_LETTER.match(character) else "w"


def _folded(word: str) -> str:
    """Return a word without case. Going through capitals joins ß with ss, and ı with i."""
    return unicodedata.normalize("NFC", word.upper().lower().replace("i\u0307", "i"))


def _hash(key: str) -> int:
    return zlib.crc32(key.encode()) % (1 << HASH_BITS)
