"""What an expert types on the labelling page, and storing it as votes."""

from typing import Annotated
from uuid import UUID

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy.orm import Session

from taskbook import clock
from taskbook.errors import Invalid, InvalidValues, problems_in
from taskbook.services.books import usable
from taskbook.services.books.access import Visit
from taskbook.services.labels import votes
from taskbook.services.labels.relabelling import Effect
from taskbook.services.labels.votes import NewLabel
from taskbook.services.records import lookup
from taskbook.spec import Spec
from taskbook.spec.numbers import Ordinal
from taskbook.spec.text import Paragraph
from taskbook.spec.values import parse_typed

# A page that was open for longer was left, not studied.
LONGEST_SECONDS = 3600


class Judgement(BaseModel):
    """An expert's answers on the `targets` that they were shown, at one revision of a record."""

    revision: Ordinal
    shown_at: Annotated[float, Field(allow_inf_nan=False)] | None = None  # In Unix time.
    last_fact: Annotated[int, Field(ge=0)] | None = None  # The id of the newest shown, or 0.
    cannot_tell: bool = False  # On any of the targets, whatever was typed.
    second_look: bool = False
    submission: UUID | None = None  # Made anew each time that the form is shown.
    comment: Paragraph = ""
    to_operator: bool = False
    targets: list[str]
    # The text typed for each target, and for the ends of its range.
    values: dict[str, str]
    lows: dict[str, str]
    highs: dict[str, str]


def add(tx: Session, visit: Visit, uuid: UUID, judgement: Judgement) -> dict[str, Effect]:
    """Store a vote on each target that was shown, and return what each did, by the target's key.

    One that was left empty is "cannot tell".
    """
    labels = to_labels(visit.book.spec, uuid, judgement)
    effects = votes.add(tx, visit, labels, judgement.last_fact)
    return {label.target: effect for label, effect in zip(labels, effects, strict=True)}


def has_left(tx: Session, visit: Visit, uuid: UUID) -> bool:
    """Return True if the record has been withdrawn or erased, and so is no longer offered."""
    return lookup.get(tx, visit.book, uuid).status not in usable.SHOWN


def to_labels(spec: Spec, uuid: UUID, judgement: Judgement) -> list[NewLabel]:
    """Return the vote on each target that was shown, or refuse what was typed."""
    shown = [target for target in spec.targets if target.key in judgement.targets]
    if judgement.cannot_tell:
        values = lows = highs = parse_typed(shown, {})
    else:
        values = parse_typed(shown, judgement.values)
        lows = parse_typed(shown, judgement.lows)
        highs = parse_typed(shown, judgement.highs)
        if all(value is None for value in values.values()):
            raise Invalid('Give a value, or press "Cannot tell".')
    seconds = _seconds_since(judgement.shown_at)
    try:
        return [
            NewLabel(
                record=uuid,
                revision=judgement.revision,
                target=key,
                value=value,
                low=lows[key],
                high=highs[key],
                comment=judgement.comment,
                to_operator=judgement.to_operator,
                seconds=seconds,
                second_look=judgement.second_look,
                submission=judgement.submission,
            )
            for key, value in values.items()
        ]
    except ValidationError as error:
        raise InvalidValues(problems_in(error)) from None


def _seconds_since(shown_at: float | None) -> float | None:
    if shown_at is None:
        return None
    elapsed = clock.now().timestamp() - shown_at
    return min(max(elapsed, 0), LONGEST_SECONDS)
