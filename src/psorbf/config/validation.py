"""Turning plain values into settings, with one clear message for all that is wrong."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from psorbf.config.settings import Settings
from psorbf.errors import UserError, did_you_mean


def validate(values: Mapping[str, Any]) -> Settings:
    # NumPy's integers, as a grid search passes them, are no `int` to pydantic.
    plain = {
        key: each.tolist() if hasattr(each, "tolist") else each for key, each in values.items()
    }
    try:
        return Settings.model_validate(plain)
    except ValidationError as error:
        by_key: dict[str, list[ErrorDetails]] = {}
        for details in error.errors():
            by_key.setdefault(_key(details), []).append(details)
        raise UserError("\n".join(_complaint(*item) for item in by_key.items())) from None


def setting_keys(section: type[BaseModel] = Settings) -> Iterator[str]:
    """Every dotted key that takes a value."""
    for name, field in section.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from (f"{name}.{key}" for key in setting_keys(type(field.default)))
        else:
            yield name


def _key(details: ErrorDetails) -> str:
    # Past the key, a location names list items and the branches of a union.
    first = str(details["loc"][0])
    depth = 2 if any(key.startswith(f"{first}.") for key in setting_keys()) else 1
    return ".".join(map(str, details["loc"][:depth]))


def _complaint(key: str, failures: list[ErrorDetails]) -> str:
    if failures[0]["type"] == "extra_forbidden":
        return f"Unknown setting '{key}'.{_nearest_key(key)}"
    expectations = " or ".join(dict.fromkeys(map(_expectation, failures)))
    return f"The setting '{key}' should be {expectations}, not {failures[-1]['input']!r}."


def _expectation(failure: ErrorDetails) -> str:
    if failure["type"] in ("tuple_type", "missing", "too_long"):
        return "a list such as [1, 5]"  # which suits lags and columns as well as bounds
    if failure["type"] == "too_short":
        return "a list of one or more"
    if failure["type"] == "string_type":
        return "text (in quotes, if it looks like a number)"
    if failure["type"] == "model_type":
        section = f"{failure['loc'][0]}."
        return "a group of " + ", ".join(key for key in setting_keys() if key.startswith(section))
    return failure["msg"].partition("should be ")[2].split(", unable")[0].split(", got")[0]


def _nearest_key(key: str) -> str:
    keys = list(setting_keys())
    in_a_section = [full for full in keys if full.endswith(f".{key}")]
    if in_a_section:
        return f" Did you mean {' or '.join(map(repr, in_a_section))}?"
    sections = [full.partition(".")[0] for full in keys]
    return did_you_mean(key, keys + sections) or " `psorbf init` writes a config with all of them."
