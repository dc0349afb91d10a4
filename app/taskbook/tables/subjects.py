"""A book's register of subjects, and the copy of it that its terminals are given."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import Base, BookId, Document, Id
from taskbook.tables.pieces import LargeValueId


class Listing(StrEnum):
    LISTED = "listed"
    RETIRED = "retired"  # It keeps its history, but terminals no longer offer it.
    UNLISTED = "unlisted"  # It occurs only in records, and has a row for the sake of a merge.


class Register(Base):
    """The state of a book's register. A book that has never used one has no row."""

    __tablename__ = "registers"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    sharing: Mapped[Document]  # What terminals may hold.
    salt: Mapped[str]  # Of the digests in `erased_subjects`.
    unmarked_erasures: Mapped[int]  # How many came before the register, and so left no digest.
    scope: Mapped[str]  # Changes when terminals must drop their copies.
    serial: Mapped[int]  # The last that was given to a row of `shared_subjects`.
    # The book's count of changes, its version and the time when those rows were worked out.
    shared_count: Mapped[int | None]
    shared_version: Mapped[int | None]
    shared_at: Mapped[datetime | None]


class RegisteredSubject(Base):
    """One name in the register. Records are tied to it only by that name."""

    __tablename__ = "subjects"
    __table_args__ = (UniqueConstraint("book_id", "folded_name"),)

    id: Mapped[Id]
    book_id: Mapped[BookId]
    name: Mapped[str]
    folded_name: Mapped[str]
    display_name: Mapped[str]
    values: Mapped[Document] = mapped_column("document")  # Its fixed values, by key.
    listing: Mapped[Listing]
    # The folded name of which it is a double. That may have been merged in its turn.
    merged_into: Mapped[str | None]


class SharedSubject(Base):
    """What terminals are told of one subject. `serial` grows with each change."""

    __tablename__ = "shared_subjects"
    __table_args__ = (Index(None, "book_id", "serial"),)

    id: Mapped[Id]
    book_id: Mapped[BookId]
    subject_id: Mapped[int]
    serial: Mapped[int]
    entry: Mapped[Document]  # Empty once terminals are to forget the subject.


class SubjectList(Base):
    """A spreadsheet of subjects that waits to be confirmed."""

    __tablename__ = "subject_lists"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    file_id: Mapped[LargeValueId]


class SubjectJournal(Base):
    """A confirmed list's changes, while they are being written into the register."""

    __tablename__ = "subject_journals"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    steps_id: Mapped[LargeValueId]
    steps_done: Mapped[int] = mapped_column(default=0)


class ErasedSubject(Base):
    """A salted digest of an erased name, by which an old list is kept from bringing it back."""

    __tablename__ = "erased_subjects"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
