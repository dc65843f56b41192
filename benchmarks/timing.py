"""Running and timing whole processes. Needs Linux, for cores and peak memory."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mb: float
    output: str

    @property
    def report(self) -> Any:
        return json.loads(self.output)


def python(*arguments: object, cores: int | None = None) -> Timed:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    started = time.perf_counter()
    with subprocess.Popen(
        ["taskset", "-c", allowed, sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(map(str, arguments))}")
    return Timed(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def psorbf(*arguments: object, cores: int | None = None) -> Timed:
    return python("-m", "psorbf", *arguments, cores=cores)
