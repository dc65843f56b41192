"""Radial-basis-function networks tuned by particle swarms."""

from importlib import import_module
from typing import TYPE_CHECKING

from psorbf.version import __version__

_MODULE_OF = {
    "Forecast": "forecasts",
    "Designs": "analysis.design.designs",
    "Explanation": "analysis.explain.explanation",
    "Minimum": "swarm.minimize",
    "Model": "model",
    "RBFClassifier": "estimators",
    "RBFRegressor": "estimators",
    "Step": "swarm.search",
    "StudyResult": "study.api",
    "UserError": "errors",
    "compare": "study.api",
    "forecast": "forecasts",
    "design": "analysis.design.designs",
    "explain": "analysis.explain.explanation",
    "load": "output.model_file",
    "minimize": "swarm.minimize",
}
__all__ = [
    "Designs",
    "Explanation",
    "Forecast",
    "Minimum",
    "Model",
    "RBFClassifier",
    "RBFRegressor",
    "Step",
    "StudyResult",
    "UserError",
    "__version__",
    "compare",
    "design",
    "explain",
    "forecast",
    "load",
    "minimize",
]

if TYPE_CHECKING:
    from psorbf.analysis.design.designs import Designs, design
    from psorbf.analysis.explain.explanation import Explanation, explain
    from psorbf.errors import UserError
    from psorbf.estimators import RBFClassifier, RBFRegressor
    from psorbf.forecasts import Forecast, forecast
    from psorbf.model import Model
    from psorbf.output.model_file import load
    from psorbf.study.api import StudyResult, compare
    from psorbf.swarm.minimize import Minimum, minimize
    from psorbf.swarm.search import Step
else:
    # A name is imported on first use, because every command starts by importing this file.
    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'psorbf' has no attribute '{name}'")
        return getattr(import_module(f"psorbf.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
