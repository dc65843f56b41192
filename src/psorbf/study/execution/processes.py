"""Running tasks on this machine's cores.

The ready-made pools fail every task in hand when one process dies. Here each process has its own
pipe and one task at a time, so a crash costs that run alone.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from types import ModuleType
from typing import Any

from psorbf.study.execution.task import CRASHED, Outcome, Outcomes, Task, perform


def on_processes(tasks: Sequence[Task], cores: int) -> Outcomes:
    count = min(cores, len(tasks))
    threads = cores // max(count, 1)  # spare cores work within the runs
    waiting = deque(enumerate(tasks))
    workers = [_Worker() for _ in range(count)]

    def feed(worker: _Worker) -> None:
        if waiting:
            worker.begin(*waiting.popleft(), threads)

    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            feed(worker)
        while busy := {worker.waitable: worker for worker in workers if worker.task is not None}:
            for ended in wait(list(busy)):
                finished = busy[ended].finish()
                feed(busy[ended])  # first, so that it works while the caller writes
                yield finished
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self) -> None:
        self.task: int | None = None
        self.pipe: Any = None
        self._process: Any = None
        self._is_ready = False

    @property
    def waitable(self) -> Any:
        """On Windows the pipe stays open if the process dies before it has taken its end."""
        return self.pipe if self._is_ready else self._process.sentinel

    def start(self) -> None:
        # Forking is unsafe beside the progress bar's thread, and Windows does not have it.
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs, _ignoring_ctrl_c(), _hiding_the_script():
            process.start()
            self._process, self._is_ready = process, False

    def begin(self, index: int, task: Task, threads: int) -> None:
        if self._process is None:
            self.start()
        self.task = index
        settings = task.settings.model_copy(update={"jobs": threads})
        with suppress(EOFError, OSError):  # `finish` reports a dead process
            if not self._is_ready and self.pipe in wait([self.pipe, self._process.sentinel]):
                self._is_ready = self.pipe.recv()
            if self._is_ready:
                self.pipe.send((task.datasets, settings, task.rival))

    def finish(self) -> tuple[int, Outcome]:
        index, self.task = self.task, None
        assert index is not None
        with suppress(EOFError, OSError):
            if self._is_ready:
                return index, self.pipe.recv()
        self.stop()
        return index, CRASHED

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self.pipe.close()
            self._process = None


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A process started meanwhile inherits this, so prints no traceback while it imports."""
    if threading.current_thread() is not threading.main_thread():  # which alone may set it
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


@contextmanager
def _hiding_the_script() -> Iterator[None]:
    """A new process would run the user's script again, and so begin a study of its own."""
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows does not pass it down
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        pipe.send(True)
        while True:
            pipe.send(perform(*pipe.recv()))


def _die_with_parent() -> None:
    """A parent that is killed outright cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
