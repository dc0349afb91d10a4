"""What the environment says about how this server runs."""

import re
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, Field, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

# Made absolute, because a Dask worker has another working folder.
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]

# Narrower than the standard: nothing that a header would have to quote, or could decode.
EMAIL_ADDRESS = re.compile(r"[\w+'&=#-]+(\.[\w+'&=#-]+)*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+", re.ASCII)
LONGEST_EMAIL_ADDRESS = 254
S3 = "s3://"
# Neither has room for a login or a query, as both are shown and stored.
BUCKET = re.compile(r"s3://[\w.-]+(/[\w=+-][\w.=+-]*)*", re.ASCII)
ENDPOINT = re.compile(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", re.ASCII)


def is_email_address(text: str) -> bool:
    return len(text) <= LONGEST_EMAIL_ADDRESS and EMAIL_ADDRESS.fullmatch(text) is not None


def remote_address(text: str) -> str:
    """Return the address of a place off the machine in its usual form, or raise `ValueError`."""
    if BUCKET.fullmatch(text.rstrip("/")):
        return text.rstrip("/")
    if "://" in text or not Path(text).expanduser().is_absolute():
        raise ValueError("Give it like s3://bucket/folder, or as a mounted folder's whole path")
    return str(Path(text).expanduser())


class Settings(BaseSettings):
    """Each setting is read from a variable: `data` from TASKBOOK_DATA, and so on."""

    model_config = SettingsConfigDict(
        env_prefix="TASKBOOK_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data: Folder = Field(default_factory=lambda: user_data_path("taskbook", appauthor=False))
    database_url: str | None = Field(default=None, repr=False)  # None: SQLite, in `data`.
    dask_address: str | None = None
    public_url: str | None = None
    webhooks_private: bool = False  # Whether a webhook may go to a private address.
    requests_a_minute: int = Field(default=12_000, ge=1)
    photo_encoder: Folder | None = None  # None: from Hugging Face, through its cache.

    backups: Folder | None = None
    backup_hours: float = Field(default=24, ge=0, le=10_000)  # 0 turns backups off.
    backups_kept: int = Field(default=7, ge=1, le=10_000)
    backup_remote: Annotated[str, AfterValidator(remote_address)] | None = None
    backup_s3_endpoint: str | None = None  # None: Amazon's.
    backup_s3_region: str = Field(default="us-east-1", pattern=r"^[A-Za-z0-9_-]+$")
    backup_s3_access_key: SecretStr | None = Field(default=None, repr=False)
    backup_s3_secret_key: SecretStr | None = Field(default=None, repr=False)

    smtp_host: str | None = None  # None: no email is sent.
    smtp_port: int | None = Field(default=None, ge=1, le=65_535)  # None: as `smtp_security` says.
    smtp_security: Literal["starttls", "tls", "none"] = "starttls"
    smtp_ca_file: Path | None = None  # None: the system's authorities.
    smtp_from: str | None = None
    smtp_user: str | None = None
    smtp_password: SecretStr | None = Field(default=None, repr=False)

    metrics_token: str | None = Field(default=None, repr=False, min_length=16)
    log_format: Literal["json", "text"] | None = None
    log_requests: bool = False

    @field_validator("backup_s3_endpoint")
    @classmethod
    def _check_endpoint(cls, endpoint: str | None) -> str | None:
        if endpoint and not ENDPOINT.fullmatch(endpoint):
            raise ValueError("Give it like https://s3.example.org, with no login in it")
        return endpoint

    @field_validator("backup_s3_access_key", "backup_s3_secret_key")
    @classmethod
    def _check_s3_key(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not re.fullmatch(r"[!-~]+", key.get_secret_value()):
            raise ValueError("It has a space, a line break or a character that is not ASCII")
        return key

    @field_validator("smtp_from")
    @classmethod
    def _check_sender(cls, sender: str | None, info: ValidationInfo) -> str | None:
        is_needed = sender is not None or info.data.get("smtp_host") is not None
        if is_needed and not is_email_address(sender or ""):
            raise ValueError("Give the address that mail comes from, like taskbook@example.org")
        return sender

    @field_validator("smtp_password")
    @classmethod
    def _check_login(cls, password: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        user = info.data.get("smtp_user")
        if (user is None) != (password is None):
            raise ValueError("Set it together with TASKBOOK_SMTP_USER, or set neither")
        if password and info.data.get("smtp_security") == "none":
            raise ValueError(
                "It would be sent unencrypted. Set TASKBOOK_SMTP_SECURITY to starttls or tls"
            )
        if password and not f"{user}{password.get_secret_value()}".isascii():
            raise ValueError("It and TASKBOOK_SMTP_USER can have only ASCII characters")
        return password

    @property
    def backup_folder(self) -> Path:
        return self.backups or self.data / "backups"

    @property
    def tls_folder(self) -> Path:
        return self.data / "tls"
