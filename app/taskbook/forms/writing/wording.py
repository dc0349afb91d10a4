"""A form's texts as cells, with a column for each of the book's languages."""

import re
from collections.abc import Mapping
from contextlib import suppress

from babel import Locale, UnknownLocaleError

from taskbook.forms.writing.naming import Naming
from taskbook.spec import Spec
from taskbook.spec.levels import as_pyxform_spells

# The cells of a row, by their columns.
Row = dict[str, str]

REFERENCE = re.compile(r"\$\{([^{}]*)\}")
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
WORD_JOINER = "\u2060"  # It cannot be seen.


class Wording:
    def __init__(self, spec: Spec, naming: Naming) -> None:
        self._naming = naming
        codes = {
            code
            for branch in spec.branches.values()
            for texts in branch.item.translations
            for code in texts
        }
        self.languages = {code: _name_of(code) for code in sorted(codes)}

    def cells(self, column: str, text: str, translations: Mapping[str, str]) -> Row:
        """Return a text in every language. Where it has no translation, ODK would show a dash."""
        text = text or next(iter(translations.values()), "")
        return {column: self._with_answers(text)} | {
            f"{column}::{name}": self._with_answers(translations.get(code, text))
            for code, name in self.languages.items()
        }

    def _with_answers(self, text: str) -> str:
        """Return a text in which only the references to fields are left for pyxform to find."""
        pieces = REFERENCE.split(text)
        pieces[::2] = map(inert, pieces[::2])
        pieces[1::2] = [self._naming.short(key) or inert(f"${{{key}}}") for key in pieces[1::2]]
        return "".join(pieces)


def inert(text: str) -> str:
    """Return a text that XML can hold, and in which pyxform finds no reference."""
    return as_pyxform_spells(NOT_IN_XML.sub(" ", text)).replace("${", f"${WORD_JOINER}{{")


def _name_of(code: str) -> str:
    """Return a language as XLSForms name it.

    >>> _name_of("es"), _name_of("zzz")
    ('español (es)', 'zzz (zzz)')
    """
    name = None
    with suppress(UnknownLocaleError, ValueError):
        name = Locale.parse(code, sep="-").get_language_name()
    return f"{name or code} ({code})"
