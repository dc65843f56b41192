"""Spreading array work over cores without changing its result."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Literal

from threadpoolctl import OpenBLASController, ThreadpoolController, register

MEMORY_FOR_TASKS = 4 * 2**30


class _RenamedOpenBlas(OpenBLASController):
    filename_prefixes = ("scipy_openblas",)  # as newer wheels for Windows name it


register(_RenamedOpenBlas)


class Workers:
    """Threads suffice, since NumPy releases the interpreter lock, and they share the arrays."""

    def __init__(self, jobs: int = 1, on_new_thread: Callable[[], object] | None = None) -> None:
        self.jobs, self._on_new_thread = jobs, on_new_thread

    def map[Item, Outcome](
        self, task: Callable[[Item], Outcome], items: Iterable[Item], bytes_each: int = 1
    ) -> list[Outcome]:
        """Results in order. Fewer tasks run at once when each needs much memory."""
        queue = list(items)
        threads = min(self.jobs, len(queue), MEMORY_FOR_TASKS // bytes_each)
        if threads < 2:
            return [task(item) for item in queue]
        pool = ThreadPoolExecutor(threads, initializer=self._on_new_thread)
        try:
            return list(pool.map(task, queue))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C is prompt


def core_count(jobs: int | Literal["auto"]) -> int:
    return (os.process_cpu_count() or 1) if jobs == "auto" else jobs


@contextmanager
def working(jobs: int | Literal["auto"]) -> Iterator[Workers]:
    """BLAS keeps to one thread, because its rounding depends on how many it has."""
    limit = partial(ThreadpoolController().limit, limits=1, user_api="blas")
    with limit():
        yield Workers(core_count(jobs), limit)  # MKL's limit holds for one thread alone


def blocks(count: int, size: int) -> list[slice]:
    """Cut `count` items into even runs of at most `size`, whatever the number of cores."""
    runs = -(-count // max(size, 1))
    return [slice(count * run // runs, count * (run + 1) // runs) for run in range(runs)]
