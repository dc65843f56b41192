"""SciPy's import touches all of NumPy. Two parts that nothing here uses cost a tenth of a run."""

import sys
from importlib.util import LazyLoader, find_spec, module_from_spec


def defer_unused_numpy() -> None:
    """They still load when first used. This changes the process, so only the program calls it."""
    import numpy

    for name in ("f2py", "testing"):
        if name not in vars(numpy) and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = vars(numpy)[name] = module_from_spec(spec)
            spec.loader.exec_module(module)
