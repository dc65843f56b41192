"""`study.json`: all that is needed to finish a study later, from any working folder."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from psorbf.errors import UserError
from psorbf.output.files import write_json
from psorbf.output.formats import current_format, migrated
from psorbf.study.design import Design
from psorbf.study.records import MANIFEST_NAME
from psorbf.version import __version__


class Manifest(BaseModel):
    version: str = __version__
    design: Design
    metrics: list[str]
    sha256: dict[str, str]  # of each data and test file

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            content = json.loads((file := folder / MANIFEST_NAME).read_bytes())
            return cls.model_validate(migrated("study", content, content.get("format", 1), file))
        except UserError:
            raise
        except OSError, ValueError, LookupError, TypeError, AttributeError:
            raise UserError(
                f"{folder} has no readable {MANIFEST_NAME}. Give --resume the folder that "
                "`psorbf compare` named when it started."
            ) from None

    def write(self, folder: Path) -> None:
        content = {"format": current_format("study"), **self.model_dump(mode="json")}
        write_json(folder / MANIFEST_NAME, content)

    def check_unchanged(self, sha256: dict[str, str]) -> None:
        for file, digest in sha256.items():
            if self.sha256.get(file) != digest:
                raise UserError(
                    f"{file} has changed since the study began, so new runs would not match the "
                    "old ones. Put the original back, or start a new study."
                )
