"""The pages that only some books have a use for."""

from enum import StrEnum, auto

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.services.insights import ranking
from taskbook.services.insights.reports import places
from taskbook.tables import Book, Label, Record

NEWEST_RECORDS = 200


class Tool(StrEnum):
    GALLERY = auto()
    MAP = auto()
    RANKING = auto()
    FUZZY = auto()
    SERIES = auto()


def of_book(tx: Session, book: Book) -> set[Tool]:
    """Return those that apply to the book, or that its admin has turned on."""
    spec = book.spec
    applies = {
        Tool.GALLERY: bool(spec.photo_fields),
        Tool.MAP: bool(places.of_spec(spec)),
        Tool.RANKING: ranking.index_of(book) is not None,
        Tool.FUZZY: bool(spec.number_targets) and _has_ranges(tx, book),
        Tool.SERIES: book.series is not None,
    }
    return {tool for tool, does in applies.items() if does or tool in book.policy.tools}


def _has_ranges(tx: Session, book: Book) -> bool:
    newest = select(Record.id).filter_by(book_id=book.id).order_by(Record.entered_at.desc())
    ranges = select(Label.id).where(Label.record_id.in_(newest.limit(NEWEST_RECORDS)))
    return tx.scalar(ranges.where(Label.low.is_not(None)).limit(1)) is not None
