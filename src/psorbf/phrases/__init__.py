"""The wording of figures, tables and descriptions, in each language.

Each TOML file here holds sections of `name = [English, Chinese]`, and no two files share a section.
Code and stored files know a phrase only by its key, `section.name`.
"""

import tomllib
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "zh")

_language = ContextVar("language", default="en")


def phrase(key: str, /, **values: object) -> str:
    """The text in the current language, with `values` in place of its {fields}."""
    return catalogue()[key][LANGUAGES.index(_language.get())].format(**values)


def capitalised(text: str) -> str:
    """Phrases that may stand in mid-sentence are stored so."""
    return text[:1].upper() + text[1:]


def speaking(language: str) -> AbstractContextManager[object]:
    """Outside this, as in the terminal, the language is English."""
    return _language.set(language)


@cache
def catalogue() -> dict[str, list[str]]:
    return {
        f"{section}.{name}": texts
        for file in Path(__file__).parent.glob("*.toml")
        for section, phrases in tomllib.loads(file.read_text(encoding="utf-8")).items()
        for name, texts in phrases.items()
    }
