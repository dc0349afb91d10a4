"""What the environment says about how this server runs."""

from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

# Made absolute, because a Dask worker has another working folder.
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseSettings):
    """Each setting is read from a variable: `data` from TASKBOOK_DATA, and so on."""

    model_config = SettingsConfigDict(env_prefix="TASKBOOK_", env_ignore_empty=True, frozen=True)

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

    metrics_token: str | None = Field(default=None, repr=False, min_length=16)
    log_format: Literal["json", "text"] | None = None
    log_requests: bool = False

    @property
    def backup_folder(self) -> Path:
        return self.backups or self.data / "backups"

    @property
    def tls_folder(self) -> Path:
        return self.data / "tls"
