"""Finds records by their subjects, for results that have no references."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.services.books import usable
from taskbook.services.records.subjects import merges
from taskbook.spec.text import folded
from taskbook.tables import Book, Record


def find(tx: Session, book: Book, subjects: Collection[str]) -> dict[str, list[int]]:
    """Return the ids of each known subject's records: as it is spelt, or else in any case.

    A merged subject has those of all its names.
    """
    mains = merges(tx, book)
    merged = set(mains.values())

    def main_name(text: str) -> str:
        return mains.get(folded(text), folded(text))

    exactly: defaultdict[str, list[int]] = defaultdict(list)
    in_any_case: defaultdict[str, list[int]] = defaultdict(list)
    named = select(Record.id, Record.subject).where(
        usable.in_book(book), Record.subject.is_not(None)
    )
    for record_id, subject in tx.execute(named):
        name = main_name(subject or "")
        if name not in merged:
            exactly[subject or ""].append(record_id)
        in_any_case[name].append(record_id)
    found = {text: exactly.get(text) or in_any_case.get(main_name(text)) for text in subjects}
    return {text: record_ids for text, record_ids in found.items() if record_ids}
