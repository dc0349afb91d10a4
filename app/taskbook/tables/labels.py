"""Labels, the verdicts that they come to, and the state of the experts' work."""

from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from sqlalchemy import Index, text
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import (
    STORED_BY_KEY,
    Base,
    BookId,
    Document,
    Id,
    ImportId,
    Now,
    RecordId,
    UserId,
)
from taskbook.tables.types import Scalar


class Source(StrEnum):
    """Where a label or a verdict came from."""

    FACT = "fact"
    EXPERT = "expert"
    PANEL = "panel"
    RULE = "rule"


_BY_HAND = text("user_id IS NOT NULL AND import_id IS NULL")


class Label(Base):
    """One source's value for a target. A ruling on a dispute has the source PANEL.

    A fact has no `revision`: it survives corrections. A fact with no `value` takes back the facts
    before it. Any other label with an `import_id` is a verdict that an export brought.
    """

    __tablename__ = "labels"
    __table_args__ = (
        Index("ix_labels_user", "user_id", "id", sqlite_where=_BY_HAND, postgresql_where=_BY_HAND),
    )

    id: Mapped[Id]
    record_id: Mapped[RecordId] = mapped_column(index=True)
    revision: Mapped[int | None]
    target: Mapped[str]
    source: Mapped[Source]
    value: Mapped[Any] = mapped_column(Scalar, nullable=True)  # None: the expert cannot tell.
    low: Mapped[float | None]  # With `high`, makes a number fuzzy: "about 7, between 5 and 8".
    high: Mapped[float | None]
    comment: Mapped[str | None]
    to_operator: Mapped[bool | None]  # True if the record's terminal is shown the comment.
    seconds: Mapped[float | None]
    second_look: Mapped[bool] = mapped_column(default=False)
    quorum: Mapped[int | None]  # How many votes are enough, even if the quorum is raised later.
    user_id: Mapped[UserId | None]
    created_at: Mapped[Now]
    import_id: Mapped[ImportId | None]
    reference: Mapped[str | None]  # By which a late fact found its record.
    retracted: Mapped[bool] = mapped_column(default=False)
    submission: Mapped[UUID | None]  # The sender's name for the save, by which a retry is known.


class Verdict(Base):
    """The settled value of a target, worked out from the labels by `services.labels.verdicts`."""

    __tablename__ = "verdicts"
    __table_args__ = (STORED_BY_KEY,)

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    target: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(Scalar)
    source: Mapped[Source]
    weight: Mapped[float]
    settled_at: Mapped[datetime]


class Dispute(Base):
    """A target whose votes are all in, but tie or differ widely."""

    __tablename__ = "disputes"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    target: Mapped[str] = mapped_column(primary_key=True)


class ExpertWeights(Base):
    """How reliable each expert is on one target, by which a panel's votes are weighted."""

    __tablename__ = "expert_weights"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    target: Mapped[str] = mapped_column(primary_key=True)
    reliability: Mapped[Document]


class ReworkKind(StrEnum):
    """What has changed."""

    QUORUM = "quorum"
    RULES = "rules"
    WEIGHTS = "weights"
    TARGETS = "targets"
    ENTERED_FACTS = "entered_facts"
    MATCHING = "matching"
    DISCARDING = "discarding"
    CONVERSION = "conversion"


class Rework(Base):
    """A change that has yet to reach all of a book's records. The row goes once it has."""

    __tablename__ = "reworks"

    id: Mapped[Id]
    book_id: Mapped[BookId]
    kind: Mapped[ReworkKind]
    created_at: Mapped[Now]
    target: Mapped[str | None]  # The one whose rules have changed.
    settings: Mapped[Document | None]  # The quorum, and the settings that go with it.
    # The newest label, or waiting result, that there was before the change. 0 if none is to go.
    newest_id: Mapped[int] = mapped_column(default=0)

    # It goes in the order of ids, and has come past this one.
    after_id: Mapped[int] = mapped_column(default=0)
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int | None]


class Claim(Base):
    """The record that an expert has open, which the queue keeps from others for a while."""

    __tablename__ = "claims"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]


class ChosenFilter(Base):
    """The filter that an expert has set on their queue. It holds until they change it."""

    __tablename__ = "queue_filters"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    criteria: Mapped[Document]


class QueuePart(Base):
    """The records that meet some criteria, now or later, which an admin has given to one expert."""

    __tablename__ = "queue_parts"

    id: Mapped[Id]
    book_id: Mapped[BookId] = mapped_column(index=True)
    user_id: Mapped[UserId]
    criteria: Mapped[Document]
    created_at: Mapped[Now]
    taken_back_at: Mapped[datetime | None]


class WaitingFact(Base):
    """A result whose reference names no record yet, or more than one.

    Of several for one reference and target, the newest counts.
    """

    __tablename__ = "waiting_facts"
    __table_args__ = (Index(None, "book_id", "folded_reference"),)

    id: Mapped[Id]
    book_id: Mapped[BookId]
    reference: Mapped[str]
    folded_reference: Mapped[str]
    target: Mapped[str]
    value: Mapped[Any] = mapped_column(Scalar, nullable=True)  # None takes the earlier ones back.
    low: Mapped[float | None]
    high: Mapped[float | None]
    comment: Mapped[str | None]
    import_id: Mapped[ImportId | None]
    user_id: Mapped[UserId | None]
    created_at: Mapped[Now]
