"""Books, their versions, members and terminals."""

from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import (
    ForeignKey,
)
from sqlalchemy.orm import Mapped, mapped_column

from taskbook.clock import Calendar
from taskbook.spec import Spec
from taskbook.spec.policy import Policy
from taskbook.spec.series import Series
from taskbook.tables.base import Base, BookId, Document, Id, Now, TerminalId, UserId
from taskbook.tables.people import Role


class Book(Base):
    """One thing to be learnt, with its design and policy.

    `version` and `spec` repeat the newest row of `spec_versions`, which every request needs.
    """

    __tablename__ = "books"

    id: Mapped[Id]
    slug: Mapped[str] = mapped_column(unique=True)
    title: Mapped[str]
    description: Mapped[str] = mapped_column(default="")
    version: Mapped[int]
    spec: Mapped[Spec]
    draft: Mapped[Spec | None]
    policy: Mapped[Policy]
    # True until an admin edits the spec that an import guessed. Until then, imports may widen it.
    inferred: Mapped[bool] = mapped_column(default=False)
    reading: Mapped[Document | None]  # How its files are read, as the imports so far were told.
    # The version that laid out its SQL view. Later ones only add columns at the end.
    view_version: Mapped[int] = mapped_column(default=1)
    created_at: Mapped[Now]
    archived_at: Mapped[datetime | None]
    deleted_at: Mapped[datetime | None]  # Its row stays, so that its id is never used again.

    @property
    def calendar(self) -> Calendar:
        """The days that the book's dates and reports follow."""
        return Calendar(ZoneInfo(self.policy.time_zone or "UTC"))

    @property
    def series(self) -> Series | None:
        """The book's series, unless a later version has dropped its parameter or its target."""
        series = self.policy.series
        return series if series and series.reading(self.spec) else None

    @property
    def trained_spec(self) -> Spec:
        """What a model takes and gives, and so what n and K follow from."""
        series = self.series
        return series.of_windows(self.spec) if series else self.spec


class SpecVersion(Base):
    """A published version of a book's spec. It never changes."""

    __tablename__ = "spec_versions"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    spec: Mapped[Spec]
    created_at: Mapped[Now]


class Member(Base):
    """A user's role in a book."""

    __tablename__ = "members"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    role: Mapped[Role]


class Terminal(Base):
    """A browser or device that is enrolled to enter records into one book."""

    __tablename__ = "terminals"

    id: Mapped[Id]
    book_id: Mapped[BookId] = mapped_column(index=True)
    name: Mapped[str]
    simulated: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Now]
    revoked_at: Mapped[datetime | None]
    revoked_digest: Mapped[str | None]  # Of the token that it had when it was revoked.
    # The terminal that its device became by enrolling again, which now answers for its records.
    successor_id: Mapped[int | None] = mapped_column(index=True)
    device: Mapped[str | None]  # As in `SignIn`.
    recheck: Mapped[str | None]  # Changes when it is to check its copies of sent records.
    # What it reported at its last contact.
    contact_at: Mapped[datetime | None]
    waiting: Mapped[int | None]
    skew_seconds: Mapped[float | None]
    sign_in_id: Mapped[int | None] = mapped_column(ForeignKey("sign_ins.id"))


class DisplacedDevice(Base):
    """A device that was a terminal until another enrolled in its place."""

    __tablename__ = "displaced_devices"

    id: Mapped[Id]
    terminal_id: Mapped[TerminalId]
    digest: Mapped[str] = mapped_column(index=True)  # Of the newest token that it was given.
    created_at: Mapped[Now]
