"""Background work: the queue, the workers, and the analyses that they store."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from taskbook.messages import Message
from taskbook.tables.base import Base, BookId


class Job(Base):
    """Work that waits for a worker or is under way. The row goes when the work ends."""

    __tablename__ = "jobs"

    kind: Mapped[str] = mapped_column(primary_key=True)
    item_id: Mapped[int] = mapped_column(primary_key=True)  # A run, import, book or delivery.
    requests: Mapped[int]  # One that arrives during the work makes it run again.
    failures: Mapped[int]
    outages: Mapped[int] = mapped_column(server_default="0")  # Of the database, during its work.
    ready_at: Mapped[datetime]

    lease_token: Mapped[str | None]
    lease_until: Mapped[datetime | None]
    entered: Mapped[bool]  # True once a process has started work under this lease.

    # How far it has come with what it now works through, if it works in slices.
    done: Mapped[int | None]
    total: Mapped[int | None]


class Analysis(Base):
    """Something worked out about a book in the background. It can always be worked out again."""

    __tablename__ = "analyses"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    document: Mapped[str | None]
    failure: Mapped[Message | None]
    changes: Mapped[int]  # The book's count of changes when the work began.
    computed_at: Mapped[datetime]
    seconds: Mapped[float]


class Worker(Base):
    """A worker process, as it last reported. One that stops cleanly removes its row."""

    __tablename__ = "workers"

    host: Mapped[str] = mapped_column(primary_key=True)
    pid: Mapped[int] = mapped_column(primary_key=True)
    seen_at: Mapped[datetime]
    trains_on: Mapped[Message]
    trouble: Mapped[Message | None]
    # Its own settings and disk, which a web process on another machine cannot see.
    backup_hours: Mapped[float]
    backup_bytes_free: Mapped[int | None]
    backup_remote: Mapped[str | None]
