"""The kinds of network. Each is imported when asked for, since SciPy is slow to load."""

from pkgutil import resolve_name

from psorbf.networks.trainer import Trainer

TRAINERS = {
    "adaptive": "psorbf.networks.adaptive.trainer:AdaptiveTrainer",
    "newrb": "psorbf.networks.newrb:NewrbTrainer",
    "newrbe": "psorbf.networks.newrbe:NewrbeTrainer",
    "evolved": "psorbf.networks.evolved.trainer:EvolvedTrainer",
}


def trainer_type(kind: str) -> type[Trainer]:
    return resolve_name(TRAINERS[kind])
