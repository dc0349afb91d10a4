"""Putting open records through the model that has taken over, a slice at a time."""

import random
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Select, and_, exists, func, or_, select, update
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.db import Database
from taskbook.services.books import kept, usable
from taskbook.services.events import changes
from taskbook.services.labels import rules, verdicts
from taskbook.services.records import photo_features
from taskbook.services.runs import handover, serving, sureness
from taskbook.services.runs.serving import Served
from taskbook.services.runs.sureness import Bar
from taskbook.spec import Values
from taskbook.tables import Book, Handover, Question, Record, Revision, Takeover

RECORDS_AT_ONCE = 500
SLICES_A_TURN = 10

_lots = random.SystemRandom()


def route(database: Database, book_id: int) -> None:
    """Route some of the records that are new, corrected, or routed on terms that have changed."""
    with database.read() as tx:
        book = tx.get_one(Book, book_id)
        state = tx.get(Takeover, book_id)
    if state is None:
        return
    if not (book.policy.take_over and state.terms):
        _score_all_once_caught_up(database, book)
        return
    for _ in range(SLICES_A_TURN):
        if _route_slice(database, book, state) < RECORDS_AT_ONCE:
            break
    _release_for_review_of_rules(database, book)


def _route_slice(database: Database, book: Book, state: Takeover) -> int:
    """Return how many were read. The model answers with no lock held."""
    with database.read() as tx:
        due = _due(book, state).order_by(Record.entered_at).limit(RECORDS_AT_ONCE)
        values = dict(tx.execute(due).all())
        if not values:
            return 0
        served = serving.find(tx, book)
        bar = sureness.bar(tx, book)
        if (
            not (served and bar)
            or handover.terms_of(book, bar.run_id, state.failures) != state.terms
        ):
            return 0  # The next review brings the terms up to date.
        cases = photo_features.attach(tx, book.id, served.bundle.spec, list(values.values()))
    answers = dict(zip(values, _sure_answers(served, bar, cases), strict=True))
    with database.write() as tx:
        locked = verdicts.lock(tx, list(values))
        still_due = _due(book, state, among=locked)
        unchanged = [id_ for id_, now in tx.execute(still_due) if now == values[id_]]
        _store(tx, book, state, bar, {id_: answers[id_] for id_ in unchanged})
    return len(values)


def _due(book: Book, state: Takeover, among: Sequence[int] | None = None) -> Select[int, Values]:
    """Select the records to route, with their values.

    One that experts have begun on keeps the answer that it had, as a later model may have learnt
    from their votes. If it was never routed, they chose it without the model, and it scores.
    """
    its_row = exists().where(Handover.record_id == Record.id)
    is_corrected = its_row.where(Handover.terms.is_(None))
    is_current = its_row.where(Handover.terms == state.terms)
    is_due: ColumnElement[bool] = and_(
        usable.to_judge(book),
        or_(is_corrected, ~is_current & ~kept.IS_BEGUN),
        kept.lacks_a_verdict(book),
        kept.can_be_read(book),
    )
    if among is not None:
        is_due = Record.id.in_(among) & usable.where_record(Revision.record_id, is_due)
    return select(Record.id, Revision.values).join(Revision, usable.CURRENT_REVISION).where(is_due)


def _sure_answers(served: Served, bar: Bar, cases: Sequence[Values]) -> list[Values | None]:
    """Return each case's answers by target, or None if the model is not sure of it."""
    sure_rows = [row for row, is_sure in enumerate(bar.is_sure(served, cases)) if is_sure]
    given = served.answer([cases[row] for row in sure_rows], explain=False) if sure_rows else []
    keys = kept.judged_keys(served.book)
    bands = served.book.policy.bands
    by_row = {
        row: {key: answer.targets[key].as_shown(bands.get(key, [])) for key in keys}
        for row, answer in zip(sure_rows, given, strict=True)
    }
    return [by_row.get(row) for row in range(len(cases))]


def _store(
    tx: Session, book: Book, state: Takeover, bar: Bar, answers: dict[int, Values | None]
) -> None:
    """Store what the model said. A record that is routed for the first time draws its lot."""
    if not answers:
        return
    asked = select(Question.record_id).where(db.one_of(tx, Question.record_id, list(answers)))
    asked_ids = set(tx.scalars(asked))
    routed = {
        "terms": state.terms,
        "failures": state.failures,
        "run": bar.run_id,
        "accepted_error": book.policy.accepted_error,
        "tolerances": {standard.target.key: standard.within for standard in bar.standards},
    }
    rows = []
    for record_id, by_target in answers.items():
        is_drawn = _lots.random() < book.policy.audit_percent / 100 and record_id not in asked_ids
        lot = {"drawn": is_drawn, "scores": is_drawn, "created_at": clock.now()}
        rows.append(
            {"record_id": record_id, "book_id": book.id, "answers": by_target} | lot | routed
        )
    new = db.upsert(tx, Handover)
    again = {name: new.excluded[name] for name in (*routed, "answers")} | {"scores": Handover.drawn}
    tx.connection().execute(
        new.on_conflict_do_update(index_elements=["record_id"], set_=again), rows
    )
    changes.note_records(tx, book.id, answers)


def _release_for_review_of_rules(database: Database, book: Book) -> None:
    """Give the experts as many kept records as they need, while rules have paused training."""
    with database.read() as tx:
        excess = rules.share_of_verdicts(tx, book).excess
        if not excess:
            return
        to_review = select(Record.id).where(Record.id.in_(rules.to_review(tx, book)))
        in_queue = select(func.count()).select_from(
            to_review.where(~kept.from_experts(book)).subquery()
        )
        lacking = max(excess - tx.execute(in_queue).scalar_one(), 0)
        fair_sample = to_review.where(kept.by_model(book)).order_by(Record.uuid)
        record_ids = tx.scalars(fair_sample.limit(min(lacking, RECORDS_AT_ONCE))).all()
    if record_ids:
        with database.write() as tx:
            kept.send_to_experts(tx, book, verdicts.lock(tx, record_ids))


def _score_all_once_caught_up(database: Database, book: Book) -> None:
    """Let every routed record score, once the experts have also seen all that the model kept.

    Their verdicts are then no selection. Questions still are.
    """
    is_asked = exists().where(Question.record_id == Handover.record_id)
    left_out = and_(Handover.book_id == book.id, ~Handover.scores, ~is_asked)
    unseen = select(Record.id).join(Handover).where(left_out, usable.in_sample(book), usable.OPEN)
    with database.read() as tx:
        if tx.scalar(unseen.where(kept.lacks_a_verdict(book), ~kept.IS_BEGUN).limit(1)):
            return
        some = select(Handover.record_id).where(left_out).limit(RECORDS_AT_ONCE * SLICES_A_TURN)
        record_ids = tx.scalars(some).all()
    if record_ids:
        with database.write() as tx:
            rows = update(Handover).where(
                db.one_of(tx, Handover.record_id, verdicts.lock(tx, record_ids))
            )
            tx.execute(rows.values(scores=True), execution_options=db.UNSYNCHRONISED)
            changes.note(tx, book.id)
