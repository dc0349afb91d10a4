"""Past forecasts of K, kept so that an admin can see how they moved and whether they held."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.books.usable import Milestones
from taskbook.services.insights.progress.report import Outlook
from taskbook.tables import Book, PastForecast

KEPT_EVERY = timedelta(hours=6)


@dataclass(frozen=True)
class TrackRecord:
    forecasts: Sequence[PastForecast]  # The oldest first.
    reached_at: datetime | None

    @property
    def held(self) -> int:
        """How many of the forecast ranges hold the time when K was reached."""
        if self.reached_at is None:
            return 0
        return len([past for past in self.forecasts if past.p10 <= self.reached_at <= past.p90])


def keep(tx: Session, book_id: int, outlook: Outlook) -> None:
    """Store the outlook's forecast of K, unless it has no range or one was stored lately."""
    if outlook.full is None or outlook.full.expected is None or outlook.full.by_plan:
        return
    expected = outlook.full.expected
    k = outlook.full.records
    last_kept = tx.scalar(select(func.max(PastForecast.made_at)).filter_by(book_id=book_id, goal=k))
    if last_kept is None or outlook.computed_at - last_kept >= KEPT_EVERY:
        quantiles = expected.model_dump(exclude={"formula"})
        insert = db.upsert(tx, PastForecast).values(
            book_id=book_id, goal=k, made_at=outlook.computed_at, **quantiles
        )
        tx.execute(insert.on_conflict_do_nothing())


def of_book(tx: Session, book: Book, outlook: Outlook | None) -> TrackRecord:
    """Return the past forecasts of the K that the book has now."""
    milestones = Milestones.if_any(book.trained_spec)
    if milestones is None:
        return TrackRecord([], None)
    k = milestones.k_dense
    forecasts = tx.scalars(
        select(PastForecast).filter_by(book_id=book.id, goal=k).order_by(PastForecast.made_at)
    ).all()
    return TrackRecord(forecasts, outlook.k_reached_at if outlook else None)
