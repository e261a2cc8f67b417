"""Every option and limit of a server. Each can also be set by its `CLAUSELENS_*` variable."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated

import platformdirs
import psutil
from pydantic import AliasChoices, Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from clauselens.errors import SettingError

MIB = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CLAUSELENS_", env_ignore_empty=True, frozen=True, validate_by_name=True
    )

    host: str = "127.0.0.1"
    port: int = Field(default=8050, ge=0, le=65535)
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("clauselens", appauthor=False))
    no_browser: bool = False
    root_path: str = ""
    token: str | None = Field(default=None, repr=False, pattern=r"^[!-~]+$")
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = Field(
        (), validation_alias=AliasChoices("CLAUSELENS_ALLOWED_HOST", "CLAUSELENS_ALLOWED_HOSTS")
    )
    scheduler: str | None = None
    connections: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    """The databases that visitors may read, each as NAME=URL."""
    workers: PositiveInt = Field(default_factory=lambda: os.cpu_count() or 1)
    warm_up: bool = True
    measure_reading_cost: bool = True
    access_log: bool = False
    embeddable: bool = False

    max_upload_bytes: PositiveInt = 1024 * MIB
    max_body_bytes: PositiveInt = 16 * MIB
    max_message_bytes: PositiveInt = MIB
    max_queued_runs: PositiveInt = 100
    max_backlog_rows: PositiveInt = 100_000
    max_model_bytes: PositiveInt = Field(default_factory=lambda: psutil.virtual_memory().total // 2)
    max_read_bytes: PositiveInt = Field(default_factory=lambda: psutil.virtual_memory().total // 2)
    max_read_seconds: PositiveFloat = 600
    max_moments: int = Field(default=200, ge=8)
    max_shown_fed_rows: PositiveInt = 20_000
    max_logged_rows: PositiveInt = 1_000_000

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def _split_on_commas(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("connections", mode="before")
    @classmethod
    def _split_on_spaces(cls, pairs: object) -> object:
        return pairs.split() if isinstance(pairs, str) else pairs

    @field_validator("root_path")
    @classmethod
    def _as_prefix(cls, path: str) -> str:
        """Either empty, or with a slash in front and none behind."""
        if not re.fullmatch(r"[\w.~/-]*", path, re.ASCII):
            raise ValueError(f"expected a path such as /lens, found {path!r}")
        return "".join(f"/{part}" for part in path.split("/") if part)

    def connection_urls(self) -> dict[str, str]:
        """By name. This is no validator, since pydantic would repeat a wrong value, with its password."""
        pairs = [secret.get_secret_value() for secret in self.connections]
        if not all(re.match(r"[\w.-]+=[\w+]+://", pair) for pair in pairs):
            raise SettingError("connections: expected NAME=URL, such as loans=postgresql://user@host/loans.")
        return dict(pair.split("=", 1) for pair in pairs)

    @property
    def needs_token(self) -> bool:
        """Whether anyone but this machine's own users may reach the server."""
        return bool(self.allowed_hosts) or not is_loopback(self.host)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def in_words(size: float) -> str:
    """A number of bytes, such as `1.5 GiB`."""
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:,.1f} TiB"
