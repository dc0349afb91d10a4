"""A book's readings, series by series, on an even grid of time."""

import math
from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from itertools import compress
from typing import NamedTuple
from uuid import UUID

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import clock, db
from taskbook.errors import TooLarge
from taskbook.methods import panels, windows
from taskbook.methods.arrays import Floats, Ints
from taskbook.services.books import usable
from taskbook.services.datasets import series_names
from taskbook.services.datasets.series_names import Doubts, Observation
from taskbook.services.datasets.time_steps import STEPS, length_of, slots
from taskbook.services.records import subjects
from taskbook.spec import Field, Values
from taskbook.spec.series import Series, Step
from taskbook.spec.text import folded
from taskbook.spec.values import value_of
from taskbook.tables import Book, Record, Revision

MOST_SLOTS = 5_000_000
READ_AT_ONCE = 5000
# The usual step, and the fields that name series, are judged by the newest so many readings.
JUDGED_READINGS = 20_000
# A mistyped year puts a reading at least so far from the others, if it is near an end of them.
NEARLY_A_YEAR = timedelta(days=300)
# If at most this share of a series' readings fall in a step that has one, their dates are suspect.
SELDOM_DOUBLED = 0.1

_IS_TIMED_BY_IMPORT = Record.import_id.is_not(None) & (Record.observed_at == Record.entered_at)


class SlotRecord(NamedTuple):
    """A record, with the values that a window ending on it takes as they are."""

    id: int
    levels: Values


class _Reading(NamedTuple):
    seconds: float
    value: float
    record: SlotRecord
    uuid: UUID


class Stray(NamedTuple):
    """A reading whose date may be mistyped."""

    subject: str
    day: str
    record: UUID


@dataclass(frozen=True)
class Timeline:
    """One series."""

    subject: str  # Its name: the subject, and the values of any fields that name series.
    first_slot: int
    values: Floats  # From the first slot: the mean of each slot's readings, or NaN.
    records: dict[int, SlotRecord]  # The newest in each slot that has any, by place in `values`.
    reading_count: int

    @property
    def is_constant(self) -> bool:
        return bool(np.nanmin(self.values) == np.nanmax(self.values))

    @property
    def end_slot(self) -> int:
        """The slot after the last reading."""
        return self.first_slot + len(self.values)


@dataclass(frozen=True)
class Survey:
    """A book's series, and what an admin should know of how they were made."""

    timelines: list[Timeline]
    naming: list[Field]  # The fields that name series, besides the subject.
    doubts: Doubts
    strays: list[Stray]  # These and the undated readings are in no timeline.
    undated: int
    doubled: list[Stray]  # These were averaged with another reading, where that is rare.


def load(tx: Session, book: Book, series: Series) -> list[Timeline]:
    """Return each series' timeline, in order of their names."""
    return survey(tx, book, series).timelines


def survey(tx: Session, book: Book, series: Series) -> Survey:
    """Return each series' timeline, with how they were told apart and what was left out."""
    sample = _sample(tx, book, series)
    naming = series_names.naming_fields(sample, book.spec, series)
    sample_slots = slots(np.array([observation.seconds for observation in sample]), series.step)
    doubts = series_names.doubts(sample, sample_slots, book.spec, series, naming)
    by_name, undated = _by_name(tx, book, series, naming)

    timelines = []
    strays = []
    doubled = []
    far = max(series.window // 2 + 1, math.ceil(NEARLY_A_YEAR / length_of(series.step)))
    [today] = slots(np.array([clock.now().timestamp()]), series.step)
    slots_spanned = 0
    for name, readings in sorted(by_name.items()):
        reading_slots = slots(np.array([reading.seconds for reading in readings]), series.step)
        is_stray = windows.strays(reading_slots, far, series.window, today)
        strays += [
            Stray(name, _day(reading), reading.uuid) for reading in compress(readings, is_stray)
        ]
        kept, kept_slots = list(compress(readings, ~is_stray)), reading_slots[~is_stray]
        slots_spanned += kept_slots[-1] - kept_slots[0]
        if slots_spanned > MOST_SLOTS:
            raise TooLarge(
                f"The readings span over {MOST_SLOTS:,} steps, some from {_day(kept[0])} to "
                f"{_day(kept[-1])}. Correct a year if it is mistyped, or choose a longer step."
            )
        timelines.append(_timeline(name, kept, kept_slots))
        if not series.average:
            doubled += [Stray(name, _day(late), late.uuid) for late in _doubled(kept, kept_slots)]
    return Survey(timelines, naming, doubts, strays, undated, doubled)


def usual_step(tx: Session, book: Book, series: Series) -> Step:
    """Return the step nearest to the median time between a series' readings, or else a day."""
    sample = _sample(tx, book, series)
    groups = series_names.groups_of(sample, series_names.naming_fields(sample, book.spec, series))
    seconds = np.array([observation.seconds for observation in sample])
    interval = panels.usual_interval(seconds, groups)
    if interval is None:
        return "day"
    return min(STEPS, key=lambda step: abs(np.log(length_of(step).total_seconds() / interval)))


def has_only_undated(tx: Session, book: Book, series: Series) -> bool:
    """Return True if the book has readings, and none of them has a time of its own."""
    is_dated = ~_IS_TIMED_BY_IMPORT
    if date_field := book.spec.date_field:
        is_dated |= db.json_member(tx, Revision.values, date_field.key, "text").is_not(None)
    has_reading = db.json_member(tx, Revision.values, series.parameter, "text").is_not(None)
    in_sample = (
        select(Record.id).join(Revision, usable.CURRENT_REVISION).where(usable.in_sample(book))
    )
    one = in_sample.where(has_reading).limit(1)
    return tx.scalar(one) is not None and tx.scalar(one.where(is_dated)) is None


def _observations(
    tx: Session, book: Book, series: Series, newest: int | None = None
) -> Generator[Observation, None, None]:
    """Yield the records that have the reading, oldest first, or else the `newest` so many.

    A record with no date is timed by its entry, unless it came in a file with all the others.
    """
    query = (
        select(
            Record.id,
            Record.uuid,
            Record.subject,
            db.unix_time(tx, Record.observed_at),
            _IS_TIMED_BY_IMPORT,
            Revision.values,
        )
        .join(Revision, usable.CURRENT_REVISION)
        .where(usable.in_sample(book))
        .execution_options(yield_per=READ_AT_ONCE)
    )
    if newest:
        query = query.order_by(Record.observed_at.desc(), Record.id.desc()).limit(newest)
    else:
        query = query.order_by(Record.observed_at, Record.id)
    first_spellings = subjects.first_spellings(tx, book)
    date_field = book.spec.date_field
    with closing(tx.execute(query)) as rows:
        for record_id, uuid, spelling, seconds, is_timed_by_import, values in rows:
            if series.parameter in values:
                is_undated = is_timed_by_import and value_of(date_field, values) is None
                subject = first_spellings.get(spelling, "")
                yield Observation(record_id, uuid, subject, None if is_undated else seconds, values)


def _sample(tx: Session, book: Book, series: Series) -> list[Observation]:
    newest = _observations(tx, book, series, JUDGED_READINGS)
    return [observation for observation in newest if observation.seconds is not None]


def _by_name(
    tx: Session, book: Book, series: Series, naming: Sequence[Field]
) -> tuple[dict[str, list[_Reading]], int]:
    """Return each series' readings, oldest first, and how many others have no time."""
    level_keys = [field.key for field in series.nominal(book.spec)]
    first_spellings: dict[str, str] = {}
    by_name = defaultdict(list)
    undated = 0
    for observation in _observations(tx, book, series):
        if observation.seconds is None:
            undated += 1
            continue
        values = observation.values
        levels = {key: values[key] for key in level_keys if key in values}
        record = SlotRecord(observation.record_id, levels)
        name = series_names.name_of(observation, naming)
        by_name[first_spellings.setdefault(folded(name), name)].append(
            _Reading(observation.seconds, values[series.parameter], record, observation.uuid)
        )
    return by_name, undated


def _timeline(subject: str, readings: Sequence[_Reading], reading_slots: Ints) -> Timeline:
    places = reading_slots - reading_slots[0]
    records = (reading.record for reading in readings)
    return Timeline(
        subject,
        first_slot=int(reading_slots[0]),
        values=windows.on_grid(places, np.array([reading.value for reading in readings])),
        records=dict(zip(places.tolist(), records, strict=True)),
        reading_count=len(readings),
    )


def _doubled(readings: Sequence[_Reading], reading_slots: Ints) -> list[_Reading]:
    """Return those entered for a slot that had a reading already, unless that is usual."""
    by_entry = np.argsort([reading.record.id for reading in readings])
    first_in_slot = np.unique(reading_slots[by_entry], return_index=True)[1]
    later = np.delete(by_entry, first_in_slot).tolist()
    return [readings[at] for at in later] if len(later) <= SELDOM_DOUBLED * len(readings) else []


def _day(reading: _Reading) -> str:
    return str(np.datetime64(round(reading.seconds), "s").astype("datetime64[D]"))
