"""Every setting of a deployment. Each is read from the environment variable LINKCAST_<NAME>."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from linkcast.errors import InputError

PREFIX = "LINKCAST_"


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]  # separated by commas or spaces
# A browser sends its origin in lower case, with no closing slash.
Origins = Annotated[Words, AfterValidator(lambda origins: tuple(origin.lower().rstrip("/") for origin in origins))]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    home: Path = Path("linkcast-data")
    database_url: str | None = Field(None, repr=False)

    read_keys: Words = Field((), repr=False)
    write_keys: Words = Field((), repr=False)
    admin_keys: Words = Field((), repr=False)
    cors_origins: Origins = ()

    max_pairs: PositiveInt = 10_000
    max_body_bytes: PositiveInt = 8 * 2**20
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


def load_settings(home: Path | None = None, **overrides: Any) -> Settings:
    """The environment's settings. `home` is the --home option, if it was given."""
    try:
        return Settings(**(overrides if home is None else {"home": home, **overrides}))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{PREFIX}{str(fault['loc'][0]).upper()} is not valid: {fault['msg']}.") from None
