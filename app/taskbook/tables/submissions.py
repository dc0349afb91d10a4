"""What ODK Collect has sent, and what was wrong with it."""

from uuid import UUID

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.tables.base import Base, BookId, Document, Id, Now, RecordId


class SentForm(Base):
    """A filled form as Collect sent it: a record's first, an edit, or a rival under a known id."""

    __tablename__ = "sent_forms"
    __table_args__ = (UniqueConstraint("record_id", "digest"),)  # Settles retries.

    id: Mapped[Id]
    record_id: Mapped[RecordId]
    digest: Mapped[str]  # Of the XML.
    instance: Mapped[UUID]  # Its `instanceID`.
    xml: Mapped[bytes | None]  # None once it has been erased for naming a subject.
    version: Mapped[int]  # Of the spec by which it is read.
    revision: Mapped[int | None]  # The record's, once it was taken. None for a rival.
    conflicted: Mapped[bool]
    photos: Mapped[Document]  # The digest of each photo that has come with it, by its file's name.
    created_at: Mapped[Now]


class FormEdit(Base):
    """The record that an edit's `instanceID` or Kobo's `_id` stands for. It outlasts erasure."""

    __tablename__ = "form_edits"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    instance: Mapped[UUID] = mapped_column(primary_key=True)
    record_uuid: Mapped[UUID]


class Flag(Base):
    """A check that a record failed, and that an admin has neither mended nor accepted."""

    __tablename__ = "flags"

    id: Mapped[Id]
    record_id: Mapped[RecordId] = mapped_column(index=True)
    key: Mapped[str]
    code: Mapped[str]
    cause: Mapped[Message]
    # Only if the value could not be stored: how many values the field was left with, in all rows.
    values_left: Mapped[int | None]
