"""Every setting of a deployment. Each is read from the environment variable LINKCAST_<NAME>."""

import difflib
import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from linkcast.errors import InputError

PREFIX = "LINKCAST_"
# How alike a misspelt name is: after the prefix, and as a whole, where the prefix itself is wrong.
_NEAR_FIELD, _NEAR_VARIABLE = 0.85, 0.93


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _split_keys(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    keys = [key.strip() for key in value.split(",") if key.strip()]
    if not keys or any(len(key.split()) > 1 for key in keys):
        raise ValueError("a key must be one word with no spaces, and commas separate keys")
    return keys


Keys = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_keys)]
Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]  # separated by commas or spaces
# A browser sends its origin in lower case, with no closing slash.
Origins = Annotated[Words, AfterValidator(lambda origins: tuple(origin.lower().rstrip("/") for origin in origins))]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    home: Path = Path("linkcast-data")
    database_url: str | None = Field(None, repr=False)

    read_keys: Keys = Field((), repr=False)
    write_keys: Keys = Field((), repr=False)
    admin_keys: Keys = Field((), repr=False)
    cors_origins: Origins = ()

    max_pairs: PositiveInt = 10_000
    max_body_bytes: PositiveInt = 8 * 2**20
    max_held_bytes: PositiveInt = 32 * 2**20
    max_rank: PositiveInt = 1_000
    max_id_length: PositiveInt = 1_024
    max_queue: PositiveInt = 256

    body_timeout: PositiveFloat = 30
    write_timeout: PositiveFloat = 10
    revision_timeout: PositiveFloat = 2
    drain_timeout: PositiveInt = 25
    poll_interval: PositiveFloat = 0.2

    log_changes: PositiveInt = 200_000
    log_level: LogLevel = "info"

    @property
    def has_keys(self) -> bool:
        return bool(self.read_keys or self.write_keys or self.admin_keys)


_VARIABLES = [PREFIX + field.upper() for field in Settings.model_fields]


def load_settings(home: Path | None = None, **overrides: Any) -> Settings:
    """The environment's settings. `home` is the --home option, if it was given."""
    _refuse_misspelt_variables()
    try:
        return Settings(**(overrides if home is None else {"home": home, **overrides}))
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(f"{PREFIX}{str(fault['loc'][0]).upper()} is not valid: {cause}.") from None


def refuse_stray_keys(settings: Settings) -> None:
    """A server must not stand open while its operator believes that some other variable has locked it."""
    for name in _unknown_variables():
        # LINKCAST_KEY is the one that the docs give to clients.
        if not settings.has_keys and name.startswith(PREFIX) and "KEY" in name and name != f"{PREFIX}KEY":
            raise InputError(f"{name} is no setting, so the server would be open. Put keys in {PREFIX}ADMIN_KEYS.")


def _refuse_misspelt_variables() -> None:
    """Not every unknown name is a mistake: Compose, Kubernetes and clients set others with the same prefix."""
    for name in _unknown_variables():
        if name.startswith(PREFIX):
            near = difflib.get_close_matches(name.removeprefix(PREFIX).lower(), Settings.model_fields, 1, _NEAR_FIELD)
            near = [PREFIX + field.upper() for field in near]
        else:
            near = difflib.get_close_matches(name, _VARIABLES, 1, _NEAR_VARIABLE)
        if near:
            raise InputError(f"{name} is no setting. Rename it to {near[0]}, or unset it.")


def _unknown_variables() -> list[str]:
    return [name.upper() for name, value in os.environ.items() if value and name.upper() not in _VARIABLES]
