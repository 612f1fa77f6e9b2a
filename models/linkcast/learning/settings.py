"""Turning settings, as typed or as stored, into a model's typed config."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from linkcast.errors import InputError
from linkcast.learning.catalog import lookup

_BOOLEANS = {"true": True, "false": False}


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
    known = [field.name for field in fields(defaults)]
    values = {}
    for setting, value in {**entry.preset, **settings}.items():
        if setting not in known:
            raise InputError(f"{name} has no setting {setting!r}. It has: {', '.join(known) or 'none'}.")
        example = getattr(defaults, setting)
        try:
            values[setting] = _like(example, value)
        except (KeyError, TypeError, ValueError):
            raise InputError(f"The setting {setting} takes a value such as {example!r}, not {value!r}.") from None
    return replace(defaults, **values)


def share_settings(names: Sequence[str], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Give each model the settings that it has. One that none of them has, or a bad value, is refused at once."""
    shared: dict[str, dict[str, Any]] = {name: {} for name in names}
    for setting, value in settings.items():
        owners = [name for name in names if hasattr(make_config(name, {}), setting)]
        for name in owners or names:
            shared[name][setting] = value
    for name, own in shared.items():
        make_config(name, own)
    return shared


def _like(example: Any, value: Any) -> Any:
    if isinstance(example, bool):
        return _BOOLEANS[str(value).lower()]
    if isinstance(example, tuple):
        return tuple(map(int, value.replace(",", " ").split() if isinstance(value, str) else value))
    return type(example)(value)
