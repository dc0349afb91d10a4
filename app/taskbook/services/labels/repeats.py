"""Telling a label that is sent again from a new one, so that every save is safe to repeat."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import select
from sqlalchemy.orm import Session

from taskbook import db
from taskbook.services.labels.standing import StandingLabel
from taskbook.services.labels.writer import LabelRow
from taskbook.tables import Label, User

AnyLabel = Label | LabelRow | StandingLabel


def say_the_same(first: AnyLabel, second: AnyLabel) -> bool:
    """Return True if two labels on one target differ at most in when and how they were sent."""
    compared = ("source", "user_id", "value", "low", "high", "comment", "to_operator")
    return all(getattr(first, name) == getattr(second, name) for name in compared)


class EarlierLabels:
    """What one user has already said of some locked records, even if they took it back."""

    def __init__(self, tx: Session, user: User, record_ids: Collection[int]) -> None:
        self._labels: defaultdict[tuple[int, str], list[Label]] = defaultdict(list)
        on_records = select(Label).where(db.one_of(tx, Label.record_id, record_ids))
        for label in tx.scalars(on_records.filter_by(user_id=user.id).order_by(Label.id)):
            self._labels[label.record_id, label.target].append(label)

    def first_copy(self, row: LabelRow) -> Label | None:
        """Return the label that the row's submission has already stored, if it says the same."""
        if row.submission is None:
            return None
        newest_first = reversed(self._labels[row.record_id, row.target])
        sent = next((label for label in newest_first if label.submission == row.submission), None)
        # A vote that replaced a fact was stored as one.
        return sent if sent and say_the_same(sent, row._replace(source=sent.source)) else None

    def is_last_word(self, label: Label) -> bool:
        """Return True if the user has neither taken the label back nor changed it."""
        last = self._last_like(label)
        return last is not None and not label.retracted and say_the_same(last, label)

    def is_restated_by(self, vote: LabelRow) -> bool:
        """Return True if a vote that names no submission adds nothing to the user's last one."""
        last = self._last_like(vote)
        if vote.submission or last is None or last.revision != vote.revision:
            return False
        return say_the_same(last, vote) and (last.second_look or not vote.second_look)

    def _last_like(self, row: Label | LabelRow) -> Label | None:
        newest_first = reversed(self._labels[row.record_id, row.target])
        kept = (label for label in newest_first if not label.retracted)
        return next((label for label in kept if label.source is row.source), None)
