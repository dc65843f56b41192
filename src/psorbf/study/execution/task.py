"""One run as a worker sees it: arrays in, a result out, and no files.

Every worker imports this module, so it must stay clear of pandas, matplotlib and scipy.stats.
"""

import traceback
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from psorbf.config.settings import Settings
from psorbf.data.dataset import Dataset
from psorbf.errors import UserError
from psorbf.experiment.run import Result, run_experiment
from psorbf.rivals.run import RivalResult, run_rival

Datasets = tuple[Dataset, Dataset | None]  # the data, and the test file if there is one


@dataclass(frozen=True)
class Task:
    datasets: Datasets
    settings: Settings
    rival: str | None = None


@dataclass(frozen=True)
class Failure:
    cause: Literal["input", "bug", "crash"]
    message: str
    traceback: str | None = None

    @classmethod
    def of(cls, error: Exception) -> Self:
        if isinstance(error, UserError):
            return cls("input", str(error))
        if isinstance(error, MemoryError):
            return cls("input", "Out of memory. Lower --jobs, or use --network adaptive.")
        message = f"A bug in psorbf, whose traceback is in the study's report.json: {error!r}"
        return cls("bug", message, "".join(traceback.format_exception(error)))


CRASHED = Failure("crash", "Its worker process died. If memory ran out, run fewer at once.")

Outcome = Result | RivalResult | Failure
# Each task's index with its outcome, as they finish. Closing the generator stops the work.
Outcomes = Generator[tuple[int, Outcome]]
Executor = Callable[[Sequence[Task]], Outcomes]


def perform(datasets: Datasets, settings: Settings, rival: str | None = None) -> Outcome:
    try:
        if rival:
            return run_rival(rival, *datasets, settings)
        return run_experiment(*datasets, settings)
    except Exception as error:
        return Failure.of(error)
