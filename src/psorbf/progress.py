"""How long work tells its caller where it has got to."""

from typing import Protocol


class Progress(Protocol):
    def __call__(
        self, stage: str, done: float = 0, total: float | None = None, status: str = ""
    ) -> None: ...


def silent(stage: str, done: float = 0, total: float | None = None, status: str = "") -> None:
    """A `Progress` that shows nothing."""
