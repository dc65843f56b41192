"""Saving and loading `model.pkl`. Its content is the fields of `Model`, by name."""

import struct
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from psorbf.data.dataset import Feature, Form, Schema
from psorbf.data.encoder import Encoder
from psorbf.data.scaling import Scaler
from psorbf.errors import UserError
from psorbf.intervals.width import Intervals
from psorbf.model import Model
from psorbf.networks.network import Metric, Network, Units
from psorbf.output.container import damaged, pack, unpack
from psorbf.output.files import write_bytes
from psorbf.output.formats import current_format, migrated

MODEL_NAME = "model.pkl"


def save_model(model: Model, path: Path) -> None:
    write_bytes(path, pack(current_format("model"), asdict(model)))


def model_path(path: str | PathLike[str]) -> Path:
    return Path(path) / MODEL_NAME if Path(path).is_dir() else Path(path)


def load(path: str | PathLike[str]) -> Model:
    """Read a `model.pkl`, or the one in a run folder. No code in the file can run."""
    file = model_path(path)
    try:
        version, content = unpack(file)
        model = _model(migrated("model", content, version, file))
        # A model whose arrays do not fit together fails here and not in the midst of a job.
        model.network.outputs(model.encoder.apply(np.zeros((1, len(model.schema.features)))))
    except UserError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, struct.error):
        raise damaged(file) from None
    return model


def _model(content: dict[str, Any]) -> Model:
    schema, encoder, network = content["schema"], content["encoder"], content["network"]
    features = tuple(Feature(**_with_tuples(feature)) for feature in schema["features"])
    form = Form(**_with_tuples(schema["form"]))
    return Model(
        kind=content["kind"],
        schema=Schema(**_with_tuples(schema | {"features": features, "form": form})),
        encoder=Encoder(
            source=encoder["source"].astype(np.intp),
            category=encoder["category"].astype(np.intp),
            fill=encoder["fill"],
            log_floor=encoder["log_floor"],
            scaler=Scaler(**encoder["scaler"]),
            components=encoder["components"],
        ),
        network=Network(**network | {"groups": tuple(map(_units, network["groups"]))}),
        inverse_temperature=content["inverse_temperature"],
        ranges=content["ranges"],
        intervals=content["intervals"] and Intervals(**content["intervals"]),
    )


def _units(group: dict[str, Any]) -> Units:
    return replace(Units(**group), metric=group["metric"] and Metric(**group["metric"]))


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: _as_tuple(value) for key, value in fields.items()}


def _as_tuple(value: Any) -> Any:
    return tuple(map(_as_tuple, value)) if isinstance(value, list) else value
