"""Photos, and what the encoder has made of them."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import ForeignKeyConstraint, Index
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.tables.base import Base, BookId, Now, RecordId, partial_index


class StoredPhoto(Base):
    """A photo, which its record's values name by its digest."""

    __tablename__ = "photos"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    jpeg: Mapped[bytes]


class PhotoOrigin(Base):
    """The file that a photo was imported from."""

    __tablename__ = "photo_origins"
    __table_args__ = (
        ForeignKeyConstraint(
            ["record_id", "digest"], ["photos.record_id", "photos.digest"], ondelete="CASCADE"
        ),
    )

    record_id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]  # As its cell had it.
    file_digest: Mapped[str]  # Of the file as it came, before it was shrunk.


class PhotoFeatures(Base):
    """What one encoder made of a photo, as little-endian half-precision numbers."""

    __tablename__ = "photo_features"
    __table_args__ = (
        partial_index("ix_photo_features_asked", "asked_at", where="asked_at IS NOT NULL"),
    )

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    encoder: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    features: Mapped[bytes | None]  # None if the photo cannot be decoded.
    asked_at: Mapped[datetime | None]  # Set if they are kept for an answer, and not for a record.


class UnreadPhoto(Base):
    """A stored photo that the worker has yet to consider, if ever its book reads photos."""

    __tablename__ = "unread_photos"
    __table_args__ = (
        ForeignKeyConstraint(
            ["record_id", "digest"], ["photos.record_id", "photos.digest"], ondelete="CASCADE"
        ),
        Index(None, "book_id", "record_id"),
    )

    record_id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    book_id: Mapped[BookId]


class PhotoReading(Base):
    """How the encoding of a book's photos stands."""

    __tablename__ = "photo_readings"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    # The encoder and the fields for which all the book's photos were last listed as unread.
    listed_for: Mapped[str] = mapped_column(default="")
    done: Mapped[int] = mapped_column(default=0)  # Since none was left.
    remaining: Mapped[int] = mapped_column(default=0)
    seconds: Mapped[float] = mapped_column(default=0)  # What those that are done took.
    downloaded: Mapped[float | None]  # The share of the encoder, while it is being downloaded.
    trouble: Mapped[Message | None]  # Why the last try at reading failed.
    failures: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[datetime | None]


class AskedPhoto(Base):
    """A photo whose asker waits for the worker. The row goes when the wait ends."""

    __tablename__ = "asked_photos"

    uuid: Mapped[UUID] = mapped_column(primary_key=True)
    book_id: Mapped[BookId]
    created_at: Mapped[Now]
    request: Mapped[bytes | None]  # None once it has been read.
    result: Mapped[bytes | None]  # Stays None if it cannot be decoded.
