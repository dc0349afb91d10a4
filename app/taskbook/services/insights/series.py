"""Each series' next readings, by the model that serves, or why there are none."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np
from pydantic import BaseModel
from sqlalchemy.orm import Session

from taskbook.db import Database
from taskbook.messages import AnyMessage, Message
from taskbook.messages import series as messages
from taskbook.methods import filters
from taskbook.model.run_result import BundleRole
from taskbook.services.datasets import later_readings, readings, series_windows
from taskbook.services.datasets.readings import Survey, Timeline
from taskbook.services.datasets.time_steps import time_of
from taskbook.services.editing import series_setup
from taskbook.services.insights.series_forecaster import Forecaster, Outlook, OwnError
from taskbook.services.jobs import analyses
from taskbook.services.jobs.analyses import Result
from taskbook.services.runs import runs, serving
from taskbook.spec.series import Series
from taskbook.tables import Book, RunStatus

CHARTED_STEPS = 96
CHARTED_SUBJECTS = 100
LISTED_STRAYS = 20

# The least and the greatest value that a reading may have.
Limits = tuple[float, float]


class ForecastStep(BaseModel):
    """A future reading, with its 90% interval."""

    time: datetime
    value: float
    low: float
    high: float


class History(BaseModel):
    """A series' latest readings, slot by slot. It is only for people who may read records."""

    times: list[datetime]
    readings: list[float | None]
    filtered: list[float | None]  # What the filter made of each reading while it was the newest.


class SubjectForecast(BaseModel):
    """A series' readings to come."""

    name: str
    ahead: list[ForecastStep] = []
    error: OwnError | None = None
    why_none: AnyMessage | None = None  # Set if others can be forecast, and this one cannot.
    # Set if each step's low and high only repeat its value, and are no 90% interval.
    why_no_interval: AnyMessage | None = None
    history: History | None = None  # Kept for the first `CHARTED_SUBJECTS`.


class Forecasts(Result):
    kind = "series"

    run: int | None = None  # None if there is no forecast.
    why_none: AnyMessage | None = None
    warnings: list[AnyMessage] = []
    strays: list[messages.StrayDate] = []
    named_by: list[str] = []  # The keys of the fields that name series, besides the subject.
    proposed_filter: str = ""
    why: AnyMessage | None = None  # The reason for that filter.
    missing: int = 0  # Slots with no reading.
    averaged: int = 0  # Readings that shared a slot with an earlier one.
    subjects: list[SubjectForecast] = []

    def without_records(self) -> "Forecasts":
        """Return the forecasts without any reading or record."""
        subjects = [subject.model_copy(update={"history": None}) for subject in self.subjects]
        return self.model_copy(update={"subjects": subjects, "strays": []})


@analyses.register(Forecasts, kept_fresh_if=lambda tx, book: book.series is not None)
def refresh(db: Database, book_id: int) -> None:
    later_readings.state_facts(db, book_id)
    analyses.refresh(db, book_id, compute)


def compute(tx: Session, book: Book) -> Forecasts:
    """Return the forecast of every series in the book."""
    series = book.series
    if series is None or (reading := series.reading(book.spec)) is None:
        return Forecasts()
    survey = readings.survey(tx, book, series)
    timelines = survey.timelines
    served = serving.for_series(tx, book, series)
    # A model of unscaled windows goes on forecasting as it always has, until it is replaced.
    is_unscaled = served is not None and not served.bundle.split_rule.scaled_windows
    why_none: Message | None = None
    if survey.undated and not timelines:
        why_none = messages.NoDates()
    elif survey.doubts.averaged and not is_unscaled:
        why_none = _averaged(survey)
    elif served is None:
        why_none = _why_no_model(tx, book, series)

    subjects = [SubjectForecast(name=timeline.subject) for timeline in timelines]
    for subject, timeline in zip(subjects[:CHARTED_SUBJECTS], timelines, strict=False):
        subject.history = _history(timeline, series)
    if served and not why_none:
        twin = serving.stored(tx, served.run_id, BundleRole.SCORER)
        forecaster = Forecaster(series, served.bundle, twin.model if twin else None)
        for subject, timeline in zip(subjects, timelines, strict=True):
            _forecast(subject, timeline, forecaster, (reading.min, reading.max))

    suspects = [*survey.strays, *survey.doubled]
    proposal = series_setup.propose_filter(timelines, series)
    return Forecasts(
        run=served.run_id if served and not why_none else None,
        why_none=why_none,
        warnings=list(_warnings(survey, is_unscaled)),
        strays=[messages.StrayDate(**stray._asdict()) for stray in suspects[:LISTED_STRAYS]],
        named_by=[field.key for field in survey.naming],
        proposed_filter=proposal.name,
        why=messages.FilterReason(filter=proposal.name, noise_share=proposal.noise_share),
        missing=sum(len(timeline.values) - len(timeline.records) for timeline in timelines),
        averaged=sum(timeline.reading_count - len(timeline.records) for timeline in timelines),
        subjects=subjects,
    )


def waiting_run(tx: Session, book: Book, series: Series) -> int | None:
    """Return the newest run that has a model, if it was trained under these settings."""
    for run in runs.of_book(tx, book):
        if run.status is RunStatus.FINISHED and not run.model_deleted_at:
            return run.id if series.has_windows_like(serving.of_run(tx, run).series) else None
    return None


def _why_no_model(tx: Session, book: Book, series: Series) -> Message:
    serving_id = serving.run_id(tx, book)
    waiting = waiting_run(tx, book, series)
    is_pinned = book.policy.pinned
    if serving_id and (waiting or is_pinned):
        return messages.OtherModelServes(
            serving=serving.number_of(tx, serving_id),
            is_pinned=is_pinned,
            waiting=waiting and serving.number_of(tx, waiting),
            to_serve=waiting or serving_id,
        )
    return messages.NotTrained()


def _warnings(survey: Survey, is_unscaled: bool) -> Iterator[Message]:
    if is_unscaled and len(survey.timelines) > 1:
        yield messages.OneScaleForAll()
    if is_unscaled and survey.doubts.averaged:
        yield _averaged(survey)
    if survey.doubts.mixed and not survey.doubts.averaged:
        yield messages.SeriesMixed(fields=[field.name for field in survey.doubts.mixed])
    if survey.undated and survey.timelines:
        yield messages.UndatedReadings(count=survey.undated)
    if survey.strays:
        yield messages.StrayDates(count=len(survey.strays))
    if survey.doubled:
        yield messages.DoubledSteps(count=len(survey.doubled))


def _averaged(survey: Survey) -> Message:
    return messages.SeriesAveraged(fields=[field.name for field in survey.doubts.averaged])


def _history(timeline: Timeline, series: Series) -> History:
    windows = series_windows.cut(timeline, series, every=True)[-CHARTED_STEPS:]
    last_filtered = filters.apply(series.filter, windows.past)[:, -1]
    filtered = dict(zip(windows.ends.tolist(), last_filtered.tolist(), strict=True))
    places = range(len(timeline.values))[-CHARTED_STEPS:]
    return History(
        times=[time_of(timeline.first_slot + place, series.step) for place in places],
        readings=[
            timeline.values[place] if place in timeline.records else None for place in places
        ],
        filtered=list(map(filtered.get, places)),
    )


def _forecast(
    subject: SubjectForecast, timeline: Timeline, forecaster: Forecaster, limits: Limits
) -> None:
    """Fill in a subject's forecast and error, or why it has none."""
    series = forecaster.series
    if outlook := forecaster.outlook(timeline):
        subject.ahead = list(_steps_ahead(outlook, timeline.end_slot, series, limits))
        subject.error = outlook.error
        if timeline.is_constant and not (outlook.margins > 0).any():
            subject.why_no_interval = messages.NeverChanged()
    else:
        subject.why_none = messages.TooFewReadings(window=series.window, step=series.step)


def _steps_ahead(
    outlook: Outlook, first_slot: int, series: Series, limits: Limits
) -> Iterator[ForecastStep]:
    steps = zip(outlook.values, outlook.margins, strict=True)
    for slot, (value, margin) in enumerate(steps, start=first_slot):
        if not np.isnan(margin):
            low, likely, high = np.clip([value - margin, value, value + margin], *limits)
            yield ForecastStep(time=time_of(slot, series.step), value=likely, low=low, high=high)
