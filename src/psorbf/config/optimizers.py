"""The register of optimisers. The command line reads it at start-up, so it imports no rule."""

from typing import NamedTuple


class Optimizer(NamedTuple):
    rule: str  # where its `Rule` is
    sections: tuple[str, ...] = ()  # the groups of settings that it reads


OPTIMIZERS = {
    "pso": Optimizer("psorbf.swarm.pso:PsoRule", ("pso",)),
    "qpso": Optimizer("psorbf.swarm.qpso:QpsoRule", ("qpso",)),
    "mqpso-lqpso": Optimizer("psorbf.swarm.lqpso:MqpsoLqpsoRule", ("qpso", "lqpso")),
    "ga": Optimizer("psorbf.swarm.ga:GaRule"),
    "gwo": Optimizer("psorbf.swarm.gwo:GwoRule"),
    "random": Optimizer("psorbf.swarm.random_search:RandomRule"),
}
