"""Keeps a series' facts equal to its later readings."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages.audit import Action
from taskbook.services.datasets import readings, series_windows
from taskbook.services.events import audit
from taskbook.services.jobs import slicing
from taskbook.services.labels import facts, verdicts, waiting, writer
from taskbook.services.labels.facts import Fact
from taskbook.spec.series import Series
from taskbook.tables import Book, Label, Record, Source, Verdict


def state_facts(db: Database, book_id: int) -> None:
    """Give the record that ends each window its later reading, and take back any outdated."""
    with db.read() as tx:
        book = tx.get_one(Book, book_id)
        series = book.series
        if series is None:
            return
        wanted = _later_readings(tx, book, series)
        stated = _stated_facts(tx, book, series)
    outdated = [
        record_id
        for record_id in sorted(wanted.keys() | stated.keys())
        if wanted.get(record_id) != stated.get(record_id)
    ]

    def restate(tx: Session, record_ids: Sequence[int]) -> None:
        waiting.lock(tx, book)
        verdicts.lock(tx, record_ids)
        writer.retract(tx, book, Label.record_id.in_(record_ids), Label.target == series.target)
        new_facts = [
            Fact(record_id, series.target, wanted[record_id], None, None)
            for record_id in record_ids
            if record_id in wanted
        ]
        facts.add(tx, book, new_facts)
        if record_ids[-1] == outdated[-1]:
            audit.log(tx, None, Action.LATER_READINGS_STATED, book.id, count=len(outdated))

    slicing.work_through(db, outdated, restate)


def _later_readings(tx: Session, book: Book, series: Series) -> dict[int, float]:
    """Return the furthest reading after each window, by the id of the record that ends it."""
    by_record = {}
    for timeline in readings.load(tx, book, series):
        windows = series_windows.cut(timeline, series)
        for end, reading in zip(windows.ends.tolist(), windows.future[:, -1].tolist(), strict=True):
            if not np.isnan(reading):
                by_record[timeline.records[end].id] = reading
    return by_record


def _stated_facts(tx: Session, book: Book, series: Series) -> dict[int, float]:
    stated = (
        select(Verdict.record_id, Verdict.value)
        .join(Record)
        .where(Record.book_id == book.id)
        .where(Verdict.target == series.target, Verdict.source == Source.FACT)
    )
    return dict(tx.execute(stated).all())
