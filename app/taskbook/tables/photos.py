"""Photos, and what the encoder has made of them."""

from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import Base, BookId, RecordId


class StoredPhoto(Base):
    """A photo, which its record's values name by its digest."""

    __tablename__ = "photos"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    jpeg: Mapped[bytes]


class PhotoFeatures(Base):
    """What one encoder made of a photo, as little-endian half-precision numbers."""

    __tablename__ = "photo_features"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    encoder: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    features: Mapped[bytes]
