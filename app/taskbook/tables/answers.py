"""Answers given, questions put to experts, and what goes with an answer."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import Base, BookId, Document, Id, Now, RecordId, RunId, UserId


class LoggedAnswer(Base):
    """An answer as it was given. `record_id` is the record whose verdict will test it."""

    __tablename__ = "answers"
    __table_args__ = (Index(None, "book_id", "run_id", "id"),)  # A model's newest cases.

    id: Mapped[Id]
    book_id: Mapped[BookId]
    run_id: Mapped[RunId]
    record_id: Mapped[RecordId | None] = mapped_column(index=True)
    asked: Mapped[bool]  # False for what the model would have said of a record as it arrived.
    reference: Mapped[str | None]
    subject: Mapped[str | None]  # If the case named one, so that erasure can find the answer.
    inputs: Mapped[str]  # JSON with sorted keys, so that equal cases have equal text.
    result: Mapped[Document]
    created_at: Mapped[Now]


class Question(Base):
    """Marks a record as a case that someone asked the experts about."""

    __tablename__ = "questions"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(index=True)
    seen: Mapped[bool] = mapped_column(default=False)  # The asker has been shown it settled.
    withdrawn_at: Mapped[datetime | None]


class Remark(Base):
    """What the asker or an expert wrote about a question, apart from a label's comment."""

    __tablename__ = "question_remarks"

    id: Mapped[Id]
    record_id: Mapped[RecordId] = mapped_column(index=True)
    user_id: Mapped[UserId]
    comment: Mapped[str]
    submission: Mapped[UUID | None]  # The sender's name for the save, by which a retry is known.
    created_at: Mapped[Now]


class Bookmark(Base):
    """How much of a question's conversation one user has been shown."""

    __tablename__ = "question_bookmarks"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    last_label: Mapped[int]  # The id of the newest shown, or 0.
    last_remark: Mapped[int]
    saw_withdrawal: Mapped[bool]


class Media(Base):
    """A picture, sound or clip that goes with a band."""

    __tablename__ = "media"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    type: Mapped[str]
    data: Mapped[bytes]


class HeldPhoto(Base):
    """A photo that a user has given on the Ask page, held so that it is sent only once."""

    __tablename__ = "held_photos"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    held_at: Mapped[Now]
    read_for: Mapped[int | None]  # The run for which `reading` was made.
    reading: Mapped[bytes | None]  # Its features and maps, as safetensors.
    jpeg: Mapped[bytes]
