"""Records and their revisions."""

from datetime import datetime
from enum import StrEnum
from uuid import UUID

from sqlalchemy import (
    Index,
    UniqueConstraint,
)
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import (
    STORED_BY_KEY,
    Base,
    BookId,
    Document,
    Id,
    ImportId,
    Now,
    RecordId,
    TerminalId,
    UserId,
    partial_index,
)

DOUBTFUL_TIME = "timed = false AND device_time IS NOT NULL"


class RecordStatus(StrEnum):
    STAGED = "staged"  # Part of an import that has not finished: nobody sees it.
    ACTIVE = "active"
    EXCLUDED = "excluded"  # In the book, but kept out of training.
    FLAGGED = "flagged"  # Likewise, until an admin has dealt with the checks that it failed.
    WITHDRAWN = "withdrawn"  # A tombstone, so that a late retry cannot revive it.


class Record(Base):
    """A case's identity. Its values are in `revisions`; `revision` is the current one's number."""

    __tablename__ = "records"
    __table_args__ = (
        # Settles retries.
        UniqueConstraint("book_id", "uuid"),
        # Counts, charts and listings, in order of entry.
        Index(None, "book_id", "entered_at", "id", "status"),
        # The experts' queue.
        partial_index("ix_records_open", "book_id", "entered_at", where="settled = false"),
        # A terminal's recent records.
        partial_index(
            "ix_records_terminal",
            "terminal_id",
            "entered_at",
            "id",
            where="terminal_id IS NOT NULL",
        ),
        # What is new for a terminal.
        partial_index(
            "ix_records_changed", "terminal_id", "changed_in", where="changed_in IS NOT NULL"
        ),
        # Counts those whose time of entry could not be believed.
        partial_index("ix_records_doubtful", "book_id", "terminal_id", where=DOUBTFUL_TIME),
        # Matches late facts.
        partial_index(
            "ix_records_reference",
            "book_id",
            "folded_reference",
            where="folded_reference IS NOT NULL",
        ),
    )

    id: Mapped[Id]
    book_id: Mapped[BookId]
    uuid: Mapped[UUID]
    status: Mapped[RecordStatus] = mapped_column(default=RecordStatus.ACTIVE)
    status_before_undo: Mapped[RecordStatus | None]  # Only while its import is undone.
    was_excluded: Mapped[bool | None]  # Only while an admin has withdrawn it.
    revision: Mapped[int] = mapped_column(default=1)
    settled: Mapped[bool] = mapped_column(default=False)  # By people or facts, on every target.
    subject: Mapped[str | None]
    reference: Mapped[str | None]
    folded_reference: Mapped[str | None]  # Without case or stray spaces.
    terminal_id: Mapped[TerminalId | None]
    import_id: Mapped[ImportId | None]
    device_time: Mapped[datetime | None]  # When it was entered, by the device's own clock.
    received_at: Mapped[datetime]
    entered_at: Mapped[datetime]  # The best estimate, on the server's clock.
    observed_at: Mapped[datetime]  # Its first date field, if it has one; else `entered_at`.
    timed: Mapped[bool]  # False if `entered_at` says nothing of a terminal's pace.
    entry_seconds: Mapped[float | None]
    shown_run: Mapped[int | None]  # The model whose answer its terminal showed.
    # The book's count of changes when there was last something to tell its terminal of it.
    changed_in: Mapped[int | None]


class Revision(Base):
    """A record's values as first entered, or after one correction. An absent key is a gap."""

    __tablename__ = "revisions"
    __table_args__ = (
        partial_index("ix_revisions_import", "import_id", where="import_id IS NOT NULL"),
        partial_index("ix_revisions_renamed", "record_id", where="renamed IS NOT NULL"),
        STORED_BY_KEY,
    )

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    version: Mapped[int]  # Of the spec that the values were checked against.
    values: Mapped[Document] = mapped_column("document")
    # A cell's own text by key, where a rule made a number of it, as of "<0.5".
    as_written: Mapped[Document | None]
    import_id: Mapped[int | None]  # The import that corrected the record, if one did.
    is_undo: Mapped[bool | None]  # True if it was the Undo of that import.
    # The subject or reference that it changed, as {"reference": [old, new]}.
    renamed: Mapped[Document | None]
    # An earlier revision with the same values, but for subject and reference. They share votes.
    same_as: Mapped[int | None]
    user_id: Mapped[UserId | None]
    created_at: Mapped[Now]


class Conflict(Base):
    """Other values that arrived for a revision that already exists, kept for review."""

    __tablename__ = "conflicts"
    __table_args__ = (UniqueConstraint("record_id", "digest"),)  # Settles retries.

    id: Mapped[Id]
    record_id: Mapped[RecordId]
    digest: Mapped[str]
    version: Mapped[int]
    values: Mapped[Document] = mapped_column("document")
    subject: Mapped[str | None]
    reference: Mapped[str | None]
    user_id: Mapped[UserId | None]
    created_at: Mapped[Now]
    reviewed_at: Mapped[datetime | None]
    # The fields that two corrections both changed, as {"keys": [...]}. None for the whole record.
    contested: Mapped[Document | None]


class TakenCorrection(Base):
    """A correction that has had its receipt. It tells a retry, and is the base of the next one."""

    __tablename__ = "taken_corrections"
    __table_args__ = (UniqueConstraint("record_id", "digest"),)

    id: Mapped[Id]
    record_id: Mapped[RecordId]
    digest: Mapped[str]
    sender_id: Mapped[UserId | None]  # None for a terminal.
    replaces: Mapped[int]  # As its sender counts.
    base_revision: Mapped[int]  # The last revision that its sender had seen.
    left_at: Mapped[int]  # The record's revision once it was taken.
    digests: Mapped[Document]  # Of each value that was sent, by key.
    conflicted: Mapped[bool]
    created_at: Mapped[Now]


class SendBack(Base):
    """A request to the record's terminal for a correction.

    A revision made in view of it answers it. It moves on to any other.
    """

    __tablename__ = "send_backs"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[UserId]
    comment: Mapped[str]
    created_at: Mapped[Now]
    confirmed_at: Mapped[datetime | None]  # When the record was saved again with nothing changed.


class ShownAnswer(Base):
    """The model's answer as a terminal last showed it for a record, by target."""

    __tablename__ = "shown_answers"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    targets: Mapped[Document]
