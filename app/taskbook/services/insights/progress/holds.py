"""What keeps a book from training, other than a lack of records."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from taskbook.services.insights.tallies import Tally
from taskbook.services.jobs import workers
from taskbook.services.runs import schedule, stored_photos
from taskbook.tables import Book, Run, RunStatus


@dataclass(frozen=True)
class Holds:
    """Any number of these may hold at once."""

    rule_verdicts_to_review: int
    photos_are_unread: bool  # And a run waits for them.
    has_no_worker: bool  # And a run waits for one.
    unfinished_run: Run | None  # The last, if it failed or was cancelled, and no other is due.


def of_book(tx: Session, book: Book, tally: Tally) -> Holds:
    """Return what holds up the training of a book that has inputs."""
    last_run = schedule.last_run_of(tx, book)
    status = last_run.status if last_run else None
    is_due = tally.usable >= schedule.next_automatic(tx, book).usable
    is_waiting = status is RunStatus.QUEUED or (is_due and status is not RunStatus.RUNNING)
    is_unfinished = status in (RunStatus.FAILED, RunStatus.CANCELLED)
    return Holds(
        rule_verdicts_to_review=tally.rule_excess,
        photos_are_unread=is_waiting and stored_photos.hold_up_training(tx, book),
        has_no_worker=is_waiting and not workers.alive(tx),
        unfinished_run=last_run if is_unfinished and not is_due else None,
    )
