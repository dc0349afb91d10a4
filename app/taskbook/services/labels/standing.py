"""The labels that count toward a verdict, and which of them decides."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from taskbook.tables import Source


class StandingLabel(NamedTuple):
    """A label that counts, read without the cost of an object. `tables.Label` explains it."""

    id: int
    record_id: int
    target: str
    source: Source
    value: Any
    low: float | None
    high: float | None
    comment: str | None
    to_operator: bool | None
    quorum: int | None
    user_id: int | None
    import_id: int | None
    reference: str | None
    created_at: datetime


def newest_fact(labels: Sequence[StandingLabel]) -> StandingLabel | None:
    """Return the last of one target's facts, even if it only takes the others back."""
    return next((label for label in reversed(labels) if label.source is Source.FACT), None)


def fact_in(labels: Sequence[StandingLabel]) -> StandingLabel | None:
    """Return the fact that decides one target, or None if it has none or it was taken back."""
    fact = newest_fact(labels)
    return fact if fact and fact.value is not None else None


def was_entered(label: StandingLabel) -> bool:
    """Return True for a fact that is the record's own answer, which no user or file has stated."""
    return label.source is Source.FACT and not (label.user_id or label.import_id or label.reference)


def ruling_in(labels: Sequence[StandingLabel]) -> StandingLabel | None:
    """Return the newest ruling that was made in this book."""
    rulings = (label for label in reversed(labels) if label.source is Source.PANEL)
    return next((ruling for ruling in rulings if not ruling.import_id), None)


def answers_in(labels: Sequence[StandingLabel]) -> list[StandingLabel]:
    """Return each expert's newest label, even "cannot tell", in the order of their first ones."""
    given = (label for label in labels if label.source is Source.EXPERT and not label.import_id)
    return list({label.user_id: label for label in given}.values())


def votes_in(labels: Sequence[StandingLabel]) -> list[StandingLabel]:
    """Like `answers_in`, without the experts whose last word is "cannot tell"."""
    return [label for label in answers_in(labels) if label.value is not None]


def replaced_in(labels: Sequence[StandingLabel]) -> list[StandingLabel]:
    """Return the votes that their experts have changed, and every ruling but the newest."""
    current = [*answers_in(labels), ruling_in(labels)]
    judged = (label for label in labels if label.source in (Source.EXPERT, Source.PANEL))
    return [label for label in judged if not label.import_id and label not in current]


def imported_verdict_in(labels: Sequence[StandingLabel]) -> StandingLabel | None:
    """Return the newest verdict of an expert or a panel that an export brought."""
    judged = (label for label in reversed(labels) if label.source in (Source.EXPERT, Source.PANEL))
    return next((label for label in judged if label.import_id), None)
