"""`study.json`: all that is needed to finish a study later, from any working folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from psorbf.errors import UserError
from psorbf.output.files import write_json
from psorbf.study.design import Design
from psorbf.study.inputs import Input
from psorbf.study.layout import MANIFEST_NAME
from psorbf.version import __version__


class Manifest(BaseModel):
    version: str = __version__
    design: Design
    metrics: list[str]
    sha256: dict[str, str]  # of each data and test file

    @classmethod
    def of(cls, design: Design, metrics: Sequence[str], inputs: Sequence[Input]) -> Self:
        return cls(design=design, metrics=list(metrics), sha256=_digests(inputs))

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / MANIFEST_NAME).read_bytes())
        except (OSError, ValidationError):
            raise UserError(
                f"{folder} has no readable {MANIFEST_NAME}. Give --resume the folder that "
                "`psorbf compare` named when it started."
            ) from None

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST_NAME, self.model_dump(mode="json"))

    def check_unchanged(self, inputs: Sequence[Input]) -> None:
        """Old and new runs are comparable only if the same code made them from the same data."""
        if self.version != __version__:
            raise UserError(
                f"The study was begun with psorbf {self.version}, and this is {__version__}. "
                "Install that version, or start a new study."
            )
        for file, digest in _digests(inputs).items():
            if self.sha256.get(file) != digest:
                raise UserError(
                    f"{file} has changed since the study began, so new runs would not match the "
                    "old ones. Put the original back, or start a new study."
                )


def _digests(inputs: Sequence[Input]) -> dict[str, str]:
    return {dataset.file: dataset.sha256 for each in inputs for dataset in each.files}
