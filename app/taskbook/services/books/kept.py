"""Which open records the model keeps from the experts, once it has taken over.

These are conditions on what `services/runs/routing.py` has stored. So a vote, a question or a stop
returns a record to the experts at once, with no row to update.
"""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, exists, false, func, or_, select, update
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.services.books import usable
from taskbook.services.events import changes
from taskbook.spec import Values
from taskbook.tables import Book, Handover, Label, Record, Source, Takeover, UnreadPhoto, Verdict

# New records wait to be routed only while the worker has looked at the book this lately.
WORKER_SILENT_AFTER = timedelta(minutes=2)
LONGEST_WAIT_FOR_A_PHOTO = timedelta(minutes=10)

_ITS_ROW = Handover.record_id == Record.id
IS_SURE = Handover.answers.is_not(None)
IS_DRAWN = exists().where(_ITS_ROW, Handover.drawn).correlate(Record)
# True once an expert has answered on any of its revisions, as in every dispute.
IS_BEGUN = (
    exists()
    .where(Label.record_id == Record.id, ~Label.retracted)
    .where(Label.source.in_((Source.EXPERT, Source.PANEL)))
    .correlate(Record)
)
HAS_UNREAD_PHOTO = exists().where(UnreadPhoto.record_id == Record.id).correlate(Record)
# True for a verdict, joined to its record, that experts gave only because the model was unsure or
# someone asked. Such cases are harder than most, so they train but never score.
IS_HAND_PICKED = and_(
    Verdict.source.in_((Source.EXPERT, Source.PANEL)),
    exists().where(_ITS_ROW, ~Handover.scores).correlate(Record),
)


def by_model(book: Book) -> ColumnElement[bool]:
    """Match the records that the model has answered in the experts' place."""
    if not book.policy.take_over:
        return false()
    return and_(
        _is_withheld(book),
        usable.in_sample(book),
        usable.OPEN,
        lacks_a_verdict(book),
        ~IS_BEGUN,
        ~usable.IS_QUESTION,
    )


def from_experts(book: Book) -> ColumnElement[bool]:
    """Match, among open records, those that are kept or that a live worker is about to route."""
    if not book.policy.take_over:
        return false()
    now = clock.now()
    is_routing = exists().where(
        Takeover.book_id == book.id,
        Takeover.terms.is_not(None),
        Takeover.checked_at.between(now - WORKER_SILENT_AFTER, now + WORKER_SILENT_AFTER),
    )
    is_given = exists().where(
        _ITS_ROW,
        or_(Handover.drawn, Handover.sent_at.is_not(None), Handover.terms.is_not(None) & ~IS_SURE),
    )
    is_stuck = and_(Record.received_at < now - LONGEST_WAIT_FOR_A_PHOTO, _awaits_photo(book))
    is_next = and_(is_routing, ~is_given.correlate(Record), ~is_stuck)
    return and_(or_(_is_withheld(book), is_next), ~IS_BEGUN, ~usable.IS_QUESTION)


def _is_withheld(book: Book) -> ColumnElement[bool]:
    is_for_experts = Handover.drawn | Handover.sent_at.is_not(None)
    is_current = Handover.terms == _terms(book)
    return exists().where(_ITS_ROW, is_current, IS_SURE, ~is_for_experts).correlate(Record)


def _awaits_photo(book: Book) -> ColumnElement[bool]:
    return HAS_UNREAD_PHOTO if book.spec.photo_parameters else false()


def can_be_read(book: Book) -> ColumnElement[bool]:
    """Match the records of which the model lacks no photo."""
    return ~_awaits_photo(book)


def _terms(book: Book) -> ColumnElement[str | None]:
    return select(Takeover.terms).where(Takeover.book_id == book.id).scalar_subquery()


def judged_keys(book: Book) -> list[str]:
    """Return the keys of the targets that experts judge. The others wait for facts."""
    keys = (target.key for target in book.spec.targets)
    return [key for key in keys if key not in book.policy.fact_targets]


def lacks_a_verdict(book: Book) -> ColumnElement[bool]:
    """Match the records on which people or facts have yet to settle a target that experts judge."""
    keys = judged_keys(book)
    reached = select(func.count()).where(
        Verdict.record_id == Record.id, Verdict.target.in_(keys), Verdict.source != Source.RULE
    )
    return reached.correlate(Record).scalar_subquery() < len(keys)


def count(tx: Session, book: Book) -> int:
    """Return how many records the model keeps."""
    records = select(func.count()).select_from(Record)
    return tx.execute(records.where(by_model(book))).scalar_one()


def count_unsorted(tx: Session, book: Book) -> int:
    """Return how many records are held back from the experts until the model has seen them."""
    unsorted = select(func.count()).select_from(Record).where(usable.to_judge(book))
    return tx.execute(
        unsorted.where(lacks_a_verdict(book), from_experts(book), ~_is_withheld(book))
    ).scalar_one()


def count_out_of_backlog(tx: Session, book: Book, *conditions: ColumnElement[bool]) -> int:
    """Return how many of the sample's records are not yet usable, and wait for no expert."""
    first = book.spec.targets[0].key
    if not book.policy.take_over or first not in judged_keys(book):
        return 0
    is_usable = exists().where(
        Verdict.record_id == Record.id, Verdict.target == first, Verdict.source != Source.RULE
    )
    unusable = select(func.count()).where(usable.in_sample(book), usable.OPEN, ~is_usable)
    return tx.execute(unusable.where(from_experts(book), *conditions)).scalar_one()


def answers(tx: Session, book: Book, record_ids: Collection[int]) -> dict[int, Values]:
    """Return the model's answers by target, for those of these records that it keeps."""
    if not book.policy.take_over:
        return {}
    stored = select(Handover.record_id, Handover.answers).where(
        db.one_of(tx, Handover.record_id, record_ids),
        usable.where_record(Handover.record_id, by_model(book)),
    )
    return {record_id: by_target or {} for record_id, by_target in tx.execute(stored)}


def is_running(tx: Session, book: Book) -> bool:
    """Return True if the model is taking over: it is turned on, and has not stopped."""
    return book.policy.take_over and tx.scalar(select(_terms(book))) is not None


def send_to_experts(tx: Session, book: Book, record_ids: Collection[int]) -> None:
    """Give these locked records to the experts for good, whatever any model says of them."""
    rows = update(Handover).where(db.one_of(tx, Handover.record_id, record_ids))
    tx.execute(rows.values(sent_at=clock.now()), execution_options=db.UNSYNCHRONISED)
    changes.note_records(tx, book.id, record_ids)


def forget_answers(tx: Session, record_ids: Collection[int]) -> None:
    """Have records whose values have changed routed again. Each keeps its lot."""
    rows = update(Handover).where(db.one_of(tx, Handover.record_id, record_ids))
    tx.execute(rows.values(terms=None, answers=None), execution_options=db.UNSYNCHRONISED)
