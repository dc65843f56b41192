"""Spreading array work over cores without changing its result."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Literal, TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MEMORY_FOR_TASKS = 4 * 2**30


class Workers:
    """Threads suffice, since NumPy releases the interpreter lock, and they share the arrays."""

    def __init__(self, jobs: int = 1) -> None:
        self.jobs = jobs

    def map(
        self, task: Callable[[Item], Outcome], items: Iterable[Item], bytes_each: int = 1
    ) -> list[Outcome]:
        """Results in order. Fewer tasks run at once when each needs much memory."""
        queue = list(items)
        threads = min(self.jobs, len(queue), MEMORY_FOR_TASKS // bytes_each)
        if threads < 2:
            return [task(item) for item in queue]
        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(task, queue))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C is prompt


def core_count(jobs: int | Literal["auto"]) -> int:
    if jobs != "auto":
        return jobs
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def working(jobs: int | Literal["auto"]) -> Iterator[Workers]:
    """BLAS keeps to one thread, because its rounding depends on how many it has."""
    with threadpool_limits(limits=1, user_api="blas"):
        yield Workers(core_count(jobs))


def blocks(count: int, size: int) -> list[slice]:
    """Cut `count` items into even runs of at most `size`, whatever the number of cores."""
    runs = -(-count // max(size, 1))
    return [slice(count * run // runs, count * (run + 1) // runs) for run in range(runs)]
