"""Tells a price by its column's name, and what to make of a list of only names and prices."""

import re
from collections.abc import Iterable

from taskbook.sheets.limits import MAX_GUESSED_LEVELS
from taskbook.sheets.names import words
from taskbook.sheets.table import SheetColumn

PRICE = re.compile(
    r"\b(prices?|costs?|fees?|msrp|rrp|цена|стоимость|prix|\w*preis|kosten|precio|preço|prezzo"
    r"|prijs|cena|fiyat|harga|bei)\b|^(usd|eur|gbp|руб)$"
)


def is_named_like_a_price(name: str) -> bool:
    return bool(PRICE.search(words(name)))


def column_of_names(targets: Iterable[str], notes: Iterable[SheetColumn]) -> str | None:
    """Return the free text to read as levels, so that a price with no parameter can make a book."""
    if not any(map(is_named_like_a_price, targets)):
        return None
    return next(
        (column.name for column in notes if len(column.distinct) <= MAX_GUESSED_LEVELS), None
    )
