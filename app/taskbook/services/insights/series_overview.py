"""A series book as its page shows it: one subject's forecast, and how far to trust it."""

from dataclasses import dataclass, replace

from taskbook.db import Database
from taskbook.messages.series import OtherModelServes
from taskbook.model.report import LearnerName
from taskbook.services.books.access import Right, Visit
from taskbook.services.books.usable import Milestones
from taskbook.services.insights import tallies
from taskbook.services.insights.series import Forecasts, SubjectForecast
from taskbook.services.jobs import analyses
from taskbook.services.jobs.analyses import Latest
from taskbook.services.records import subjects
from taskbook.services.runs import runs
from taskbook.spec import Field
from taskbook.spec.series import Series
from taskbook.spec.text import folded


@dataclass(frozen=True)
class SeriesOverview:
    series: Series
    reading_name: str
    unit: str
    nameable: dict[str, Field]  # The fields that could name a series, by key.
    latest: Latest[Forecasts]
    subject: SubjectForecast | None
    falls_back: bool  # The forecast is the baseline's, as no model beat it.
    is_training: bool
    windows: int
    milestones: Milestones

    @property
    def forecasts(self) -> Forecasts:
        return self.latest.result or Forecasts()

    @property
    def named_by(self) -> list[str]:
        """The titles of the fields that name the series, besides the subject."""
        return [
            field.name for key, field in self.nameable.items() if key in self.forecasts.named_by
        ]

    @property
    def in_the_way(self) -> OtherModelServes | None:
        """The model for other settings that serves, if that is why there is no forecast."""
        why_none = self.forecasts.why_none
        return why_none if isinstance(why_none, OtherModelServes) else None


def of_book(db: Database, visit: Visit, subject: str) -> SeriesOverview | None:
    """Return the forecast of this subject, or else of the first. None if the book is no series.

    It holds readings only for a visitor who may read records.
    """
    book = visit.book
    series = book.series
    if series is None or (reading := series.reading(book.spec)) is None:
        return None
    latest = analyses.want(db, book, Forecasts)
    if latest.result and not visit.may(Right.READ):
        latest = replace(latest, result=latest.result.without_records())
    forecasts = latest.result or Forecasts()
    with db.read() as tx:
        names = subjects.folded_names(tx, book, subject)
        named = [forecast for forecast in forecasts.subjects if folded(forecast.name) in names]
        report = runs.report_of(runs.get(tx, book, forecasts.run)) if forecasts.run else None
        return SeriesOverview(
            series=series,
            reading_name=reading.name,
            unit=reading.unit,
            nameable=series.nameable(book.spec),
            latest=latest,
            subject=next(iter(named or forecasts.subjects), None),
            falls_back=report is not None and report.winner == LearnerName.BASELINE,
            is_training=runs.under_way(tx, book) is not None,
            windows=tallies.recent(tx, book).usable,
            milestones=Milestones.of(book.trained_spec),
        )
