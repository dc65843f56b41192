"""Settings that a user changed and that the rest of the settings leave without effect."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from psorbf.config.settings import Settings, SwarmSettings
from psorbf.config.validation import setting_keys

SEARCH = (*SwarmSettings.model_fields, "restarts", "finalists", "evolved.polish")


def ignored_notes(settings: Settings) -> list[str]:
    return [note for names, why in _idle(settings) for note in without_effect(settings, names, why)]


def without_effect(settings: Settings, names: Iterable[str], why: str) -> list[str]:
    """A note on those of these keys or sections that are not at their defaults, if any is."""
    names, defaults = set(names), Settings()
    changed = [
        f"`{key}`"
        for key in setting_keys()
        if names & {key, key.partition(".")[0]}
        and attrgetter(key)(settings) != attrgetter(key)(defaults)
    ]
    verb = "has" if len(changed) == 1 else "have"
    return [f"{', '.join(changed)} {verb} no effect {why}."] if changed else []


def _idle(settings: Settings) -> Iterator[tuple[Iterable[str], str]]:
    yield settings.unused_sections(), f"with {settings.network} and {settings.optimizer}"
    if settings.spread is not None:
        yield (*SEARCH, "bounds", "scan"), "with a fixed `spread`, which skips the search"
    if (split := settings.split_wanted) != "auto":
        yield {"time", "group"} - {split}, f"on a {split} split"
    if settings.horizon is None:
        yield ["lags", "known"], "without a `horizon`"
    if settings.test is not None:
        yield ["test_size"], "with a `test` file"
    if settings.network == "evolved" and settings.evolved.weights == "solve":
        yield ["evolved.weight_bounds"], "unless `evolved.weights` is search"
