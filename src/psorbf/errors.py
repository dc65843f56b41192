"""Faults in what the user gave us, as opposed to bugs of ours."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """The message names the cause and the fix; the CLI shows it and exits with status 2."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence naming the nearest choice, with a leading space; empty when none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower(), by_lower_case, n=1)
    return f" Did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""


def missing_extra(feature: str, extra: str) -> UserError:
    """For a `feature` whose packages come with one of the optional extras."""
    return UserError(
        f"{feature} needs the {extra} extra. In the folder of psorbf's source, run: "
        f'pip install ".[{extra}]"'
    )
