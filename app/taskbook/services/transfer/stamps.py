"""The stamp at the end of an export's row, which shows on its return what was edited since.

It is a mark for the book, the record's revision, and a mark for each verdict with its source.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

from taskbook.tables import Book, Source

STAMP = re.compile(r"b([0-9a-f]{8})-([0-9]{1,9})((?:-[0-9a-f]{8})*)")


@dataclass(frozen=True)
class Stamp:
    book: str
    revision: int
    verdicts: str

    def has(self, key: str, value: Any) -> bool:
        """Return True if the target had this verdict when it was exported. None is no verdict."""
        return self.source_of(key, value) is not None

    def source_of(self, key: str, value: Any) -> Source | None:
        """Return the source of this verdict when it was exported, or None if it was another."""
        marks = ((source, _mark(f"{key} {source}", value)) for source in Source)
        return next((source for source, mark in marks if mark in self.verdicts), None)


def mark_of_book(book: Book) -> str:
    """Return what tells a book from others, those of its name on other servers included."""
    return _mark(book.slug, book.created_at.timestamp())


def marks(key: str, verdicts: Iterable[tuple[Any, str | None]]) -> list[str]:
    """Return the mark of each of a target's verdicts, which is a value with its source."""
    keys = {None: f"{key} {Source.FACT}"} | {source.value: f"{key} {source}" for source in Source}
    return [_mark(keys[source], value) for value, source in verdicts]


def write(
    book_mark: str, revisions: Sequence[int], by_target: Iterable[Sequence[str]]
) -> list[str]:
    """Return some records' stamps, from their revisions and each target's `marks`."""
    starts = [f"b{book_mark}-{revision}" for revision in revisions]
    return list(map("-".join, zip(starts, *by_target, strict=True)))


def read(text: str | None) -> Stamp | None:
    """Undo `write`. Return None if the cell holds no stamp."""
    match = STAMP.fullmatch(text or "")
    return Stamp(match[1], int(match[2]), match[3]) if match else None


def sources(
    key: str, values: Sequence[Any], texts: Sequence[str | None], stated: Sequence[str | None]
) -> list[Source]:
    """Return the source of each of a target's values, from its row's stamp or else as `stated`.

    A value that its stamp does not have was typed in since, and is a fact. If no stamp has its
    value, the column was renamed, and the stamps say nothing.
    """
    stamps = list(map(read, texts))
    stamped = [
        stamp.source_of(key, value) if stamp else None
        for stamp, value in zip(stamps, values, strict=True)
    ]
    by_name = {source.value: source for source in Source}
    as_stated = [by_name.get(name or "", Source.FACT) for name in stated]
    if not any(stamped):
        return as_stated
    return [
        (source or Source.FACT) if stamp else otherwise
        for stamp, source, otherwise in zip(stamps, stamped, as_stated, strict=True)
    ]


def _mark(key: str, value: Any) -> str:
    # A spreadsheet keeps only so many digits of a panel's mean.
    text = f"{value:.9g}" if type(value) in (int, float) else str(value).casefold()
    return f"{crc32(f'{key}={text}'.encode()):08x}"
