"""Types of text that both databases can store."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

# PostgreSQL refuses NUL, and half of a surrogate pair has no UTF-8 form.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
CONTROL = re.compile("[\x00-\x1f\x7f]")
LANGUAGE = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?")
MAX_LANGUAGES = 20


def _check_storable(text: str) -> str:
    if UNSTORABLE.search(text):
        raise ValueError("This holds a character that cannot be stored")
    return text


def _check_one_line(text: str) -> str:
    if CONTROL.search(text):
        raise ValueError("This must be one line of text")
    return text


def _check_language(code: str) -> str:
    """Return a language's code as browsers spell it.

    >>> _check_language("es_mx")
    'es-MX'
    """
    parts = LANGUAGE.fullmatch(code.lower())
    if parts is None:
        raise ValueError('This is not the code of a language, such as "es" or "fr-CA"')
    language, script, region = parts.groups("")
    return "-".join(filter(None, [language, script.title(), region.upper()]))


def _without_blanks(texts: dict[str, str]) -> dict[str, str]:
    return {language: text for language, text in texts.items() if text}


Line = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_check_one_line)
]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_check_one_line),
]
LongLine = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=2000), AfterValidator(_check_one_line)
]
Paragraph = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=5000), AfterValidator(_check_storable)
]
Expression = Paragraph
Language = Annotated[str, AfterValidator(_check_language)]

# A text's translations, by language. Where there are none, the attribute is not written.
_TRANSLATIONS = Field(max_length=MAX_LANGUAGES, exclude_if=lambda texts: not texts)
Lines = Annotated[dict[Language, Line], _TRANSLATIONS, AfterValidator(_without_blanks)]
Paragraphs = Annotated[dict[Language, Paragraph], _TRANSLATIONS, AfterValidator(_without_blanks)]


def single_spaced(text: str) -> str:
    return " ".join(text.split())


def folded(text: str) -> str:
    """Return the form in which texts that differ only in case or spacing are equal."""
    return " ".join(text.split()).casefold()
