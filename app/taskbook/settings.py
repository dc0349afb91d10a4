"""What the environment says about where Taskbook keeps its data."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TASKBOOK_", env_ignore_empty=True, frozen=True)

    data: Path = Field(default_factory=lambda: user_data_path("taskbook", appauthor=False))
    database_url: str | None = Field(default=None, repr=False)
    public_url: str | None = None
    webhooks_private: bool = False
