"""What has been revoked or erased."""

from datetime import datetime
from enum import StrEnum, auto
from uuid import UUID

from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import Base, Document, Id


class LedgerKind(StrEnum):
    """What an entry of the ledger tells. The comments give its key, and any state."""

    BEGUN = auto()  # None. It is only in the file, as its first line.
    TOKEN = auto()  # The digest of a token that has ended.
    SIGN_IN = auto()  # The digest of a sign-in that has ended.
    PASSWORD = auto()  # A user whose password has changed.
    USER = auto()  # A user, and whether they are `disabled`.
    MEMBER = auto()  # A book and a user, and the `role` or None.
    TERMINAL = auto()  # A terminal that is revoked.
    BOOK = auto()  # A book that is deleted.
    WEBHOOK = auto()  # A book whose webhook has been moved or removed.
    WEBHOOK_SECRET = auto()  # A book whose webhook has a new secret.
    RECIPIENT = auto()  # The mark of an address for alerts, and whether it is `listed`.
    RECORD = auto()  # A terminal's record, its `book` and its `fate`.
    ERASURE = auto()  # A random key, and the `Marks` of `services/admin/erasure/marks.py`.


class LedgerEntry(Base):
    """Something that a restore must not undo. See `services/events/ledger.py`."""

    __tablename__ = "ledger"

    id: Mapped[Id]
    uuid: Mapped[UUID]  # The same in the file, and in every server that is restored from this one.
    kind: Mapped[LedgerKind]
    key: Mapped[str] = mapped_column(index=True)
    state: Mapped[Document]
    at: Mapped[datetime] = mapped_column(index=True)
