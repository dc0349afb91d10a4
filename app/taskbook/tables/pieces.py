"""Values that are too large for one row, or for one short transaction."""

from enum import StrEnum
from typing import Annotated

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import Base, BookId, Id, Now, partial_index

LargeValueId = Annotated[int, mapped_column(ForeignKey("large_values.id"))]


class ValueState(StrEnum):
    WRITING = "writing"
    KEPT = "kept"
    DROPPED = "dropped"  # Its pieces wait to be deleted.


class LargeValue(Base):
    """Bytes that are stored as pieces. Only one that is kept has an owner, and can be read."""

    __tablename__ = "large_values"
    __table_args__ = (
        partial_index("ix_large_values_loose", "state", where="state <> 'kept'"),
        # An id is never used again, as a slow writer or sweeper may still hold it.
        {"sqlite_autoincrement": True},
    )

    id: Mapped[Id]
    book_id: Mapped[BookId | None]  # The book whose subjects it may hold.
    state: Mapped[ValueState]
    size: Mapped[int]
    written_at: Mapped[Now]  # When its last piece was.


class Piece(Base):
    __tablename__ = "pieces"

    value_id: Mapped[LargeValueId] = mapped_column(primary_key=True)
    start: Mapped[int] = mapped_column(primary_key=True)  # How many bytes come before it.
    data: Mapped[bytes]
