"""Editing the bands that put a target's answers in the admin's words.

A target with `options` has a band for each. Any other has bands that reach up to a value.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import ValidationError
from sqlalchemy.orm import Session

from taskbook.errors import InvalidValues, problems_in
from taskbook.services.answers import media
from taskbook.services.books import books, languages
from taskbook.services.events.audit import Actor
from taskbook.spec import Target
from taskbook.spec.bands import MAX_BANDS, Band, in_order
from taskbook.spec.values import parse_typed
from taskbook.tables import Book

BLANK_ROWS = 3


@dataclass(frozen=True)
class Wording:
    """A target's bands, with blank ones to fill in."""

    target: Target
    bands: list[Band]
    media_types: dict[str, str]
    languages: list[str]  # Those in which each band can also be worded.


@dataclass(frozen=True)
class TypedBand:
    """One row of the form. A new file takes the place of the kept one."""

    place: str  # Its level, or the value that it reaches up to.
    name: str
    advice: str
    names: dict[str, str]
    advices: dict[str, str]
    kept_media: str
    new_media: bytes | None

    @property
    def is_blank(self) -> bool:
        texts = [self.name, self.advice, *self.names.values(), *self.advices.values()]
        return not (any(texts) or self.kept_media) and self.new_media is None


def of_target(tx: Session, book: Book, target: Target) -> Wording:
    bands = book.policy.bands.get(target.key, [])
    if target.options:
        by_level = {band.level: band for band in bands}
        rows = [by_level.get(level, Band(level=level)) for level in target.options]
    else:
        rows = [*in_order(bands), *(Band() for _ in range(BLANK_ROWS))]
    return Wording(target, rows[:MAX_BANDS], media.types(tx, book), languages.of_book(book))


def save(tx: Session, actor: Actor, book: Book, target: Target, rows: Sequence[TypedBand]) -> None:
    """Replace a target's bands, and delete the media that no band uses any more."""
    bands = [_band(tx, book, target, row) for row in rows if not row.is_blank]
    book = books.locked(tx, book)
    by_target = book.policy.bands | {target.key: bands}
    worded = {key: target_bands for key, target_bands in by_target.items() if target_bands}
    media.drop_unused(tx, book, books.store_policy(tx, actor, book, {"bands": worded}))


def _band(tx: Session, book: Book, target: Target, row: TypedBand) -> Band:
    digest = row.kept_media if row.new_media is None else media.store(tx, book, row.new_media)
    place = parse_typed([target], {target.key: row.place})[target.key]
    placing = {"level": place} if target.options else {"up_to": place}
    try:
        return Band(
            name=row.name,
            names=row.names,
            advice=row.advice,
            advices=row.advices,
            media=digest or None,
            **placing,
        )
    except ValidationError as error:
        raise InvalidValues(problems_in(error)) from None
