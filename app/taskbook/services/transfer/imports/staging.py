"""Writes a file's new rows in short transactions, hidden until the import finishes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from typing import Any

import numpy as np
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.db import UNSYNCHRONISED, Columns, Database, columns_like, one_of
from taskbook.errors import WrongState
from taskbook.services.jobs import slicing
from taskbook.services.labels import entered_facts
from taskbook.services.labels import writer as label_writer
from taskbook.services.labels.writer import LabelRow
from taskbook.services.records import writer as record_writer
from taskbook.services.records.writer import RecordRow
from taskbook.services.transfer.imports import identities
from taskbook.services.transfer.imports.plans import Plan
from taskbook.spec.values import value_of
from taskbook.tables import Book, Import, ImportStatus, Record, RecordStatus, Source


@dataclass(frozen=True)
class Part:
    """As many of a file's rows as one transaction writes."""

    plan: Plan
    positions: Sequence[int]  # In rising order.
    uuids: Sequence[str]  # For the rows that bring none.

    def pick(self, column: Sequence[Any] | None) -> Sequence[Any]:
        """Return this part of a column, or gaps if the file has no such column."""
        if column is None:
            return [None] * len(self.positions)
        first, last = self.positions[0], self.positions[-1]
        if last - first < len(self.positions):
            return column[first : last + 1]
        return [column[position] for position in self.positions]

    def values(self, key: str) -> Sequence[Any]:
        """Return this part of a field's values."""
        return self.pick(self.plan.rows.columns.get(key))

    def sources(self, key: str) -> list[Source]:
        """Return where each of a target's values came from."""
        if self.plan.rows.exported is None or key not in self.plan.rows.columns:
            return [Source.FACT] * len(self.positions)
        return [self.plan.source_of(key, position) for position in self.positions]


def stage(tx: Session, book: Book, version: int, import_: Import, part: Part) -> list[int]:
    """Write rows as hidden records of this version of the spec, and return their ids."""
    created = record_writer.create_from_columns(tx, _records(book, version, import_, part))
    record_ids = list(filter(None, created))
    if len(record_ids) < len(created):
        raise WrongState("A record of the file reached the book meanwhile. Import the file again.")
    for target in part.plan.rows.spec.targets:
        label_writer.add_first(tx, _labels(import_, part, target.key, record_ids))
    if book.spec.fact_targets:
        entered_facts.catch_up(tx, book, one_of(tx, Record.id, record_ids))
    part.plan.enclosures.store(tx, zip(record_ids, part.positions, strict=True))
    pictures = part.plan.pictures
    for key in pictures.names:
        places = ((key, position) for position in part.positions)
        pictures.store(tx, zip(record_ids, places, strict=True))
    return record_ids


def _records(book: Book, version: int, import_: Import, part: Part) -> Columns:
    checked = part.plan.rows
    now = import_.created_at
    uuids = part.uuids
    if checked.uuids:
        both = zip(part.pick(checked.uuids), uuids, strict=True)
        uuids = [given.hex if given else new for given, new in both]
    entered = {key: part.values(key) for key in checked.spec.entered if key in checked.columns}
    usual = RecordRow(
        book.id,
        "",
        version,
        {},
        import_.user_id,
        now,
        now,
        now,
        RecordStatus.STAGED,
        import_id=import_.id,
    )
    return columns_like(
        usual,
        len(uuids),
        uuid=uuids,
        values=identities.documents(entered, len(uuids)),
        **_times(book, part, now),
        settled=_are_settled(book, part),
        subject=part.pick(checked.subjects),
        reference=part.pick(checked.references),
        as_written=_texts(part),
    )


def _times(book: Book, part: Part, now: datetime) -> dict[str, list[datetime]]:
    """Return the columns of times. An old submission was entered when its own tool says."""
    checked = part.plan.rows
    if checked.submitted is None:
        return {"observed_at": _times_observed(book, part, now)}
    entered = [min(time or now, now) for time in part.pick(checked.submitted.entered_at)]
    dates = part.pick(value_of(checked.spec.date_field, checked.columns))
    both = zip(map(clock.instant_of, dates), entered, strict=True)
    return {"entered_at": entered, "observed_at": [dated or time for dated, time in both]}


def _times_observed(book: Book, part: Part, now: datetime) -> list[datetime]:
    """Return each row's date, or else when our export says that it was entered, or else now."""
    checked = part.plan.rows
    if checked.spec.date_field is None and checked.exported is None:
        return [now] * len(part.positions)
    dates = part.pick(value_of(checked.spec.date_field, checked.columns))
    instants = {date: clock.instant_of(date) for date in set(dates)}
    entered = part.pick(checked.exported.entered_at if checked.exported else None)
    fallbacks = dict.fromkeys(entered, now)
    for text in filter(None, fallbacks):
        # A spreadsheet may have saved it in a spelling of its own.
        with suppress(ValueError, OverflowError):
            fallbacks[text] = clock.instant_of(text) or now
    return [instants[date] or fallbacks[text] for date, text in zip(dates, entered, strict=True)]


def _are_settled(book: Book, part: Part) -> list[bool]:
    are_settled = np.ones(len(part.positions), bool)
    for target in book.spec.targets:
        are_settled &= [value is not None for value in part.values(target.key)]
        if part.plan.rows.exported:
            are_settled &= [source is not Source.RULE for source in part.sources(target.key)]
    return list(are_settled.tolist())


def _texts(part: Part) -> Sequence[dict[str, str] | None]:
    """Return the own text of each row's entered cells that a rule made numbers of."""
    checked = part.plan.rows
    keys = [key for key in checked.as_written if key in checked.spec.entered]
    if not keys:
        return part.pick(None)
    return [
        {key: text for key in keys if (text := part.plan.text_of(key, position))} or None
        for position in part.positions
    ]


def _labels(import_: Import, part: Part, key: str, record_ids: Sequence[int]) -> Columns:
    """Return a label for each row that has a value for the target `key`."""
    checked = part.plan.rows
    lows, highs = map(part.pick, checked.ranges.get(key, [None, None]))
    usual = LabelRow(0, key, None, Source.FACT, import_.created_at, import_.user_id, import_.id)
    values, sources = part.values(key), part.sources(key)
    labels = columns_like(
        usual, len(values), record_id=record_ids, value=values, source=sources, low=lows, high=highs
    )
    if key in checked.as_written:
        labels["comment"] = list(map(checked.as_written[key].get, part.positions))
    if checked.exported:
        # Any but a fact is someone else's judgement, of the values as they are now.
        labels["user_id"] = [usual.user_id if source is Source.FACT else None for source in sources]
        labels["revision"] = [None if source is Source.FACT else 1 for source in sources]
    if None not in values:
        return labels
    have_values = [value is not None for value in values]
    return {name: list(compress(column, have_values)) for name, column in labels.items()}


def clear(db: Database, import_id: int) -> None:
    """Delete what an import has staged, unless it shows already or has."""
    with db.read() as tx:
        import_ = tx.get_one(Import, import_id)
        if not import_.rows or import_.status not in (ImportStatus.RUNNING, ImportStatus.FAILED):
            return
        staged = select(Record.id).filter_by(
            book_id=import_.book_id, import_id=import_id, status=RecordStatus.STAGED
        )
        record_ids = sorted(tx.scalars(staged))

    def delete_some(tx: Session, some_ids: Sequence[int]) -> None:
        # Another process may have deleted them, and SQLite given their ids to other records.
        leftovers = delete(Record).filter_by(import_id=import_id, status=RecordStatus.STAGED)
        leftovers = leftovers.where(one_of(tx, Record.id, some_ids))
        tx.execute(leftovers, execution_options=UNSYNCHRONISED)

    slicing.work_through(db, record_ids, delete_some)
    with db.write() as tx:
        failed = update(Import).filter_by(id=import_id, status=ImportStatus.FAILED)
        tx.execute(failed.values(rows=0, staged=0))


def clear_failed(db: Database, book: Book) -> None:
    """Delete what the book's failed imports have staged."""
    failed = select(Import.id).filter_by(book_id=book.id, status=ImportStatus.FAILED)
    with db.read() as tx:
        import_ids = tx.scalars(failed.where(Import.rows > 0)).all()
    for import_id in import_ids:
        clear(db, import_id)
