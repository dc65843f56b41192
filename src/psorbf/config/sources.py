"""Settings from the defaults, then a YAML file, then the flags."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from psorbf.config.settings import EXAMPLE_PREFIX, Settings
from psorbf.config.validation import validate
from psorbf.errors import UserError

PATH_KEYS = ("data", "test", "out")
_SPACES = str.maketrans({"\t": "    ", "\u3000": "  ", "\xa0": " "})


class _Loader(yaml.SafeLoader):
    """YAML 1.2's plain values, so `no` and `010` are not false and 8; and no repeated keys."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"'{key.value}' is set twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """Also quotes the texts that only `_Loader` would take for numbers, such as 1e3."""


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?",
}.items():
    _regex = re.compile(f"({_pattern})$")
    yaml.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", _regex, None, _Loader, _Dumper)


def load_settings(config: Path | None, overrides: Mapping[str, Any]) -> Settings:
    """`overrides` has dotted keys, and paths relative to the working folder."""
    values = _read_config(config) if config else {}
    return validate(merged(values, overrides))


def with_overrides(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    return validate(merged(settings.model_dump(), overrides))


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """The KEY=VALUE texts of `--set`."""
    values = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UserError(f"--set needs KEY=VALUE, as in --set folds=5, but got '{assignment}'.")
        values[key.strip()] = parse_yaml(text, f"--set {key}")
    return values


def parse_yaml(text: str, where: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f", line {mark.line + 1}" if mark else ""
        raise UserError(
            f"{where}{line}: {problem}. Write `key: value` with an English colon and a space, "
            "indent with spaces, and put a Windows path in single quotes or none."
        ) from None


def as_stored(settings: Settings) -> dict[str, Any]:
    """Plain values that give the same run from any folder."""
    return _anchored(settings.model_dump(mode="json"), Path.cwd())


def as_yaml(settings: Settings) -> str:
    return yaml.dump(as_stored(settings), Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def _read_config(path: Path) -> dict[str, Any]:
    from psorbf.text import decode

    try:
        text, encoding = decode(path.read_bytes())
    except OSError as error:
        raise UserError(
            f"Cannot read the config {path}: {error.strerror}. `psorbf init` writes one to edit."
        ) from None
    if not encoding:
        raise UserError(f"{path} is not text in UTF-8, GBK or cp1252. Save it as UTF-8.")
    values = parse_yaml(_plain_spaces(text), str(path)) or {}
    if not isinstance(values, dict):
        raise UserError(
            f"{path} holds no settings. Each line should be `key: value`, with an English colon "
            "and a space. A data file goes without --config."
        )
    for key in PATH_KEYS:
        if re.search("[\0-\x1f]", str(values.get(key))):
            raise UserError(
                f"{path}: in double quotes, a backslash changes the letter after it. Put the path "
                f"of `{key}` in single quotes or none."
            )
    return _anchored(merged({}, values), path.parent)


def _plain_spaces(text: str) -> str:
    """Tabs, and the spaces of web pages and Chinese keyboards, outside a value. YAML takes none."""
    outside = r"(?m)^\s*(?:-|[\w.]+[^\S\n]*:)?[^\S\n]*|\s+(?=#|$)"
    return re.sub(outside, lambda match: match[0].translate(_SPACES), text)


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    paths = {
        key: os.path.normpath(folder / os.path.expanduser(value))  # noqa: PTH111
        for key in PATH_KEYS
        if isinstance(value := values.get(key), str) and not value.startswith(EXAMPLE_PREFIX)
    }
    return values | paths


def merged(values: dict[str, Any], overrides: Mapping[Any, Any]) -> dict[str, Any]:
    result = dict(values)
    for dotted, value in overrides.items():
        key, _, rest = str(dotted).partition(".")
        if rest:
            value = {rest: value}
        if isinstance(value, dict):
            section = result.get(key)
            value = merged(section if isinstance(section, dict) else {}, value)
        result[key] = value
    return result
