"""Ties answers to the records whose verdicts will test them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import Database
from taskbook.model import answer
from taskbook.model.cases import applicable
from taskbook.services.answers import log, photo_cases
from taskbook.services.answers.log import AnsweredCase
from taskbook.services.books import usable
from taskbook.services.events import changes
from taskbook.services.records import references
from taskbook.services.runs import serving
from taskbook.spec import Spec, Values
from taskbook.spec.text import folded
from taskbook.tables import Book, LoggedAnswer, Promotion, Record, Revision, Run

NEWEST_RECORDS = 2000
KEPT_UNLINKED = timedelta(days=730)


class _Unlinked(NamedTuple):
    """A record that has no answer yet, with its values as they were first entered."""

    record: Record
    values: Values

    def case(self, spec: Spec) -> Values:
        keys = (parameter.key for parameter in spec.parameters)
        return applicable(spec, {key: self.values[key] for key in keys if key in self.values})


def link(db: Database, book_id: int) -> None:
    """Give each new record the answer that was asked for under its reference or its very values.

    If nobody asked, it gets the answer of the model that its terminal showed, or else of the one
    that served when it arrived. That is the answer that anyone asking would have had.
    """
    _unlink_misnamed(db, book_id)
    with db.read() as tx:
        book = tx.get_one(Book, book_id)
        changes_before = changes.count(tx, book_id)
        unlinked = _unlinked_records(tx, book)
        answer_ids = _asked_answers(tx, book, unlinked)
        never_asked = [row for row in unlinked if row.record.id not in answer_ids]
        new_answers = list(_answer_as_at_entry(tx, book, never_asked))
    with db.write() as tx:
        if changes.erased_since(tx, book_id, changes_before):
            return
        if answer_ids:
            links = [
                {"id": answer_id, "record_id": record_id}
                for record_id, answer_id in answer_ids.items()
            ]
            tx.execute(update(LoggedAnswer), links)
        if new_answers:
            log.add(tx, book, new_answers, asked=False)
        _forget_old_answers(tx, book)


def _unlinked_records(tx: Session, book: Book) -> list[_Unlinked]:
    newest = (
        select(Record.id)
        .where(usable.in_book(book))
        .order_by(Record.entered_at.desc(), Record.id.desc())
        .limit(NEWEST_RECORDS)
    )
    unlinked = (
        select(Record, Revision.values)
        .join(Revision, (Revision.record_id == Record.id) & (Revision.number == 1))
        .where(Record.id.in_(newest), ~exists().where(LoggedAnswer.record_id == Record.id))
    )
    return [_Unlinked(record, values) for record, values in tx.execute(unlinked)]


def _asked_answers(tx: Session, book: Book, unlinked: Sequence[_Unlinked]) -> dict[int, int]:
    """Return the id of the newest answer that waits for each record, by the record's id.

    An answer that names a reference is only for a record with that reference.
    """
    if not unlinked:
        return {}
    waits = (LoggedAnswer.book_id == book.id) & LoggedAnswer.record_id.is_(None)
    answer_ids = _by_reference(tx, book, waits, {row.record.id for row in unlinked})
    inputs = {row.record.id: log.as_key(row.case(book.spec)) for row in unlinked}
    nameless = select(LoggedAnswer.inputs, LoggedAnswer.id).where(
        waits, LoggedAnswer.reference.is_(None), LoggedAnswer.inputs.in_(set(inputs.values()))
    )
    unclaimed = dict(tx.execute(nameless.order_by(LoggedAnswer.id)).all())
    for record_id, key in inputs.items():
        if record_id not in answer_ids and key in unclaimed:
            answer_ids[record_id] = unclaimed.pop(key)
    return answer_ids


def _by_reference(
    tx: Session, book: Book, waits: ColumnElement[bool], record_ids: Container[int]
) -> dict[int, int]:
    """Return, by record, the newest waiting answer whose reference names one of these records."""
    named = select(LoggedAnswer.reference, LoggedAnswer.id).where(
        waits, LoggedAnswer.reference.is_not(None)
    )
    newest = {text: id_ for text, id_ in tx.execute(named.order_by(LoggedAnswer.id)) if text}
    answer_ids: dict[int, int] = {}
    for text, candidates in references.find(tx, book, newest).items():
        free = [candidate.id for candidate in candidates if candidate.id in record_ids]
        if len(free) == 1:
            answer_ids[free[0]] = max(newest[text], answer_ids.get(free[0], 0))
    return answer_ids


def _unlink_misnamed(db: Database, book_id: int) -> None:
    """Let an answer wait again if its record's reference has been corrected to another."""
    differing = (
        select(LoggedAnswer.id, LoggedAnswer.reference, Record.folded_reference)
        .join(Record, Record.id == LoggedAnswer.record_id)
        .where(LoggedAnswer.book_id == book_id, LoggedAnswer.reference.is_not(None))
        .where(LoggedAnswer.reference.is_distinct_from(Record.reference))
    )
    with db.read() as tx:
        astray = [
            {"id": answer_id, "record_id": None}
            for answer_id, asked_as, known_as in tx.execute(differing)
            if folded(asked_as or "") != known_as
        ]
    if astray:
        with db.write() as tx:
            tx.execute(update(LoggedAnswer), astray)


def _answer_as_at_entry(
    tx: Session, book: Book, unlinked: Sequence[_Unlinked]
) -> Iterator[AnsweredCase]:
    for run_id, rows in _by_run_at_entry(tx, book, unlinked).items():
        run = tx.get_one(Run, run_id)
        if run.model_deleted_at:
            continue
        bundle = serving.of_run(tx, run)
        if not bundle.answers_cases:
            continue
        # A record whose photo is still to be encoded is answered at a later call.
        entered = {row.record.id: row.case(bundle.spec) for row in rows}
        ready = photo_cases.ready(tx, book, bundle.spec, entered)
        if not ready:
            continue
        cases = list(ready.values())
        answers = answer.answer(
            run_id, bundle, cases, explain=False, costs=book.policy.costs, form=book.spec
        )
        for record_id, case, given in zip(ready, cases, answers, strict=True):
            yield AnsweredCase(case, given, record_id=record_id)


def _by_run_at_entry(
    tx: Session, book: Book, unlinked: Sequence[_Unlinked]
) -> dict[int, list[_Unlinked]]:
    """Group records by the run that would have answered them, leaving out those before any."""
    oldest_first = select(Promotion).filter_by(book_id=book.id).order_by(Promotion.id)
    promotions = tx.scalars(oldest_first).all()
    promotion_times = [promotion.created_at for promotion in promotions]
    ever_served = {promotion.run_id for promotion in promotions}
    by_run = defaultdict(list)
    for row in unlinked:
        shown_run = row.record.shown_run
        if shown_run is not None and shown_run in ever_served:
            by_run[shown_run].append(row)
        elif promotions_before := bisect_right(promotion_times, row.record.received_at):
            by_run[promotions[promotions_before - 1].run_id].append(row)
    return by_run


def _forget_old_answers(tx: Session, book: Book) -> None:
    unlinked = (LoggedAnswer.book_id == book.id) & LoggedAnswer.record_id.is_(None)
    is_old = LoggedAnswer.created_at < clock.now() - KEPT_UNLINKED
    tx.execute(delete(LoggedAnswer).where(unlinked, is_old))
