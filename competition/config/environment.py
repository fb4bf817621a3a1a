"""The operator's environment variables. docs/reference/settings.md explains each one."""

import difflib
import os
import secrets
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

PREFIX = "SHAKEUP_"
SECRET_FILE = "secret-key"
REQUIRES = {
    # A mailed link must never take its address from a request's Host header.
    "smtp_host": ("public_url", "mail_from"),
    "oidc_issuer": ("oidc_client_id", "oidc_client_secret"),
    "oidc_client_id": ("oidc_issuer",),
    "s3_bucket": ("s3_vault_bucket",),
}

# A field's description ends the message that refuses a wrong value.
Count = Annotated[int, Field(ge=1, description="must be a whole number, 1 or more")]


def _optional_text(pattern: str, description: str, *, variable: str | None = None) -> Any:
    """A text setting that is either unset or matches the pattern."""
    return Field("", pattern=f"^({pattern})?$", description=description, validation_alias=variable)


class Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX)

    data_dir: str = "shakeup-data"
    public_url: str = _optional_text(
        r"(?i)https?://[^/:][^/]*/*", "must look like https://contest.example.edu"
    )
    allowed_hosts: str = ""
    # The set-up link for the first administrator is derived from it.
    secret_key: str = _optional_text("(?s).{32,}", "must have at least 32 random characters")
    proxies: int = Field(default=0, ge=0, description="must be a whole number, 0 or more")
    metrics_token: str = ""
    database_url: str = _optional_text(
        "(postgres|postgresql|sqlite)://.*", "must begin with postgres://", variable="DATABASE_URL"
    )
    redis_url: str = _optional_text(
        "rediss?://.*", "must begin with redis://", variable="REDIS_URL"
    )

    web_processes: int | None = Field(
        default=None, ge=1, description="must be a whole number, 1 or more"
    )
    workers: Count = 2
    lease_seconds: Count = 20
    max_table_mb: Count = 2048
    max_submission_mb: Count = 200
    rejected_per_hour: Count = 30
    checks_per_hour: Count = 60
    runner_python: str = ""
    runners: Count = 1

    smtp_host: str = ""
    smtp_port: Count = 587
    smtp_user: str = ""
    smtp_password: str = ""
    smtp_security: Literal["starttls", "tls", "none"] = Field(
        default="starttls", description="must be one of: starttls, tls, none"
    )
    mail_from: str = ""

    # HTTPS or loopback only: the provider's answers are trusted because of the connection.
    oidc_issuer: str = _optional_text(
        r"(?i)https://[^/:].*|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/.*)?",
        "must look like https://login.example.edu",
    )
    oidc_client_id: str = ""
    oidc_client_secret: str = ""
    oidc_name: str = "Campus sign-in"

    s3_bucket: str = ""
    s3_vault_bucket: str = ""
    s3_endpoint: str = ""

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, given: dict[str, str]) -> dict[str, str]:
        return {name: value.strip() for name, value in given.items() if value.strip()}

    @model_validator(mode="after")
    def _require_related_settings(self) -> Self:
        for name, needs in REQUIRES.items():
            for needed in needs:
                if getattr(self, name) and not getattr(self, needed):
                    raise ImproperlyConfigured(
                        f"Set {variable_name(needed)}: {variable_name(name)} needs it."
                    )
        return self

    @model_validator(mode="after")
    def _require_extras(self) -> Self:
        for name, is_used, extra, package in (
            ("database_url", self.database_url.startswith("postgres"), "postgres", "psycopg"),
            ("s3_bucket", self.s3_bucket, "s3", "storages"),
        ):
            if is_used and not find_spec(package):
                raise ImproperlyConfigured(
                    f"{variable_name(name)} needs the extra `{extra}`. In a clone, run: "
                    f'{sys.executable} -m pip install ".[{extra}]"'
                )
        return self

    @property
    def folder(self) -> Path:
        return Path(self.data_dir).expanduser().resolve()


def variable_name(field: str) -> str:
    return str(Environment.model_fields[field].validation_alias or PREFIX + field.upper())


def read() -> Environment:
    """Parse the environment. An error is one line and quotes no value, which may be a secret."""
    _refuse_typos()
    try:
        return Environment()
    except ValidationError as error:
        field = str(error.errors()[0]["loc"][0]).lower()
        rule = Environment.model_fields[field].description
        raise ImproperlyConfigured(f"{variable_name(field)} {rule}.") from None


def _refuse_typos() -> None:
    """Stop on a variable that is nearly one of ours, since its setting would be ignored."""
    known = {field.upper(): variable_name(field) for field in Environment.model_fields}
    for given in os.environ.keys() - known.values():
        if given.startswith(PREFIX):
            for meant in difflib.get_close_matches(given.removeprefix(PREFIX), known, 1, 0.85):
                raise ImproperlyConfigured(f"{given} is no setting. Did you mean {known[meant]}?")


def stored_secret(folder: Path) -> str:
    """Return the folder's secret key, made on first use and readable by its owner alone."""
    path = folder / SECRET_FILE
    if not path.exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "secret-key.lock"):
            if not path.exists():
                draft = folder / "secret-key.new"
                draft.touch(mode=0o600)
                with draft.open("w") as file:
                    print(secrets.token_urlsafe(50), file=file, flush=True)
                    os.fsync(file.fileno())
                draft.replace(path)
    return path.read_text().strip()
