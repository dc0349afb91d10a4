"""The audit of a model that has taken over: its sure answers, set against later verdicts.

It is worked out afresh from the verdicts at each look, so it follows a vote that is changed.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import ColumnElement, and_, func, or_, select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.messages.takeover import AuditFailed, AuditNeglected
from taskbook.methods import cusum
from taskbook.model.sureness import Standard
from taskbook.services.books import kept, usable
from taskbook.services.runs import sureness
from taskbook.spec import Values
from taskbook.tables import Book, Handover, Record, Source, Takeover, Verdict

# The test forgets a good stretch by itself, so older checks would change nothing.
NEWEST_CHECKS = 5000
OVERDUE_AFTER = timedelta(days=14)
FEWEST_OVERDUE = 10
# Experts who settle this many in `OVERDUE_AFTER` are doing the audit, however far behind they are.
ENOUGH_CHECKS = 20


@dataclass(frozen=True)
class Check:
    """One sure answer, for which the verdicts have since come."""

    is_wrong: bool
    accepted_error: float
    settled_at: datetime


def checks(tx: Session, book: Book, state: Takeover) -> list[Check]:
    """Return the newest checks since the audit last failed, in the order of their verdicts.

    A record outside the draw counts only if facts settled it: a person who sends one to the
    experts has doubts about it.
    """
    keys = kept.judged_keys(book)
    settled_at = func.max(Verdict.settled_at)
    newest = (
        select(Handover.record_id, settled_at)
        .join(Record, Record.id == Handover.record_id)
        .join(Verdict, Verdict.record_id == Record.id)
        .where(_in_this_audit(book, state), usable.in_sample(book), Verdict.target.in_(keys))
        .where(Verdict.source != Source.RULE, or_(Handover.drawn, Verdict.source == Source.FACT))
        .group_by(Handover.record_id)
        .having(func.count() == len(keys))
        .order_by(settled_at.desc(), Handover.record_id.desc())
        .limit(NEWEST_CHECKS)
    )
    times = dict(reversed(tx.execute(newest).all()))
    verdicts: defaultdict[int, Values] = defaultdict(dict)
    reached = select(Verdict.record_id, Verdict.target, Verdict.value).where(
        db.one_of(tx, Verdict.record_id, list(times)), Verdict.target.in_(keys)
    )
    for record_id, key, value in tx.execute(reached):
        verdicts[record_id][key] = value
    routed = select(Handover).where(db.one_of(tx, Handover.record_id, list(times)))
    rows = {row.record_id: row for row in tx.scalars(routed)}
    standards = sureness.standards_of(book)
    return [
        Check(_is_wrong(standards, row, verdicts[record_id]), row.accepted_error, time)
        for record_id, time in times.items()
        if (row := rows.get(record_id))
    ]


def _is_wrong(standards: list[Standard], row: Handover, verdicts: Values) -> bool:
    """Judge an answer by the tolerances under which it was given."""
    as_then = [replace(each, within=row.tolerances.get(each.target.key)) for each in standards]
    return sureness.is_wrong(as_then, row.answers or {}, verdicts)


def failure(done: list[Check]) -> AuditFailed | None:
    """Return the evidence that the model errs more often than is accepted, if there is enough."""
    is_wrong = np.array([check.is_wrong for check in done], bool)
    accepted = np.array([check.accepted_error for check in done])
    stretch = cusum.alarming_stretch(is_wrong, accepted)
    if stretch is None:
        return None
    errors = is_wrong[stretch]
    return AuditFailed(errors=errors.sum(), checked=len(errors), accepted=accepted[stretch][-1])


def neglect(tx: Session, book: Book, state: Takeover, done: list[Check]) -> AuditNeglected | None:
    """Return the evidence that the experts are leaving the audit undone, if they are."""
    long_ago = clock.now() - OVERDUE_AFTER
    if state.on_since is None or state.on_since > long_ago:
        return None
    overdue = count_waiting(tx, book, state, Handover.created_at < long_ago)
    done_lately = sum(check.settled_at > long_ago for check in done)
    if overdue < FEWEST_OVERDUE or done_lately >= min(overdue, ENOUGH_CHECKS):
        return None
    return AuditNeglected(waiting=overdue, days=OVERDUE_AFTER.days)


def count_waiting(
    tx: Session, book: Book, state: Takeover, *conditions: ColumnElement[bool]
) -> int:
    """Return how many records of the audit still lack a verdict."""
    drawn = select(func.count()).select_from(Handover).join(Record).where(Handover.drawn)
    waiting = drawn.where(usable.in_sample(book), usable.OPEN, kept.lacks_a_verdict(book))
    return tx.execute(waiting.where(_in_this_audit(book, state), *conditions)).scalar_one()


def _in_this_audit(book: Book, state: Takeover) -> ColumnElement[bool]:
    return and_(Handover.book_id == book.id, Handover.failures == state.failures, kept.IS_SURE)
