"""The names in attached lists that are too long for a field to declare as its levels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from taskbook.forms import lists
from taskbook.services.books import form_files
from taskbook.spec import Field
from taskbook.spec.levels import Source
from taskbook.spec.text import single_spaced
from taskbook.tables import Book


@dataclass(frozen=True)
class ListTitles:
    """By a field's key, the title of each code in its list."""

    by_field: Mapping[str, Mapping[str, str]]

    def able_to_show(self, field: Field, value: Any) -> Field:
        """Return the field, or a copy for display only, whose levels are those of this value."""
        titles = self.by_field.get(field.key)
        return field.with_titles(titles, value) if titles else field

    def code_of(self, field: Field, text: str) -> str:
        """Return the code that has this title. A code, or any other text, is returned as it is."""
        titles = self.by_field.get(field.key, {})
        if text in titles:
            return text
        wanted = text.casefold()
        return next((code for code, title in titles.items() if title.casefold() == wanted), text)


NO_TITLES = ListTitles({})


def of_book(tx: Session, book: Book) -> ListTitles:
    """Return the titles in the lists of the book's present version."""
    spec = book.spec
    sources = {key: field.long_list for key, field in spec.all_fields.items() if field.long_list}
    if not sources:
        return NO_TITLES
    rows = form_files.lists_of(tx, book, spec)
    digests = {
        lists.stem(name): digest
        for name, digest in spec.attachments.items()
        if lists.is_list(name) and lists.stem(name) not in spec.lists
    }
    by_field = {}
    for key, source in sources.items():
        if source.name in rows and source.name in digests:
            by_field[key] = _titles_in_file(digests[source.name], source, rows[source.name])
        elif source.name in rows:
            by_field[key] = _titles(source, rows[source.name])
    return ListTitles(by_field)


@cached(
    LRUCache(form_files.LISTS_IN_MEMORY),
    key=lambda digest, source, rows: (digest, source.key_column, source.title_column),
    lock=Lock(),
)
def _titles_in_file(digest: str, source: Source, rows: Sequence[lists.Row]) -> dict[str, str]:
    return _titles(source, rows)


def _titles(source: Source, rows: Sequence[lists.Row]) -> dict[str, str]:
    """Return each code's title. As with levels, one that several share is followed by the code."""
    titles = {
        row.get(source.key_column, "").strip(): title
        for row in rows
        if (title := single_spaced(row.get(source.title_column, "")))
    }
    uses = Counter(titles.values())
    return {
        code: f"{title} ({code})" if uses[title] > 1 else title for code, title in titles.items()
    }
