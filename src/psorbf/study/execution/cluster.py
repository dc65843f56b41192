"""Running tasks on a Dask cluster, whose workers need none of our files."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pkgutil import resolve_name
from typing import Any

from threadpoolctl import threadpool_limits

from psorbf.config.settings import Settings
from psorbf.errors import UserError, missing_extra
from psorbf.networks.registry import trainer_type
from psorbf.study.execution.task import (
    CRASHED,
    Datasets,
    Executor,
    Failure,
    Outcome,
    Outcomes,
    Task,
    perform,
)
from psorbf.version import __version__

SECONDS_TO_CONNECT = 10
LOST = Failure("crash", "The connection to the Dask scheduler was lost.")


@contextmanager
def connected(address: str, notify: Callable[[str], object]) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler", "dask") from None
    # Dask logs a traceback for each fault that we report in a line.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Start one with "
            "`dask scheduler` and give the address that it prints, such as tcp://HOST:8786."
        ) from None
    try:
        _check_versions(client)
        if not client.nthreads():
            notify(f"The cluster has no workers yet. Start some: dask worker {address}")
        yield partial(_run, client)
    finally:
        client.close()


def _check_versions(client: Any) -> None:
    ask = (resolve_name, "psorbf:__version__")
    versions = client.run(*ask, on_error="return")
    try:
        versions["the scheduler"] = client.run_on_scheduler(*ask)
    except ImportError as error:
        versions["the scheduler"] = error
    for machine, version in versions.items():
        # Any other error is from a worker that has just left, which does no harm.
        if isinstance(version, str | ImportError) and version != __version__:
            found = f"psorbf {version}" if isinstance(version, str) else "no psorbf"
            raise UserError(
                f"In the Dask cluster, {machine} has {found}. Install psorbf {__version__} "
                "for the scheduler and every worker."
            )


def _run(client: Any, tasks: Sequence[Task]) -> Outcomes:
    from distributed import as_completed

    # Scattered data dies with its worker. As a task, the scheduler can hand it out again.
    distinct = {id(task.datasets): task.datasets for task in tasks}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        sent = {
            key: client.submit(pickle.loads, pickle.dumps(datasets), pure=False)
            for key, datasets in distinct.items()
        }
    indices = {
        client.submit(_alone, sent[id(task.datasets)], task.settings, task.rival, pure=False): index
        for index, task in enumerate(tasks)
    }
    for future in as_completed(indices, loop=client.loop):
        outcome = _outcome(future)
        future.release()
        yield indices.pop(future), outcome


def _outcome(future: Any) -> Outcome:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return CRASHED
    except CancelledError, OSError:
        return LOST
    except Exception as error:
        return Failure.of(error)


def _alone(datasets: Datasets, settings: Settings, rival: str | None) -> Outcome:
    """On one core, which is what Dask allots to a task."""
    # For good: a run that ended would otherwise lift the limit under the worker's other threads.
    trainer_type(settings.network)
    threadpool_limits(limits=1, user_api="blas")
    return perform(datasets, settings.model_copy(update={"jobs": 1}), rival)
