"""Summaries of a large book's records in blocks, by which sorting and searching skip most of them.

A summary only ever rules a block out. One that is missing or outdated is read in full, so the
results are the same whether or not the worker has caught up.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from taskbook import db
from taskbook.db import Database
from taskbook.methods import bloom
from taskbook.services.books import usable
from taskbook.services.jobs import registry
from taskbook.services.jobs.registry import Lane
from taskbook.services.records import sort_keys
from taskbook.services.records.sort_keys import SortKey
from taskbook.spec import Field, Values
from taskbook.spec.rows import texts_in
from taskbook.spec.text import folded
from taskbook.tables import IDS_A_BLOCK, Book, Record, RecordBlock, Revision, Verdict

JOB = "blocks"
# A book with fewer blocks is quick to read whole.
FEWEST = 80
# The worker waits until so many are outdated, as those few are quick to read too.
OUTDATED_BEFORE_WORK = 10
SUMMED_AT_ONCE = 20
SUMMED_IN_A_JOB = 400
# With more of the blocks than this, it is as quick to walk the book.
LARGEST_SHARE_READ = 0.25
LONGEST_TEXT_KEPT = 24
LAST_CHARACTER = "\U0010ffff"
MOST_TEXTS_SOUGHT = 20


class Bound(NamedTuple):
    """No record of the block with this number sorts before `key`."""

    key: SortKey
    number: int


def count(tx: Session, book: Book, *which: ColumnElement[bool]) -> int:
    its_blocks = select(func.count()).where(RecordBlock.book_id == book.id, *which)
    return tx.execute(its_blocks).scalar_one()


def is_large(tx: Session, book: Book) -> bool:
    return count(tx, book) >= FEWEST


def _is_outdated(book: Book) -> ColumnElement[bool]:
    return or_(RecordBlock.version.is_(None), RecordBlock.version != book.version)


def holding(tx: Session, book: Book, numbers: Collection[int]) -> ColumnElement[bool]:
    """Match the records in these blocks. Some may be another book's."""
    inside = aliased(Record)
    first_id = RecordBlock.number * IDS_A_BLOCK
    ids = select(inside.id).where(
        RecordBlock.book_id == book.id,
        db.one_of(tx, RecordBlock.number, numbers),
        inside.id.between(first_id, first_id + IDS_A_BLOCK - 1),
    )
    return Record.id.in_(ids)


def that_may_hold(
    tx: Session, book: Book, texts: Collection[str], number: float | None
) -> ColumnElement[bool] | None:
    """Match the blocks that may have one of these folded texts or the number, if they are few."""
    if len(texts) > MOST_TEXTS_SOUGHT or not is_large(tx, book):
        return None
    sought = [bloom.of_text(text).tolist() for text in texts]
    sought += [] if number is None else [bloom.of_numbers([number]).tolist()]
    stored = select(RecordBlock.number, RecordBlock.terms).filter_by(book_id=book.id)
    numbers, total = [], 0
    for block, terms in tx.connection().execute(stored, execution_options={"yield_per": 500}):
        total += 1
        if terms is None or any(bloom.may_hold(terms, hashes) for hashes in sought):
            numbers.append(block)
    return holding(tx, book, numbers) if len(numbers) <= LARGEST_SHARE_READ * total else None


def can_bound(field: Field) -> bool:
    """Return False for a field whose values are lists, which the databases spell differently."""
    return field.fits_the_table and not (field.holds_several or field.inner_fields)


def bounds(tx: Session, book: Book, field: Field, ascending: bool) -> tuple[list[Bound], list[int]]:
    """Return the blocks that have a value of the field, in sorted order, and the outdated ones."""
    is_text = field.sql_type == "text" and not field.ranks
    name = ("<" if ascending else ">") + field.key
    extreme = db.json_member(tx, RecordBlock.extremes, name, "text" if is_text else "number")
    stored = select(RecordBlock.number, case((_is_outdated(book), 1), else_=0), extreme)
    rows = tx.connection().execute(stored.where(RecordBlock.book_id == book.id)).all()
    known = [Bound(key, number) for number, is_old, key in rows if not is_old and key is not None]
    return sorted(known, reverse=not ascending), [number for number, is_old, _ in rows if is_old]


def are_due(tx: Session, book: Book) -> bool:
    return is_large(tx, book) and count(tx, book, _is_outdated(book)) >= OUTDATED_BEFORE_WORK


# After a failure, the book's next change has it tried again.
@registry.register(JOB, Lane.ANALYSIS, on_failure=lambda tx, book_id, cause: None)
def sum_up(database: Database, book_id: int) -> None:
    """Sum up some of the outdated blocks, but not so many that other jobs would wait long."""
    with database.read() as tx:
        book = tx.get_one(Book, book_id)
        its_blocks = select(RecordBlock.number, RecordBlock.changes).filter_by(book_id=book_id)
        oldest_first = its_blocks.where(_is_outdated(book)).order_by(RecordBlock.number)
        outdated = tx.execute(oldest_first.limit(SUMMED_IN_A_JOB)).all()
    for part in db.slices(outdated, SUMMED_AT_ONCE):
        with database.read() as tx:
            summaries = [_summary(tx, book, number) for number, _ in part]
        database.give_way()
        with database.write() as tx:
            for (number, changes), summary in zip(part, summaries, strict=True):
                unchanged = {"book_id": book_id, "number": number, "changes": changes}
                storing = update(RecordBlock).filter_by(**unchanged).values(summary)
                tx.execute(storing, execution_options=db.UNSYNCHRONISED)


def _summary(tx: Session, book: Book, number: int) -> dict[str, Any]:
    in_block = Record.id.between(number * IDS_A_BLOCK, (number + 1) * IDS_A_BLOCK - 1)
    is_its = usable.among(in_block, Record.book_id == book.id)
    current = select(Record.subject, Record.reference, Revision.values)
    rows = tx.execute(current.join(Revision, usable.CURRENT_REVISION).where(is_its)).all()
    documents: list[Values] = [row.values for row in rows]
    verdicts = tx.execute(select(Verdict.target, Verdict.value).join(Record).where(is_its))
    documents += [{key: value} for key, value in verdicts]
    by_key = defaultdict(list)
    for document in documents:
        for key, value in document.items():
            by_key[key].append(value)
    values = [value for of_key in by_key.values() for value in of_key]
    names = [name for row in rows for name in (row.subject, row.reference) if name]
    numbers = [value for value in values if type(value) in (int, float)]
    texts = {*names, *texts_in([value for value in values if isinstance(value, str | list)])}
    terms = bloom.make([bloom.of_text("\n".join(map(folded, texts))), bloom.of_numbers(numbers)])
    return {"version": book.version, "extremes": _extremes(book, by_key), "terms": terms}


def _extremes(book: Book, by_key: dict[str, list[Any]]) -> dict[str, SortKey]:
    extremes: dict[str, SortKey] = {}
    for field in book.spec.fields:
        if can_bound(field) and (values := by_key.get(field.key)):
            keys: Sequence[Any] = [sort_keys.of_value(field, value) for value in set(values)]
            least, greatest = min(keys), max(keys)
            if isinstance(least, str):
                least = least[:LONGEST_TEXT_KEPT]
                if len(greatest) > LONGEST_TEXT_KEPT:
                    greatest = greatest[:LONGEST_TEXT_KEPT] + LAST_CHARACTER
            extremes |= {f"<{field.key}": least, f">{field.key}": greatest}
    return extremes
