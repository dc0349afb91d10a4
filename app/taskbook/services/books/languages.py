"""The languages into which a book's own texts are translated."""

from collections.abc import Iterator

from taskbook.tables import Book


def translations(book: Book) -> Iterator[dict[str, str]]:
    """Yield the translations, by language, of each text of the book's fields and bands."""
    for field in book.spec.fields:
        yield from field.translations
    for bands in book.policy.bands.values():
        for band in bands:
            yield band.names
            yield band.advices


def of_book(book: Book) -> list[str]:
    """Return the code of each language that any of the book's texts is given in."""
    return list(dict.fromkeys(code for by_language in translations(book) for code in by_language))
