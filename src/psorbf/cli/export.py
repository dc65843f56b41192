"""The `export` command."""

from pathlib import Path
from typing import Annotated

import typer

from psorbf.cli.predict import ModelFile


def export(
    model: ModelFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .mat for MATLAB and Octave, or an .onnx.")
    ],
) -> None:
    """Write a model for use without psorbf: in MATLAB or Octave, or as ONNX.

    Example: psorbf export runs/RUN/model.pkl --output model.mat
    """
    from psorbf.cli.terminal import print_out
    from psorbf.output.export import export_model
    from psorbf.output.files import check_not_an_input
    from psorbf.output.model_file import load, model_path

    check_not_an_input(output, model_path(model))
    print_out(export_model(load(model), output))
