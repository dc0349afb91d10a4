"""Sending a case to the experts, writing about it, and withdrawing it."""

from collections.abc import Mapping
from uuid import UUID, uuid4, uuid5

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.errors import Invalid, NotFound, TooFast, WrongState
from taskbook.messages.audit import Action
from taskbook.model.cases import applicable, check_case
from taskbook.services.answers import held_photos
from taskbook.services.books import usable
from taskbook.services.books.access import Right, Visit
from taskbook.services.events import audit, changes
from taskbook.services.records import lookup, writer
from taskbook.services.records.writer import RecordRow
from taskbook.spec import Values
from taskbook.spec.text import Paragraph
from taskbook.spec.values import parse_typed
from taskbook.tables import Book, Question, Record, RecordStatus, Remark, Revision, User

MOST_OPEN = 50
MOST_REMARKS = 100
IS_WITHDRAWN = "This question has been withdrawn, so nothing was sent."


class NewRemark(BaseModel):
    comment: Paragraph = ""
    submission: UUID | None = None  # Made anew each time that its form is shown.


def send(tx: Session, visit: Visit, typed: Mapping[str, str], words: NewRemark) -> None:
    """Put the case in a form's boxes at the front of the experts' queue, with the asker's words.

    It may break the book's limits, so it is stored as excluded: it trains only if restored.
    A case that the user already has open, or has sent from the same page, is not sent again.
    """
    user = visit.user
    book = visit.book
    usable.require_inputs(book.spec)
    values = applicable(book.spec, check_case(book.spec, parse_typed(book.spec.parameters, typed)))
    db.lock(tx, f"questions {user.id}")
    # One page can send several cases, as its boxes are changed.
    uuid = uuid5(words.submission or uuid4(), f"{user.id} {sorted(values.items())}")
    record = tx.scalar(select(Record).filter_by(book_id=book.id, uuid=uuid))
    record = record or _open_with(tx, user, book, values) or _create(tx, visit, values, uuid)
    tx.refresh(record, with_for_update=True)
    if not _is_standing(tx, record):
        raise WrongState(f"{IS_WITHDRAWN} To ask again, get the model's answer afresh.")
    if words.comment:
        _add_remark(tx, user, record, words)


def add_remark(tx: Session, visit: Visit, uuid: UUID, words: NewRemark) -> None:
    """Add the asker's or an expert's words to a question. A repeat changes nothing."""
    record, _ = _locked(tx, visit, uuid, anyones=visit.may(Right.LABEL))
    if not words.comment:
        raise Invalid("Write something first.")
    _add_remark(tx, visit.user, record, words)


def withdraw(tx: Session, visit: Visit, uuid: UUID) -> bool:
    """Close the user's own question. Return False if its case stays, as an admin has restored it.

    Otherwise the case leaves the book. Its labels are kept, and a repeat changes nothing.
    """
    record, question = _locked(tx, visit, uuid, anyones=False)
    if question.withdrawn_at is None:
        question.withdrawn_at = clock.now()
        audit.log(tx, visit.user, Action.QUESTION_WITHDRAWN, visit.book.id, record)
        if record.status is RecordStatus.EXCLUDED:
            record.status, record.was_excluded = RecordStatus.WITHDRAWN, True
            changes.note(tx, visit.book.id)
    return record.status is RecordStatus.WITHDRAWN


def _locked(tx: Session, visit: Visit, uuid: UUID, anyones: bool) -> tuple[Record, Question]:
    """Return a question and its locked record, or refuse. Unless `anyones`, it is the user's."""
    record = lookup.get(tx, visit.book, uuid, for_update=True)
    question = tx.get(Question, record.id)
    if question is None or not (anyones or question.user_id == visit.user.id):
        raise NotFound("You have no such question.")
    return record, question


def _is_standing(tx: Session, record: Record) -> bool:
    standing = select(Record.id).where(Record.status.in_(usable.SHOWN), usable.IS_QUESTION)
    return tx.scalar(standing.where(Record.id == record.id)) is not None


def _add_remark(tx: Session, user: User, record: Record, words: NewRemark) -> None:
    earlier = tx.scalars(select(Remark).filter_by(record_id=record.id).order_by(Remark.id)).all()
    for remark in earlier:
        is_same_save = words.submission and remark.submission == words.submission
        says_the_same = remark.user_id == user.id and remark.comment == words.comment
        if says_the_same and (is_same_save or (remark is earlier[-1] and not words.submission)):
            return
    if not _is_standing(tx, record):
        raise WrongState(IS_WITHDRAWN)
    if len(earlier) >= MOST_REMARKS:
        raise Invalid(f"A question can have {MOST_REMARKS} messages, so this one was not sent.")
    tx.add(
        Remark(
            record_id=record.id, user_id=user.id, comment=words.comment, submission=words.submission
        )
    )


def _open_with(tx: Session, user: User, book: Book, values: Values) -> Record | None:
    """Return the user's open question with these values, or refuse if they may open no more."""
    is_open = usable.where_record(Question.record_id, usable.in_book(book), usable.OPEN)
    still_open = select(Question.record_id).filter_by(user_id=user.id, withdrawn_at=None)
    open_cases = tx.execute(
        select(Record, Revision.values)
        .join(Revision, usable.CURRENT_REVISION)
        .where(Record.id.in_(still_open.where(is_open)))
    ).all()
    for record, asked in open_cases:
        if asked == values:
            return record
    if len(open_cases) >= MOST_OPEN:
        raise TooFast(f"You have {MOST_OPEN} questions open already. Wait for some replies first.")
    return None


def _create(tx: Session, visit: Visit, values: Values, uuid: UUID) -> Record:
    user = visit.user
    book = visit.book
    photos = held_photos.named_in(tx, visit, book.spec, values)
    now = clock.now()
    row = RecordRow(
        book_id=book.id,
        uuid=uuid,
        version=book.version,
        values=values,
        user_id=user.id,
        received_at=now,
        entered_at=now,
        observed_at=now,
        status=RecordStatus.EXCLUDED,
        photos={held.digest: held.jpeg for held in photos.values()},
    )
    [record_id] = writer.create(tx, [row])
    tx.add(Question(record_id=record_id, user_id=user.id))
    record = tx.get_one(Record, record_id)
    audit.log(tx, user, Action.QUESTION_SENT, book.id, record)
    return record
