"""What the table of records keeps: people's views of it, and summaries that make it quick."""

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import Base, BookId, Document, Id, UserId

IDS_A_BLOCK = 256


class SavedView(Base):
    """A table's filters, order and columns, under a name."""

    __tablename__ = "saved_views"
    __table_args__ = (UniqueConstraint("book_id", "user_id", "name"),)

    id: Mapped[Id]
    book_id: Mapped[BookId]
    user_id: Mapped[UserId]
    name: Mapped[str]
    query: Mapped[Document]
    shared: Mapped[bool]  # With everyone who may read the book.


class RecordBlock(Base):
    """A book's records whose ids, divided by `IDS_A_BLOCK`, give `number`. Every record has one.

    Its last three columns sum them up, and are emptied whenever one of the records changes.
    """

    __tablename__ = "record_blocks"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    changes: Mapped[int]
    version: Mapped[int | None]  # Of the spec that it was summed up under.
    extremes: Mapped[Document | None]  # By "<" or ">" and a field's key: the least or the greatest.
    terms: Mapped[bytes | None]  # Tells of most texts that none of the records holds them.
