"""Training runs and their results."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    ForeignKey,
    Index,
    false,
)
from sqlalchemy.orm import Mapped, mapped_column, relationship

from taskbook.messages import Message
from taskbook.tables.base import (
    Base,
    BookId,
    Document,
    Id,
    Now,
    RecordId,
    RunId,
    partial_index,
)
from taskbook.tables.types import Scalar


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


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


class DatasetSample(Base):
    """As much of a large dataset as a page can afford to search.

    It has its own row, as SQLite reads through a blob to reach a column after it.
    """

    __tablename__ = "dataset_samples"

    run_id: Mapped[int] = mapped_column(ForeignKey("datasets.run_id"), primary_key=True)
    data: Mapped[bytes]


class StoredDataset(Base):
    """The records that a run trains on, frozen at its first attempt."""

    __tablename__ = "datasets"

    run_id: Mapped[RunId] = mapped_column(primary_key=True)
    data: Mapped[bytes]
    sample: Mapped[DatasetSample | None] = relationship(cascade="all, delete-orphan")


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


class Prediction(Base):
    """The newest run's out-of-fold answer for a record.

    It goes when the record or its labels change, as its error would no longer be true.
    """

    __tablename__ = "predictions"
    __table_args__ = (Index(None, "book_id", "target", "miss", "record_id"),)  # The worst first.

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    target: Mapped[str] = mapped_column(primary_key=True)
    book_id: Mapped[BookId]
    value: Mapped[Any] = mapped_column(Scalar)
    miss: Mapped[float]  # The error, as a multiple of what nine records in ten stay within.


class Promotion(Base):
    """A run being put into service. A book's newest serves, so a rollback is one insert."""

    __tablename__ = "promotions"

    id: Mapped[Id]
    book_id: Mapped[BookId] = mapped_column(index=True)
    run_id: Mapped[RunId]
    created_at: Mapped[Now]
