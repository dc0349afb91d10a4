"""Every table. A change here needs a migration; a test holds the two together."""

import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar
from uuid import UUID

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Enum,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
    text,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from taskbook import clock
from taskbook.spec import Spec

Json = JSON(none_as_null=True).with_variant(JSONB(none_as_null=True), "postgresql")
# SQLite numbers rows by itself only for a key declared exactly as INTEGER.
Serial = BigInteger().with_variant(Integer(), "sqlite")


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops the zone, so times go in as UTC and are marked as such on the way out."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


class Scalar(TypeDecorator[Any]):
    """A number, level or yes/no as JSON text. SQLite would round a bare number in a JSON column."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


class SpecDocument(TypeDecorator[Spec]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Spec | None, dialect: Dialect) -> str | None:
        return value.model_dump_json() if value else None

    def process_result_value(self, value: str | None, dialect: Dialect) -> Spec | None:
        return Spec.model_validate_json(value) if value else None


class Role(StrEnum):
    ADMIN = "admin"
    EXPERT = "expert"
    OPERATOR = "operator"
    VIEWER = "viewer"


class TokenKind(StrEnum):
    API = "api"
    TERMINAL = "terminal"
    ENROLMENT = "enrolment"
    PASSWORD = "password"
    SETUP = "setup"


class TrainFrom(StrEnum):
    """The milestone at which a book starts to train by itself."""

    PROVISIONAL = "provisional"
    FULL = "full"


class RecordStatus(StrEnum):
    STAGED = "staged"  # Part of an import that has not finished: nobody sees it.
    ACTIVE = "active"
    EXCLUDED = "excluded"  # In the book, but kept out of training.
    WITHDRAWN = "withdrawn"  # A tombstone, so that a late retry cannot revive it.


class ImportStatus(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    UNDONE = "undone"


class Source(StrEnum):
    FACT = "fact"
    EXPERT = "expert"
    PANEL = "panel"
    RULE = "rule"


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"


Id = Annotated[int, mapped_column(primary_key=True)]
Now = Annotated[datetime, mapped_column(default=clock.now)]
BookId = Annotated[int, mapped_column(ForeignKey("books.id"))]
UserId = Annotated[int, mapped_column(ForeignKey("users.id"))]
TerminalId = Annotated[int, mapped_column(ForeignKey("terminals.id"))]
RecordId = Annotated[int, mapped_column(ForeignKey("records.id", ondelete="CASCADE"))]
ImportId = Annotated[int, mapped_column(ForeignKey("imports.id"))]
RunId = Annotated[int, mapped_column(ForeignKey("runs.id"))]
Document = dict[str, Any]


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        int: Serial,
        str: Text,
        datetime: UtcTime,
        Document: Json,
        Spec: SpecDocument,
        StrEnum: Enum(
            StrEnum, native_enum=False, length=16, values_callable=lambda kind: list(map(str, kind))
        ),
    }


# People


class User(Base):
    """`role` makes an admin of the whole server; for others it is the role that books suggest."""

    __tablename__ = "users"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    disabled: Mapped[bool] = mapped_column(default=False)
    simulated: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Now]


class SignIn(Base):
    """Outlives its cookie, because `proof` still credits records that wait in an outbox."""

    __tablename__ = "sign_ins"

    id: Mapped[Id]
    user_id: Mapped[UserId]
    digest: Mapped[str] = mapped_column(unique=True)
    proof_digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Now]
    expires_at: Mapped[datetime]


class SignInAttempt(Base):
    __tablename__ = "sign_in_attempts"

    id: Mapped[Id]
    name: Mapped[str]
    address: Mapped[str]
    created_at: Mapped[Now]


class Token(Base):
    __tablename__ = "tokens"

    id: Mapped[Id]
    kind: Mapped[TokenKind]
    digest: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[UserId | None]
    terminal_id: Mapped[TerminalId | None]
    created_at: Mapped[Now]
    expires_at: Mapped[datetime | None]


# Books


class Book(Base):
    """`version` and `spec` repeat the newest row of `spec_versions`, which every request needs."""

    __tablename__ = "books"

    id: Mapped[Id]
    slug: Mapped[str] = mapped_column(unique=True)
    title: Mapped[str]
    description: Mapped[str] = mapped_column(default="")
    version: Mapped[int]
    spec: Mapped[Spec]
    draft: Mapped[Spec | None]
    quorum: Mapped[int]
    train_from: Mapped[TrainFrom]
    # True until an admin edits the spec that an import guessed. Until then, imports may widen it.
    inferred: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Now]


class SpecVersion(Base):
    __tablename__ = "spec_versions"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    spec: Mapped[Spec]
    created_at: Mapped[Now]


class Member(Base):
    __tablename__ = "members"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    role: Mapped[Role]


class Terminal(Base):
    __tablename__ = "terminals"

    id: Mapped[Id]
    book_id: Mapped[BookId] = mapped_column(index=True)
    name: Mapped[str]
    simulated: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Now]
    revoked_at: Mapped[datetime | None]
    # What it reported at its last contact.
    contact_at: Mapped[datetime | None]
    waiting: Mapped[int | None]
    skew_seconds: Mapped[float | None]
    sign_in_id: Mapped[int | None] = mapped_column(ForeignKey("sign_ins.id"))


# Records


class Import(Base):
    __tablename__ = "imports"

    id: Mapped[Id]
    book_id: Mapped[BookId | None]  # None until a new book has been made of the file.
    user_id: Mapped[UserId | None]
    file_name: Mapped[str]
    status: Mapped[ImportStatus]
    rows: Mapped[int] = mapped_column(default=0)
    staged: Mapped[int] = mapped_column(default=0)
    messages: Mapped[list[str]] = mapped_column(Json, default=list)
    created_at: Mapped[Now]


class Record(Base):
    """A case's identity. Its values are in `revisions`; `revision` is the current one's number."""

    __tablename__ = "records"
    __table_args__ = (
        # Settles retries.
        UniqueConstraint("book_id", "uuid"),
        # Counts, charts and listings, in order of entry.
        Index(None, "book_id", "status", "entered_at"),
        # The experts' queue.
        Index(None, "book_id", "settled", "entered_at"),
        # A terminal's recent records.
        Index(None, "terminal_id", "entered_at"),
    )

    id: Mapped[Id]
    book_id: Mapped[BookId]
    uuid: Mapped[UUID]
    status: Mapped[RecordStatus] = mapped_column(default=RecordStatus.ACTIVE)
    revision: Mapped[int] = mapped_column(default=1)
    settled: Mapped[bool] = mapped_column(default=False)  # Every target has a verdict.
    subject: Mapped[str | None]
    reference: Mapped[str | None]
    terminal_id: Mapped[TerminalId | None]
    import_id: Mapped[ImportId | None]
    device_time: Mapped[datetime | None]
    received_at: Mapped[datetime]
    entered_at: Mapped[datetime]  # The best estimate, on the server's clock.
    timed: Mapped[bool]  # False if `entered_at` says nothing of a terminal's pace.
    entry_seconds: Mapped[float | None]


class Revision(Base):
    __tablename__ = "revisions"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    version: Mapped[int]  # Of the spec that the values were checked against.
    values: Mapped[Document] = mapped_column("document")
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
    user_id: Mapped[UserId | None]
    created_at: Mapped[Now]
    reviewed_at: Mapped[datetime | None]


class SendBack(Base):
    """A request to the record's terminal for a correction. The next revision answers it."""

    __tablename__ = "send_backs"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[UserId]
    comment: Mapped[str]
    created_at: Mapped[Now]


class StoredPhoto(Base):
    __tablename__ = "photos"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(primary_key=True)
    jpeg: Mapped[bytes]


# Labels


class Label(Base):
    """One source's value for a target. A fact has no `revision`: it survives corrections."""

    __tablename__ = "labels"

    id: Mapped[Id]
    record_id: Mapped[RecordId] = mapped_column(index=True)
    revision: Mapped[int | None]
    target: Mapped[str]
    source: Mapped[Source]
    value: Mapped[Any] = mapped_column(Scalar, nullable=True)  # None: the expert cannot tell.
    user_id: Mapped[UserId | None]
    created_at: Mapped[Now]
    import_id: Mapped[ImportId | None]
    retracted: Mapped[bool] = mapped_column(default=False)


class Verdict(Base):
    """The settled value of a target, worked out from the labels by `services.verdicts`."""

    __tablename__ = "verdicts"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    target: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[Any] = mapped_column(Scalar)
    source: Mapped[Source]
    weight: Mapped[float]
    settled_at: Mapped[datetime]


class Claim(Base):
    """The record that an expert has open, which the queue keeps from others for a while."""

    __tablename__ = "claims"

    record_id: Mapped[RecordId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]


# Training


class Outlook(Base):
    """The scheduler's latest view of a book's pace, so that no request has to work it out."""

    __tablename__ = "outlooks"

    book_id: Mapped[BookId] = mapped_column(primary_key=True)
    document: Mapped[Document]


_UNDER_WAY = text("status IN ('queued', 'running')")


class Run(Base):
    """The durable truth about one training. Every write by a job names its `attempt`."""

    __tablename__ = "runs"
    __table_args__ = (
        # However many schedulers tick, a book has one run under way.
        Index(
            "ix_runs_under_way",
            "book_id",
            unique=True,
            sqlite_where=_UNDER_WAY,
            postgresql_where=_UNDER_WAY,
        ),
    )

    id: Mapped[Id]
    book_id: Mapped[BookId] = mapped_column(index=True)
    status: Mapped[RunStatus]
    reason: Mapped[str]
    target: Mapped[str]  # The book's first target, which `records` counts.
    records: Mapped[int]
    provisional: Mapped[bool]
    attempt: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[datetime | None]
    progress: Mapped[Document | None]
    report: Mapped[Document | None]
    failure: Mapped[str | None]
    created_at: Mapped[Now]
    ended_at: Mapped[datetime | None]


class StoredDataset(Base):
    __tablename__ = "datasets"

    run_id: Mapped[RunId] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class StoredBundle(Base):
    __tablename__ = "bundles"

    run_id: Mapped[RunId] = mapped_column(primary_key=True)
    data: Mapped[bytes]
    scorer: Mapped[bytes | None]


class Promotion(Base):
    """A book's newest promotion names the run that serves, so a rollback is one insert."""

    __tablename__ = "promotions"

    id: Mapped[Id]
    book_id: Mapped[BookId] = mapped_column(index=True)
    run_id: Mapped[RunId]
    created_at: Mapped[Now]


class AuditEvent(Base):
    __tablename__ = "audit_events"
    __table_args__ = (Index(None, "book_id", "id"),)  # Tells whether a book has changed.

    id: Mapped[Id]
    action: Mapped[str]
    book_id: Mapped[BookId | None]
    user_id: Mapped[UserId | None]
    terminal_id: Mapped[TerminalId | None]
    detail: Mapped[Document]
    created_at: Mapped[Now]
