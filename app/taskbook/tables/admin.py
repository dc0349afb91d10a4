"""The server's backups, and the erasures that they may predate."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.tables.base import Base, BookId, Id, Now, UserId


class Backup(Base):
    """A backup that was made, or with a `failure` one that was tried."""

    __tablename__ = "backups"

    id: Mapped[Id]
    path: Mapped[str]
    rotated: Mapped[bool]  # The worker made it, and will delete it in its turn.
    size: Mapped[int | None]
    failure: Mapped[Message | None]
    created_at: Mapped[Now]


class Erasure(Base):
    """That a subject was erased from a book. It never says which."""

    __tablename__ = "erasures"

    id: Mapped[Id]
    book_id: Mapped[BookId]
    user_id: Mapped[UserId | None]
    records: Mapped[int]
    created_at: Mapped[Now]
    # When the last of it was deleted so far. A model goes later than the records.
    deleted_at: Mapped[datetime]
    in_pieces: Mapped[bool] = mapped_column(default=False)  # Old datasets are still being deleted.
    # Where SQLite may still keep deleted bytes: in its pages' spare room, and in its log.
    in_pages: Mapped[bool]
    in_log: Mapped[bool]
    models_traced: Mapped[bool]  # False for one by release 0.1.0, which left the models alone.
