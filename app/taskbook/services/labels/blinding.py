"""Which verdicts are kept from an expert, lest they sway a vote that is still to come."""

from sqlalchemy import ColumnElement, and_, exists, or_, select, true
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.services.books.access import Right, Visit
from taskbook.services.labels import queue
from taskbook.tables import Claim, Record, Source, Verdict


def hidden_verdicts(visit: Visit, judging: bool = False) -> dict[str, ColumnElement[bool]]:
    """Match, by target, the records whose verdict this visitor may not see yet.

    Those are the ones that wait for their vote or that they have open, until they have answered.
    A fact is never hidden, and an admin sees all. `judging` says that the visitor is about to vote
    whatever the queue says, and holds for an admin too.
    """
    if visit.may(Right.MANAGE) and not judging:
        return {}
    to_come = votes_to_come(visit, judging)
    return {key: and_(_is_judged(key), is_to_come) for key, is_to_come in to_come.items()}


def votes_to_come(visit: Visit, judging: bool = False) -> dict[str, ColumnElement[bool]]:
    """Match, by target, the records on which this visitor is still to vote."""
    user = visit.user
    has_it_open = exists().where(
        Claim.record_id == Record.id, Claim.user_id == user.id, Claim.expires_at > clock.now()
    )
    will_vote = true() if judging else or_(queue.wants_vote(visit.book, user), has_it_open)
    return {
        target.key: and_(will_vote, ~queue.has_answered(target.key, user.id))
        for target in visit.book.spec.targets
    }


def hidden_on(tx: Session, visit: Visit, record: Record, judging: bool) -> set[str]:
    """Return the keys of the targets whose verdict on one record the visitor may not see yet."""
    return {
        key
        for key, is_hidden in hidden_verdicts(visit, judging).items()
        if tx.scalar(select(Record.id).where(Record.id == record.id, is_hidden))
    }


def _is_judged(key: str) -> ColumnElement[bool]:
    return exists().where(
        Verdict.record_id == Record.id, Verdict.target == key, Verdict.source != Source.FACT
    )
