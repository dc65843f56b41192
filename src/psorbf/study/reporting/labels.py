"""The names that papers give to models, in the current language."""

from collections import Counter
from typing import Any

from psorbf.config.settings import Settings
from psorbf.phrases import phrase
from psorbf.study.analysis.grouping import Study
from psorbf.study.axes import as_typed, value_at, variant_name
from psorbf.study.records import Run

SAID_BY_THE_NAME = ("network", "optimizer", "spread")


def labels_of(study: Study) -> dict[str, str]:
    """By variant, and distinct."""
    firsts = {name: runs[0] for group in study.groups for name, runs in group.variants.items()}
    labels = {name: _label(run, run.uses(study.naming)) for name, run in firsts.items()}
    uses = Counter(labels.values())
    return {name: f"{text} [{name}]" if uses[text] > 1 else text for name, text in labels.items()}


def _label(run: Run, keys: list[str]) -> str:
    config, details = run.config, []
    if not run.is_network:
        name = phrase(f"model.{run.model}")
    elif config.get("spread") is None:
        optimizer = config["optimizer"]
        optimizer = phrase("model.random") if optimizer == "random" else optimizer.upper()
        name = phrase("model.tuned", optimizer=optimizer)
    else:
        name, details = "RBF", [phrase("model.untuned")]
        if "spread" in keys:
            details.append(phrase("model.spread", spread=as_typed(config["spread"])))
    if run.is_network and run.model != "rbf" and config["network"] != Settings().network:
        details.insert(0, config["network"])
    details += [variant_name(config, [key]) for key in keys if not _goes_unsaid(config, key)]
    return phrase("model.detailed", name=name, details=", ".join(details)) if details else name


def _goes_unsaid(config: dict[str, Any], key: str) -> bool:
    """No paper names a model `pca=null`."""
    value, default = value_at(config, key), value_at(Settings().model_dump(), key)
    return key in SAID_BY_THE_NAME or (value == default and value in (None, "auto"))
