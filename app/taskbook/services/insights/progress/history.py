"""All that is known of a book's flow so far, and the reading of its votes."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.methods import arrivals
from taskbook.methods.arrays import Flags, Floats
from taskbook.services.books import usable
from taskbook.services.insights.progress import timestamps
from taskbook.services.insights.progress.timestamps import EntryTimes, VerdictTimes
from taskbook.services.labels import queue
from taskbook.services.labels.verdicts import VOTE
from taskbook.tables import Book, Dispute, Label, Record


@dataclass(frozen=True)
class Votes:
    """One element for each vote on the first target that is recent, or whose record still waits."""

    times: Floats
    user_ids: Floats
    record_ids: Floats
    is_waiting: Flags  # True if its record has neither a verdict nor a dispute.
    seconds_taken: Floats  # NaN where it was not measured, as in the gallery.

    @property
    def usual_seconds(self) -> float | None:
        """The median time of a vote, or None if too few have been timed to tell."""
        measured = self.seconds_taken[self.seconds_taken > 0]
        return float(np.median(measured)) if len(measured) >= arrivals.MIN_RECORDS else None

    @property
    def disagreement(self) -> float:
        """Of the records with two votes or more, the share that two did not settle."""
        _, firsts, counts = np.unique(self.record_ids, return_index=True, return_counts=True)
        went_on = (counts > 2) | self.is_waiting[firsts]
        return float(went_on[counts >= 2].mean()) if (counts >= 2).any() else 0


@dataclass(frozen=True)
class History:
    """A book's past up to `now`. Times are Unix seconds."""

    now: float
    entries: EntryTimes
    verdicts: VerdictTimes
    votes: Votes
    unsettled: int  # Records of the sample that are not usable, with those in dispute.
    disputes: int
    experts: int  # How many users have the role.
    voter_ids: Collection[int]  # Those who may still vote, with the admins.
    share_for_experts: float = 1  # Of new records.


def read_votes(tx: Session, book: Book, until: datetime) -> Votes:
    target = book.spec.targets[0]
    is_waiting = usable.OPEN & queue.lacks_votes(target)
    is_recent = Label.created_at >= until - timedelta(seconds=arrivals.HISTORY)
    query = (
        select(
            db.unix_time(tx, Label.created_at), Label.user_id, Record.id, is_waiting, Label.seconds
        )
        .select_from(Record)
        .where(usable.in_sample(book), VOTE, Label.target == target.key)
        .where(Label.user_id.is_not(None), Label.created_at <= until, is_recent | is_waiting)
    )
    times, user_ids, record_ids, waiting, seconds = timestamps.read_columns(tx, query)
    return Votes(times, user_ids, record_ids, waiting > 0, seconds)


def count_disputes(tx: Session, book: Book, until: datetime) -> int:
    """Return how many records of the sample wait for a ruling on the first target."""
    query = select(func.count()).where(
        Dispute.target == book.spec.targets[0].key,
        usable.where_record(Dispute.record_id, usable.in_sample(book), Record.entered_at <= until),
    )
    return tx.execute(query).scalar_one()
