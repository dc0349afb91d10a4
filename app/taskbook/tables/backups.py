"""Backups that leave the machine: the keys that open them, and the places where they go."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.tables.base import Base


class RecoveryKey(Base):
    """The public half of a key. It encrypts, and opens nothing."""

    __tablename__ = "recovery_keys"

    public_key: Mapped[str] = mapped_column(primary_key=True)
    given_at: Mapped[datetime | None]  # When an admin last gave it. Only the one in use has this.


class BackupRemote(Base):
    """A place off the machine, as the worker last found it."""

    __tablename__ = "backup_remotes"

    address: Mapped[str] = mapped_column(primary_key=True)
    copies: Mapped[str]  # The names of this server's backups there, with spaces between.
    public_key: Mapped[str | None]  # That of the newest.
    tried: Mapped[str | None]  # A digest of what was to be sent at the last try.
    tried_at: Mapped[datetime | None]
    failure: Mapped[Message | None]
