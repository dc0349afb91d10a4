"""Matching or discarding all of a book's waiting results, however many they are."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.messages.audit import Action
from taskbook.services.events import audit
from taskbook.services.labels import reworks, waiting
from taskbook.services.labels.reworks import Plan
from taskbook.tables import Book, Rework, ReworkKind, User, WaitingFact

DISCARDED_A_SLICE = 10_000


def match_all(tx: Session, book: Book) -> None:
    """Once this is committed, give each waiting result to its record, if there is exactly one."""
    if tx.scalar(select(exists().where(WaitingFact.book_id == book.id))):
        reworks.begin(tx, book, ReworkKind.MATCHING)


def match_if_due(database: db.Database, book: Book) -> None:
    """Like `match_all`, but write nothing unless a result's record has arrived."""
    with database.read() as tx:
        is_due = not reworks.under_way(tx, book.id) and waiting.find_matches(tx, book)
    if is_due:
        with database.write() as tx:
            match_all(tx, book)


@reworks.plans(ReworkKind.MATCHING)
def _plan_matching(tx: Session, book: Book, rework: Rework) -> Plan:
    references = defaultdict(list)
    for reference, record_id in waiting.find_matches(tx, book).items():
        references[record_id].append(reference)

    def match(tx: Session, book: Book, record_ids: Sequence[int]) -> None:
        waiting.match(tx, book, [text for id_ in record_ids for text in references[id_]])

    return Plan(references, match, reworks.slice_on_every_target(book))


def discard_all(tx: Session, user: User, book: Book) -> None:
    """Once this is committed, delete every result that now waits for a record."""
    waiting.lock(tx, book)
    newest_id = tx.scalar(select(func.max(WaitingFact.id))) or 0
    reworks.begin(tx, book, ReworkKind.DISCARDING, newest_id=newest_id)
    audit.log(tx, user, Action.UNMATCHED_FACTS_DISCARDED, book.id)


@reworks.plans(ReworkKind.DISCARDING)
def _plan_discarding(tx: Session, book: Book, rework: Rework) -> Plan:
    # By time too, as SQLite may give a later result the id of one that has gone meanwhile.
    was_waiting = (WaitingFact.id <= rework.newest_id) & (
        WaitingFact.created_at <= rework.created_at
    )

    def discard(tx: Session, book: Book, result_ids: Sequence[int]) -> None:
        going = delete(WaitingFact).where(db.one_of(tx, WaitingFact.id, result_ids), was_waiting)
        tx.execute(going, execution_options=db.UNSYNCHRONISED)

    of_book = select(WaitingFact.id).where(WaitingFact.book_id == book.id, was_waiting)
    return Plan(tx.scalars(of_book), discard, DISCARDED_A_SLICE)
