"""How a book's models have done since they began to serve. `answers/monitor.py` works it out."""

from datetime import datetime, timedelta

from pydantic import BaseModel
from sqlalchemy.orm import Session

from taskbook.messages import AnyMessage
from taskbook.messages.answers import Decayed
from taskbook.services.jobs import analyses
from taskbook.services.jobs.analyses import Result
from taskbook.tables import Book

# Of scored answers for the error, and of different cases for drift.
FEWEST_TO_JUDGE = 20


class ScoredPeriod(BaseModel):
    """Consecutive scored answers of one run."""

    until: datetime
    answers: int
    error: float
    coverage: float
    promised: float | None  # The error that the run's report gave.
    right: float | None = None  # For levels: the share whose likeliest level was the verdict.
    promised_right: float | None = None


class Live(Result):
    """How the book's models have done on the first target, since they began to serve."""

    kind = "live"
    fresh_for = timedelta(hours=6)

    run: int | None = None  # The serving run, which all but `periods` are about.
    periods: list[ScoredPeriod] = []
    recent: ScoredPeriod | None = None
    decayed: AnyMessage | None = None  # The evidence, if it has.
    drifted: list[str] = []  # The titles of the parameters in which new cases differ.
    watched: int = 0  # How many cases were checked for drift.

    @property
    def can_judge_error(self) -> bool:
        return self.recent is not None and self.recent.answers >= FEWEST_TO_JUDGE

    @property
    def can_judge_drift(self) -> bool:
        return self.watched >= FEWEST_TO_JUDGE


def decay_of(tx: Session, book: Book, run_id: int) -> Decayed | None:
    """Return the warning for a run that had decayed when the book was last checked."""
    live = analyses.read(tx, book, Live)
    if live and live.run == run_id and live.decayed:
        return Decayed(evidence=live.decayed)
    return None
