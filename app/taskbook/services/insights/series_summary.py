"""A book's forecasts as the API and the command give them: in words, and with no reading."""

from typing import Self

from pydantic import BaseModel
from sqlalchemy.orm import Session

from taskbook.errors import NotFound, WrongState, printable
from taskbook.services.insights import series as series_forecasts
from taskbook.services.insights import tallies
from taskbook.services.insights.series import Forecasts, ForecastStep, SubjectForecast
from taskbook.services.insights.series_forecaster import OwnError
from taskbook.services.jobs import analyses
from taskbook.services.records import subjects
from taskbook.spec.series import Series, Step, forecastable
from taskbook.spec.text import folded
from taskbook.tables import Book


class SubjectSummary(BaseModel):
    """One series. `reason` says why it alone has nothing `ahead`.

    `warning` is set if its steps' low and high are no interval.
    """

    subject: str
    ahead: list[ForecastStep]
    error: OwnError | None
    reason: str | None
    warning: str | None

    @classmethod
    def of(cls, forecast: SubjectForecast) -> Self:
        return cls(
            subject=forecast.name,
            ahead=forecast.ahead,
            error=forecast.error,
            reason=str(forecast.why_none) if forecast.why_none else None,
            warning=str(forecast.why_no_interval) if forecast.why_no_interval else None,
        )


class SeriesSummary(BaseModel):
    """With no forecast at all, `run` is null and `reason` says why."""

    parameter: str
    unit: str
    step: Step
    named_by: list[str]
    run: int | None
    reason: str | None
    warnings: list[str]
    subjects: list[SubjectSummary]

    @classmethod
    def of(cls, book: Book, forecasts: Forecasts) -> Self:
        series = series_of(book)
        return cls(
            parameter=series.parameter,
            unit=forecastable(book.spec)[series.parameter].unit,
            step=series.step,
            named_by=forecasts.named_by,
            run=forecasts.run,
            reason=str(forecasts.why_none) if forecasts.why_none else None,
            warnings=list(map(str, forecasts.warnings)),
            subjects=list(map(SubjectSummary.of, forecasts.subjects)),
        )


def series_of(book: Book) -> Series:
    """Return the book's series, or refuse."""
    if series := book.series:
        return series
    raise WrongState("The book is no series. Set one up under Series, or import with --series.")


def recent(tx: Session, book: Book, subject: str | None) -> SeriesSummary:
    """Return a small book's forecasts as they are now, and a large one's as last worked out.

    With a `subject`, only that series is listed.
    """
    latest = analyses.latest(tx, book, Forecasts)
    forecasts = latest.result
    is_stale = latest.outdated or latest.failure is not None
    if forecasts is None or (is_stale and tallies.recent(tx, book).records <= tallies.LARGE_BOOK):
        forecasts = series_forecasts.compute(tx, book)
    summary = SeriesSummary.of(book, forecasts)
    if subject is not None:
        names = subjects.folded_names(tx, book, subject)
        summary.subjects = [row for row in summary.subjects if folded(row.subject) in names]
        if not summary.subjects:
            raise NotFound(f'The book has no series named "{printable(subject)}".')
    return summary
