"""The rivals by name. Each is imported when it runs, since scikit-learn is slow to load."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from psorbf.config.ignored import SEARCH
from psorbf.config.settings import Settings
from psorbf.config.validation import validate
from psorbf.errors import UserError, did_you_mean

ALL = "all"
OUR_NETWORKS = ("network", "spread", "bounds", "adaptive", "evolved")
ANY_NETWORK = (*OUR_NETWORKS, *SEARCH, "scan")


class Entry(NamedTuple):
    learner: str | None = None  # where its `Rival` is
    most_rows: int | None = None  # past this many training rows it would take hours
    fixed: Mapping[str, Any] = {}  # the settings that make a network of ours this rival
    ignores: tuple[str, ...] = (*ANY_NETWORK, "newrb")
    needs_horizon: bool = False


RIVALS = {
    "rbf": Entry(fixed={"network": "newrb", "spread": 1}, ignores=ANY_NETWORK),
    "swarm-rbf": Entry(fixed={"network": "newrb", "spread": None}, ignores=OUR_NETWORKS),
    "linear": Entry("psorbf.rivals.linear:Linear"),
    "pls": Entry("psorbf.rivals.linear:Pls"),
    "svm": Entry("psorbf.rivals.kernels:Svm", 20_000),
    "bp": Entry("psorbf.rivals.bp:Bp", 200_000),
    "elm": Entry("psorbf.rivals.linear:Elm", 100_000),
    "grnn": Entry("psorbf.rivals.kernels:Grnn", 50_000),
    "forest": Entry("psorbf.rivals.trees:Forest", 50_000),
    "boosting": Entry("psorbf.rivals.trees:Boosting"),
    "persistence": Entry(ignores=(*ANY_NETWORK, "newrb", "scaling", "pca"), needs_horizon=True),
}


def parse_rivals(texts: Iterable[str]) -> list[str]:
    """Names, or `all`, with commas between."""
    names = [name.strip().lower() for text in texts for name in text.replace("，", ",").split(",")]
    for name in names:
        if name not in (*RIVALS, ALL):
            raise UserError(
                f"--against has no rival '{name}'.{did_you_mean(name, RIVALS)} The names are "
                f"{', '.join(RIVALS)} and {ALL}."
            )
    return names


def used_keys(name: str | None, keys: Iterable[str]) -> list[str]:
    """Those of the dotted keys that bear on a rival; on our own model, all."""
    return [key for key in keys if not name or key.partition(".")[0] not in RIVALS[name].ignores]


def settings_for(name: str, ours: Settings) -> Settings:
    """Ours, without those that the rival has no use for."""
    entry = RIVALS[name]
    return validate({**ours.model_dump(exclude=set(entry.ignores)), **entry.fixed})
