"""A model in forms that predict without psorbf."""

from pathlib import Path

from psorbf.errors import UserError, missing_extra
from psorbf.model import Model


def export_model(model: Model, path: Path) -> str:
    """Write the form that the suffix of `path` names. Returns what to tell the user."""
    suffix = path.suffix.lower()
    if path.is_dir() or suffix not in (".mat", ".onnx"):
        raise UserError(
            f"Cannot export to {path}. Give --output a file name that ends in .mat (for MATLAB "
            "and Octave) or .onnx."
        )
    if suffix == ".mat":
        from psorbf.output.export.matlab import write_matlab

        return write_matlab(model, path)
    try:
        from psorbf.output.export.onnx_model import write_onnx
    except ImportError as error:
        raise missing_extra("Export to ONNX", "onnx") from error
    return write_onnx(model, path)
