"""Where the model has taken over from the experts. Nothing here is a label."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.tables.base import Base, BookId, Document, Now, RecordId


class Takeover(Base):
    """How a book stands whose admin has, at some time, let the model take over."""

    __tablename__ = "takeovers"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    # A digest of all that routing rests on, such as the model. None while it keeps nothing.
    terms: Mapped[str | None]
    stopped_by: Mapped[Message | None]  # Why it keeps nothing, unless an admin turned it off.
    stops: Mapped[int] = mapped_column(default=0)  # How often it has stopped by itself.
    failures: Mapped[int] = mapped_column(default=0)  # The audit starts afresh after each.
    on_since: Mapped[datetime | None]  # None while it is off.
    checked_at: Mapped[Now]


class Handover(Base):
    """What the model said of an open record, and so whether the experts get it."""

    __tablename__ = "handovers"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    book_id: Mapped[BookId] = mapped_column(index=True)
    drawn: Mapped[bool]  # By lot, once and for good: it goes to the experts, sure or not.
    scores: Mapped[bool]  # False if the experts' verdict on it would bias a score.
    created_at: Mapped[Now]
    sent_at: Mapped[datetime | None]  # When it was sent to the experts in spite of the model.
    # The rest is replaced each time that it is routed.
    terms: Mapped[str | None]  # As in `Takeover`. None once its values have changed.
    failures: Mapped[int]  # As in `Takeover`: which audit it belongs to.
    run: Mapped[int]
    accepted_error: Mapped[float]
    tolerances: Mapped[Document]  # By target: the miss that was allowed, or None for the default.
    answers: Mapped[Document | None]  # By target. None unless the model is sure of them all.
