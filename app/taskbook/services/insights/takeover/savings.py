"""The experts' time that taking over saves."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.methods.rhythm import HOUR
from taskbook.services.insights.progress import history
from taskbook.services.insights.progress.report import Outlook
from taskbook.services.jobs import analyses
from taskbook.services.labels.deciding import fewest_votes
from taskbook.spec.staffing import DAYS_IN_A_WEEK, Staffing
from taskbook.tables import Book


@dataclass(frozen=True)
class Workload:
    """What the book's records cost its experts."""

    seconds_a_vote: float
    is_measured: bool  # Otherwise the seconds are the plan's, or the planner's default.
    votes: int  # For one record.
    audited: float  # The share of the sure records that go to the experts all the same.
    records_a_week: float  # 0 if there is no pace yet.

    @classmethod
    def of(cls, tx: Session, book: Book) -> Self:
        policy = book.policy
        measured = history.read_votes(tx, book, clock.now()).usual_seconds
        outlook = analyses.read(tx, book, Outlook)
        return cls(
            seconds_a_vote=measured or (policy.plan or Staffing()).label_seconds,
            is_measured=bool(measured),
            votes=fewest_votes(policy),
            audited=policy.audit_percent / 100,
            records_a_week=DAYS_IN_A_WEEK * outlook.flow.entry_rate if outlook else 0,
        )

    def hours_saved(self, share: float) -> float:
        """Return the hours saved in a week, or with no pace in 100 records, at this sure share."""
        spared = (self.records_a_week or 100) * share * (1 - self.audited)
        return spared * self.votes * self.seconds_a_vote / HOUR
