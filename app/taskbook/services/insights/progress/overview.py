"""How far a book has come, and when it will have enough records."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from taskbook.services.books.usable import Milestones
from taskbook.services.insights import tallies
from taskbook.services.insights.progress import holds, staffing, track_record
from taskbook.services.insights.progress.holds import Holds
from taskbook.services.insights.progress.report import (
    Basis,
    MilestoneForecast,
    Outlook,
    TerminalPace,
)
from taskbook.services.insights.progress.track_record import TrackRecord
from taskbook.services.insights.tallies import Tally
from taskbook.services.jobs import analyses
from taskbook.services.runs import runs, schedule, serving
from taskbook.services.runs.schedule import NextRun
from taskbook.spec.staffing import Staffing
from taskbook.tables import Book


@dataclass(frozen=True)
class ProgressView:
    """The tally is newer than the outlook, which is None until the scheduler has made one."""

    milestones: Milestones | None  # None until the book has inputs, as are `next_run` and `holds`.
    tally: Tally
    outlook: Outlook | None
    forecast: MilestoneForecast | None  # Of K, while that lies ahead.
    idler: TerminalPace | None  # The terminal whose idle times are drawn.
    track_record: TrackRecord
    next_run: NextRun | None
    holds: Holds | None
    is_training: bool  # False while a run waits for a worker.
    has_model: bool
    plan: Staffing | None

    @property
    def hours_beyond_a_week(self) -> float | None:
        """The weekly hours that the plan's dates ask of each expert, if over a working week."""
        if not (self.plan and self.plan.overworks_experts and self.outlook):
            return None
        flow = self.outlook.flow
        rests_on_plan = flow.entry_is_planned and flow.basis is Basis.UNKNOWN and not flow.by_facts
        has_dates = bool(self.outlook.dated_milestones)
        return self.plan.hours_to_keep_up if rests_on_plan and has_dates else None

    @property
    def records_to_k(self) -> int:
        return max(self.milestones.k_dense - self.tally.usable, 0) if self.milestones else 0

    @property
    def seconds_a_record(self) -> float | None:
        """How long it takes to enter one."""
        k1 = self.outlook.k1 if self.outlook else None
        return k1 * self.milestones.n if k1 and self.milestones else None


def view(tx: Session, book: Book, terminal_id: int | None = None) -> ProgressView:
    """Return the book's progress, with the idle times of this terminal or else of the busiest."""
    milestones = Milestones.if_any(book.trained_spec)
    tally = tallies.recent(tx, book)
    outlook = analyses.read(tx, book, Outlook)
    forecast = None
    is_short = milestones is not None and tally.usable < milestones.k_dense
    if is_short and outlook and outlook.full and not outlook.full.is_reached:
        forecast = outlook.full
    held_by = holds.of_book(tx, book, tally) if milestones else None
    has_no_worker = held_by is not None and held_by.has_no_worker
    return ProgressView(
        milestones=milestones,
        tally=tally,
        outlook=outlook,
        forecast=forecast,
        idler=_choose_idler(outlook.paces, terminal_id) if outlook else None,
        track_record=track_record.of_book(tx, book, outlook),
        next_run=schedule.next_automatic(tx, book) if milestones else None,
        holds=held_by,
        is_training=runs.under_way(tx, book) is not None and not has_no_worker,
        has_model=serving.run_id(tx, book) is not None,
        plan=staffing.current(book),
    )


def _choose_idler(paces: list[TerminalPace], terminal_id: int | None) -> TerminalPace | None:
    with_histogram = [pace for pace in paces if pace.idling]
    asked_for = [pace for pace in with_histogram if pace.id == terminal_id]
    return max(asked_for or with_histogram, key=lambda pace: pace.records, default=None)
