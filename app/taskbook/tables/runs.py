"""Training runs and their results."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Index,
    false,
    func,
    select,
)
from sqlalchemy.engine.default import DefaultExecutionContext
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.tables.base import (
    STORED_BY_KEY,
    Base,
    BookId,
    Document,
    Id,
    Now,
    RecordId,
    RunId,
    partial_index,
)
from taskbook.tables.pieces import LargeValueId
from taskbook.tables.types import Scalar


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


def _next_number(context: DefaultExecutionContext) -> int:
    book_id = context.get_current_parameters()["book_id"]  # type: ignore[no-untyped-call]
    last = select(func.max(Run.number)).filter_by(book_id=book_id)
    return (context.root_connection.scalar(last) or 0) + 1


class Run(Base):
    """One training. While it is queued or running it also has a job, which holds the lease."""

    __tablename__ = "runs"
    __table_args__ = (
        # However many schedulers tick, a book has one run under way.
        partial_index(
            "ix_runs_under_way", "book_id", where="status IN ('queued', 'running')", unique=True
        ),
    )

    id: Mapped[Id]
    book_id: Mapped[BookId] = mapped_column(index=True)
    number: Mapped[int] = mapped_column(default=_next_number)  # What pages call it in its book.
    status: Mapped[RunStatus]
    reason: Mapped[Message]
    recipe: Mapped[Document]
    target: Mapped[str]  # The book's first target, which `records` counts.
    records: Mapped[int]
    trainable: Mapped[int]  # Like `records`, but with those that a rule has settled.
    provisional: Mapped[bool]
    # By its learning curve, or the last one while that is measured, K would gain next to nothing.
    flattened: Mapped[bool] = mapped_column(default=False, server_default=false())
    attempt: Mapped[int] = mapped_column(default=0)  # How often a worker has started it.
    progress: Mapped[Document | None]
    report: Mapped[Document | None]
    failure: Mapped[Message | None]
    created_at: Mapped[Now]
    ended_at: Mapped[datetime | None]
    erasure_id: Mapped[int | None]  # The first erasure of a subject that it had learnt from.
    model_deleted_at: Mapped[datetime | None]
    # Its model was deleted for its age, and not for an erasure.
    expired: Mapped[bool] = mapped_column(default=False, server_default=false())
    # It is from a release that kept every model, and does not expire until an admin agrees.
    spared: Mapped[bool] = mapped_column(default=False, server_default=false())


class StoredDataset(Base):
    """The records that a run trains on, frozen at its first attempt."""

    __tablename__ = "datasets"

    run_id: Mapped[RunId] = mapped_column(primary_key=True)
    whole_id: Mapped[LargeValueId]
    sample_id: Mapped[LargeValueId]  # As much as a page can afford to search, which may be all.

    @property
    def value_ids(self) -> set[int]:
        return {self.whole_id, self.sample_id}


class FormerDataset(Base):
    """Which records a deleted dataset had, so that an erasure can still find what learnt them."""

    __tablename__ = "former_datasets"

    run_id: Mapped[RunId] = mapped_column(primary_key=True)
    record_ids: Mapped[bytes]  # The steps from each to the next, compressed.


class StoredBundle(Base):
    """One of a run's models."""

    __tablename__ = "bundles"

    run_id: Mapped[RunId] = mapped_column(primary_key=True)
    role: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class StoredHeldAnswers(Base):
    """A run's answers to its held-out records. They go with its bundles."""

    __tablename__ = "held_answers"

    run_id: Mapped[RunId] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class PredictionSet(Base):
    """That a run has predictions. Only one run's are shown; others are on their way in or out."""

    __tablename__ = "prediction_sets"

    run_id: Mapped[RunId] = mapped_column(primary_key=True)
    book_id: Mapped[BookId] = mapped_column(index=True)
    shown: Mapped[bool]


class Prediction(Base):
    """A run's out-of-fold answer for a record. Whatever reads one must ask if it `is_shown`.

    It goes when the record or its labels change, as its error would no longer be true.
    """

    __tablename__ = "predictions"
    __table_args__ = (
        Index(None, "run_id", "target", "miss", "record_id"),  # The worst first.
        STORED_BY_KEY,
    )

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    run_id: Mapped[RunId] = mapped_column(primary_key=True)
    target: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(Scalar)
    miss: Mapped[float]  # The error, as a multiple of what nine records in ten stay within.

    @classmethod
    def is_shown(cls, book_id: int) -> ColumnElement[bool]:
        """Match the predictions of the book's newest finished run that has any."""
        shown = select(PredictionSet.run_id).filter_by(book_id=book_id, shown=True)
        return cls.run_id == shown.scalar_subquery()


class Promotion(Base):
    """A run being put into service. A book's newest serves, so a rollback is one insert."""

    __tablename__ = "promotions"

    id: Mapped[Id]
    book_id: Mapped[BookId] = mapped_column(index=True)
    run_id: Mapped[RunId]
    created_at: Mapped[Now]
