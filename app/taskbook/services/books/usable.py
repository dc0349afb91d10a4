"""Which records count, and toward what. Every count of usable records comes from here."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Self

from sqlalchemy import (
    ColumnElement,
    SQLColumnExpression,
    and_,
    case,
    exists,
    false,
    func,
    literal_column,
    or_,
    select,
    text,
    true,
)
from sqlalchemy.orm import InstrumentedAttribute, Session

from taskbook.clock import Calendar
from taskbook.errors import WrongState
from taskbook.methods import accumulation
from taskbook.spec import Spec
from taskbook.tables import Book, Label, Question, Record, RecordStatus, Revision, Source, Verdict

# The statuses of the records that are in a book, as its users see it.
SHOWN = (RecordStatus.ACTIVE, RecordStatus.EXCLUDED, RecordStatus.FLAGGED)
# True for a record that is not settled. SQLite uses its index only if it is spelt just so.
OPEN = Record.settled == literal_column("false")
IS_QUESTION = exists().where(Question.record_id == Record.id, Question.withdrawn_at.is_(None))
# Joins a record to its current values.
CURRENT_REVISION = (Revision.record_id == Record.id) & (Revision.number == Record.revision)
# True for a label on another revision with the values that its record has now. It is text, so that
# a join on it still finds its two tables.
_JUDGED_THE_SAME = text(
    """
    (SELECT coalesce(judged.same_as, judged.number) FROM revisions AS judged
     WHERE judged.record_id = records.id AND judged.number = labels.revision)
    = (SELECT coalesce(latest.same_as, latest.number) FROM revisions AS latest
       WHERE latest.record_id = records.id AND latest.number = records.revision)
    """
)
# Joins a record to its standing labels: those not retracted, nor made on other values.
STANDING = (
    (Label.record_id == Record.id)
    & ~Label.retracted
    & or_(Label.revision.is_(None), Label.revision == Record.revision, _JUDGED_THE_SAME)
)


@dataclass(frozen=True)
class Milestones:
    """How many usable records n parameters need for a provisional model, and for a full one."""

    n: int
    k_kolmogorov: int
    k_dense: int

    @classmethod
    def of(cls, spec: Spec) -> Self:
        """Return the spec's milestones, or refuse if it has no inputs."""
        require_inputs(spec)
        return cls(spec.n, accumulation.k_kolmogorov(spec.n), accumulation.k_dense(spec.n))

    @classmethod
    def if_any(cls, spec: Spec) -> Self | None:
        """Like `of`, but return None for a spec with no inputs."""
        return cls.of(spec) if spec.parameters else None


def require_inputs(spec: Spec) -> None:
    """Refuse what takes a model, in a book that has nothing yet for one to read."""
    if not spec.parameters:
        raise WrongState(
            "This book has no inputs yet, so it collects records and trains no model. "
            "An admin must pick its inputs, by making some fields parameters under Settings, "
            "Design."
        )


def in_book(book: Book) -> ColumnElement[bool]:
    """Match the records that users see."""
    return (Record.book_id == book.id) & Record.status.in_(SHOWN)


def in_sample(book: Book) -> ColumnElement[bool]:
    """Match the records that may train, once they have a verdict."""
    policy = book.policy
    condition = (Record.book_id == book.id) & (Record.status == RecordStatus.ACTIVE)
    if policy.since or policy.until:
        condition &= observed_within(book, policy.since, policy.until)
    if policy.without_terminals:
        condition &= func.coalesce(Record.terminal_id, 0).not_in(policy.without_terminals)
    return condition


def observed_within(book: Book, since: date | None, until: date | None) -> ColumnElement[bool]:
    """Match the records of these days: by a date field, or else by entry in the book's zone."""

    def within(calendar: Calendar) -> ColumnElement[bool]:
        return on_days(Record.observed_at, calendar, since, until)

    if not (book.policy.time_zone and book.spec.date_field):
        return within(book.calendar)
    is_undated = Record.observed_at == Record.entered_at
    return (is_undated & within(book.calendar)) | (~is_undated & within(Calendar()))


def on_days(
    time: InstrumentedAttribute[datetime],
    calendar: Calendar,
    since: date | None,
    until: date | None,
) -> ColumnElement[bool]:
    """Match the times from the start of one day to the end of another. Either may be left out."""
    return and_(
        time >= calendar.start_of(since) if since else true(),
        time <= calendar.end_of(until) if until else true(),
    )


def to_judge(book: Book) -> ColumnElement[bool]:
    """Match the open records that are worth an expert's time."""
    return in_book(book) & OPEN & (in_sample(book) | IS_QUESTION)


def where_record(
    record_id: InstrumentedAttribute[int], *conditions: SQLColumnExpression[bool]
) -> ColumnElement[bool]:
    """Match the rows of another table whose records meet these conditions.

    It is for a few rows. Given a join instead, SQLite would walk the whole book.
    """
    record = select(Record.id).where(Record.id == record_id, *conditions)
    return record.correlate(record_id.class_).scalar_subquery().is_not(None)


def of_book(record_id: InstrumentedAttribute[int], book: Book) -> ColumnElement[bool]:
    """Like `where_record`, for the rows of a small table that are one book's."""
    return where_record(record_id, Record.book_id == book.id)


def among(few: ColumnElement[bool], condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """Match those of a few records that meet a condition, without walking the book."""
    # As a CASE, the condition cannot lead the database to an index of all the book's records.
    return and_(few, case((condition, true()), else_=false()))


def with_first_verdict(book: Book) -> ColumnElement[bool]:
    """Join the records of the sample to their verdicts on the first target."""
    first = Verdict.target == book.spec.targets[0].key
    return and_(in_sample(book), Verdict.record_id == Record.id, first)


def toward_milestones(book: Book) -> ColumnElement[bool]:
    """Like `with_first_verdict`, but without the verdicts of rules: the usable records."""
    return with_first_verdict(book) & (Verdict.source != Source.RULE)


def count_records(tx: Session, book: Book) -> int:
    """Return how many records the book's users see."""
    return tx.execute(select(func.count()).where(in_book(book))).scalar_one()


def count_usable(tx: Session, book: Book) -> int:
    """Return how many records count toward the milestones."""
    return tx.execute(select(func.count()).where(toward_milestones(book))).scalar_one()


def count_trainable(tx: Session, book: Book) -> int:
    """Like `count_usable`, but with the records that a rule has settled."""
    return tx.execute(select(func.count()).where(with_first_verdict(book))).scalar_one()
