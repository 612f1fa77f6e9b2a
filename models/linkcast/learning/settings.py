"""Declaring a model's settings, and turning them, as typed or as stored, into its typed config."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Any

from linkcast.errors import CheckpointError, InputError
from linkcast.learning.catalog import lookup

_BOOLEANS = {"true": True, "false": False}


def setting(
    default: Any, *, within: tuple[float, float] | None = None, choices: Sequence[Any] = (), formerly: Any = MISSING
) -> Any:
    """A field of a `Config`. For a tuple, `within` and `choices` hold for each of its items.

    `formerly` is how the model behaved before it had this setting: a checkpoint from that time takes this value.
    """
    return field(default=default, metadata={"within": within, "choices": choices, "formerly": formerly})


@dataclass(frozen=True)
class Config:
    """A model's settings, checked as they are made. A subclass adds any rule that joins several of them."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            within, choices = declared.metadata.get("within"), declared.metadata.get("choices")
            for item in value if isinstance(value, tuple) else [value]:
                if within and not within[0] <= item <= within[1]:
                    least, most = within
                    raise InputError(f"The setting {declared.name} must be from {least:,} to {most:,}, not {item}.")
                if choices and item not in choices:
                    allowed = " or ".join(map(str, choices))
                    raise InputError(f"The setting {declared.name} takes {allowed}, not {item!r}.")


def parse_settings(assignments: Iterable[str]) -> dict[str, str]:
    """Read `NAME=VALUE` options."""
    settings = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"Write a setting as NAME=VALUE, not {assignment!r}.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings


def make_config(name: str, settings: Mapping[str, Any]) -> Any:
    """The named model's preset, with these settings changed."""
    entry = lookup(name)
    defaults = entry.model_class().config_class()
    known = [declared.name for declared in fields(defaults)]
    values = {}
    for option, value in {**entry.preset, **settings}.items():
        if option not in known:
            raise InputError(f"{name} has no setting {option!r}. It has: {', '.join(known) or 'none'}.")
        example = getattr(defaults, option)
        try:
            values[option] = _like(example, value)
        except (KeyError, TypeError, ValueError):
            raise InputError(f"The setting {option} takes a value such as {example!r}, not {value!r}.") from None
    return replace(defaults, **values)


def stored_config(name: str, settings: Mapping[str, Any]) -> Any:
    """The config of a checkpoint. It names every setting of its day, so today's defaults and presets play no part."""
    declared = fields(lookup(name).model_class().config_class)
    values = {each.name: each.metadata.get("formerly", MISSING) for each in declared} | dict(settings)
    if lacking := [option for option, value in values.items() if value is MISSING]:
        raise CheckpointError(f"This checkpoint of {name} lacks the setting {lacking[0]}. Train the model again.")
    return make_config(name, values)


def share_settings(names: Sequence[str], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Give each model the settings that it has. One that none of them has, or a bad value, is refused at once."""
    shared: dict[str, dict[str, Any]] = {name: {} for name in names}
    for option, value in settings.items():
        owners = [name for name in names if hasattr(make_config(name, {}), option)]
        for name in owners or names:
            shared[name][option] = value
    for name, own in shared.items():
        make_config(name, own)
    return shared


def _like(example: Any, value: Any) -> Any:
    if isinstance(example, bool):
        return _BOOLEANS[str(value).lower()]
    if isinstance(example, tuple):
        return tuple(map(int, value.replace(",", " ").split() if isinstance(value, str) else value))
    return type(example)(value)
