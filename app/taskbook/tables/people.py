"""Users, and the secrets that stand for them."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy.orm import Mapped, mapped_column

from taskbook.tables.base import Base, Id, Now, TerminalId, UserId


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


class User(Base):
    """An account. An admin may do everything; any other `role` is only the default in books."""

    __tablename__ = "users"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    disabled: Mapped[bool] = mapped_column(default=False)
    simulated: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Now]


class SignIn(Base):
    """One browser's sign-in. The row outlives it, as its proof credits records in an outbox."""

    __tablename__ = "sign_ins"

    id: Mapped[Id]
    user_id: Mapped[UserId]
    digest: Mapped[str] = mapped_column(unique=True)
    proof_digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Now]
    expires_at: Mapped[datetime]
    ended: Mapped[bool] = mapped_column(default=False)  # For good, whatever the clock says later.
    # So that its owner can tell it from their others.
    browser: Mapped[str | None]
    address: Mapped[str | None]
    device: Mapped[str | None]  # The digest of a cookie that stays with the browser.


class SignInAttempt(Base):
    """A recent try at a password, counted to slow down guessing."""

    __tablename__ = "sign_in_attempts"

    id: Mapped[Id]
    name: Mapped[str]
    address: Mapped[str]
    created_at: Mapped[Now]


class Token(Base):
    """The digest of a secret that stands for a user, a terminal or a one-time link."""

    __tablename__ = "tokens"

    id: Mapped[Id]
    kind: Mapped[TokenKind]
    digest: Mapped[str] = mapped_column(unique=True)
    user_id: Mapped[UserId | None]
    terminal_id: Mapped[TerminalId | None]
    created_at: Mapped[Now]
    expires_at: Mapped[datetime | None]
    purpose: Mapped[str | None]
    used_at: Mapped[datetime | None]  # Of an API token, to within an hour.
