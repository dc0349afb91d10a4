"""Which records count, and toward what. Every count of usable records comes from here."""

from dataclasses import dataclass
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
    select,
    true,
)
from sqlalchemy.orm import InstrumentedAttribute, Session

from taskbook.errors import WrongState
from taskbook.methods import accumulation
from taskbook.spec import Spec
from taskbook.tables import Book, Question, Record, RecordStatus, Revision, Source, Verdict

# The statuses of the records that are in a book, as its users see it.
SHOWN = (RecordStatus.ACTIVE, RecordStatus.EXCLUDED, RecordStatus.FLAGGED)
# True for a record that is not settled. SQLite uses its index only if it is spelt just so.
OPEN = Record.settled == literal_column("false")
IS_QUESTION = exists().where(Question.record_id == Record.id, Question.withdrawn_at.is_(None))
# Joins a record to its current values.
CURRENT_REVISION = (Revision.record_id == Record.id) & (Revision.number == Record.revision)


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
            "An admin must pick its inputs under Design, by making some fields parameters."
        )


def in_book(book: Book) -> ColumnElement[bool]:
    """Match the records that users see."""
    return (Record.book_id == book.id) & Record.status.in_(SHOWN)


def in_sample(book: Book) -> ColumnElement[bool]:
    """Match the records that may train, once they have a verdict."""
    policy = book.policy
    condition = (Record.book_id == book.id) & (Record.status == RecordStatus.ACTIVE)
    if policy.since:
        condition &= Record.observed_at >= book.calendar.start_of(policy.since)
    if policy.until:
        condition &= Record.observed_at <= book.calendar.end_of(policy.until)
    if policy.without_terminals:
        condition &= func.coalesce(Record.terminal_id, 0).not_in(policy.without_terminals)
    return condition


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
