"""Is the model still right? Scores answers as verdicts arrive, and acts if it is not."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Select, or_, select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages import Message
from taskbook.messages.alerts import InputsDrifted, ModelDecayed
from taskbook.messages.answers import CoverageFell, ErrorRose, LessOftenRight
from taskbook.model.heads import Head, heads_of
from taskbook.model.losses import standard_error
from taskbook.model.report import Score
from taskbook.services.answers import drift, linking
from taskbook.services.books import kept, usable
from taskbook.services.events import alerts
from taskbook.services.jobs import analyses
from taskbook.services.runs import runs, schedule, serving
from taskbook.services.runs.live import FEWEST_TO_JUDGE, Live, ScoredPeriod
from taskbook.tables import Book, LoggedAnswer, Record, Verdict

NEWEST_ANSWERS = 2000
RECENT_ANSWERS = 100
FEWEST_TO_CHART = 5
CHARTED_PERIODS = 30
# The checks are repeated as verdicts come, so each must be strict to keep false alarms rare.
STANDARD_ERRORS = 3
NOTABLE_RISE = 1.25
PROMISED_COVERAGE = 0.9
TOLERATED_COVERAGE = 0.85


class _ScoredAnswer(NamedTuple):
    run_id: int
    settled_at: datetime
    loss: float
    covered: bool
    is_right: bool | None


def _is_monitored(tx: Session, book: Book) -> bool:
    return serving.run_id(tx, book) is not None and not book.series


@analyses.register(Live, kept_fresh_if=_is_monitored, rest=timedelta(minutes=10))
def refresh(db: Database, book_id: int) -> None:
    """Score the newest answers. If the model has decayed or the cases drifted, alert and train."""
    linking.link(db, book_id)
    live = analyses.refresh(db, book_id, compute)
    if live.run is None or not (live.decayed or live.drifted):
        return
    with db.write() as tx:
        number = serving.number_of(tx, live.run)
        if live.decayed:
            alerts.add(tx, book_id, ModelDecayed(run=number, evidence=live.decayed))
        if live.drifted:
            alerts.add(tx, book_id, InputsDrifted(run=number, parameters=live.drifted))
    schedule.start_if_outdated(db, book_id, fewest_new=FEWEST_TO_JUDGE)


def compute(tx: Session, book: Book) -> Live:
    serving_id = serving.run_id(tx, book)
    if serving_id is None or not serving.answers_cases(tx, book):
        return Live()
    head = heads_of(book.spec)[0]
    promises = {
        run.id: report.scores.get(head.target.key) for run, report in runs.finished(tx, book)
    }
    scored = _scored_answers(tx, book, head)
    periods = sorted(_periods(head, scored, promises), key=lambda period: period.until)
    drifted, watched = drift.measure(tx, book, serving_id)
    live = Live(run=serving_id, periods=periods, drifted=drifted, watched=watched)
    if recent := [answer for answer in scored if answer.run_id == serving_id][-RECENT_ANSWERS:]:
        live.recent = _period(head, recent, promises[serving_id])
        live.decayed = _evidence_of_decay(head, recent, promises[serving_id])
    return live


def record_of(tx: Session, book: Book, record_ids: Select[int]) -> ScoredPeriod | None:
    """Return how the book's models did on these records, or None if none of them is scored."""
    head = heads_of(book.spec)[0]
    is_listed = LoggedAnswer.record_id.in_(record_ids.correlate(None))
    scored = _scored_answers(tx, book, head, is_listed, most=None)
    return _period(head, scored, None) if scored else None


def _scored_answers(
    tx: Session,
    book: Book,
    head: Head,
    *which: ColumnElement[bool],
    most: int | None = NEWEST_ANSWERS,
) -> list[_ScoredAnswer]:
    """Return the answers that were given before their verdicts, in the order of the verdicts.

    Someone who asks about a settled case may know its verdict, and so may the model. Records
    that were labelled for being hard would make a sound model seem to have decayed.
    """
    before_verdict = or_(~LoggedAnswer.asked, LoggedAnswer.created_at < Verdict.settled_at)
    newest = (
        select(LoggedAnswer.run_id, LoggedAnswer.result, Verdict.settled_at, Verdict.value)
        .where(LoggedAnswer.book_id == book.id, LoggedAnswer.record_id == Record.id)
        .where(usable.toward_milestones(book), before_verdict, ~kept.IS_HAND_PICKED, *which)
        .order_by(Verdict.settled_at.desc(), Record.id.desc())
        .limit(most)
    )
    return [
        _ScoredAnswer(run_id, settled_at, *head.score_logged(logged, verdict))
        for run_id, result, settled_at, verdict in reversed(tx.execute(newest).all())
        if (logged := result.get(head.target.key))
    ]


def _periods(
    head: Head, scored: Sequence[_ScoredAnswer], promises: dict[int, Score | None]
) -> Iterator[ScoredPeriod]:
    """Cut each run's answers into periods of about equal size."""
    size = max(FEWEST_TO_JUDGE, len(scored) // CHARTED_PERIODS)
    for run_id, promise in promises.items():
        of_run = [answer for answer in scored if answer.run_id == run_id]
        if len(of_run) < FEWEST_TO_CHART:
            continue
        for positions in np.array_split(np.arange(len(of_run)), max(len(of_run) // size, 1)):
            yield _period(head, [of_run[position] for position in positions], promise)


def _period(head: Head, scored: Sequence[_ScoredAnswer], promise: Score | None) -> ScoredPeriod:
    judged = [answer.is_right for answer in scored if answer.is_right is not None]
    return ScoredPeriod(
        until=scored[-1].settled_at,
        answers=len(scored),
        error=head.error(float(np.mean([answer.loss for answer in scored]))),
        coverage=float(np.mean([answer.covered for answer in scored])),
        promised=promise.error if promise else None,
        right=float(np.mean(judged)) if judged else None,
        promised_right=promise.accuracy if promise else None,
    )


def _evidence_of_decay(
    head: Head, recent: Sequence[_ScoredAnswer], promise: Score | None
) -> Message | None:
    if len(recent) < FEWEST_TO_JUDGE:
        return None
    period = _period(head, recent, promise)
    losses = np.array([answer.loss for answer in recent])
    least_error = head.error(losses.mean() - STANDARD_ERRORS * standard_error(losses))
    if promise and period.error > NOTABLE_RISE * promise.error and least_error > promise.high:
        if period.right is not None and promise.accuracy is not None:
            return LessOftenRight(right=period.right, promised=promise.accuracy)
        return ErrorRose(error=period.error, promised=promise.error)
    coverage_noise = math.sqrt(PROMISED_COVERAGE * (1 - PROMISED_COVERAGE) / len(recent))
    if period.coverage < TOLERATED_COVERAGE - STANDARD_ERRORS * coverage_noise:
        return CoverageFell(coverage=period.coverage)
    return None
