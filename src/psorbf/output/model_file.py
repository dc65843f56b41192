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
from psorbf.data.series.calendar import Calendar
from psorbf.data.series.periods import Periods
from psorbf.data.series.series import Layout
from psorbf.errors import UserError
from psorbf.forecasting.components import Structure
from psorbf.forecasting.forecaster import Band, Forecaster
from psorbf.forecasting.lags import Lags
from psorbf.forecasting.structural import Effects, Structural
from psorbf.forecasting.transform import BoxCox
from psorbf.intervals.width import Intervals
from psorbf.model import Model
from psorbf.networks.network import Metric, Network, Units
from psorbf.output.container import damaged, pack, unpack
from psorbf.output.files import write_bytes
from psorbf.output.formats import current_format, migrated

MODEL_NAME = "model.pkl"
GROUPS_NAME = "groups.json"  # marks a folder with a subfolder for each series


def save_model(model: Model, path: Path) -> None:
    write_bytes(path, pack(current_format("model"), asdict(model)))


def model_path(path: str | PathLike[str]) -> Path:
    return Path(path) / MODEL_NAME if Path(path).is_dir() else Path(path)


def group_models(path: str | PathLike[str]) -> list[Path]:
    """Empty unless this is the folder of a forecast by `group`."""
    return sorted(Path(path).glob(f"*/{MODEL_NAME}")) if Path(path, GROUPS_NAME).exists() else []


def load(path: str | PathLike[str]) -> Model:
    """Read a `model.pkl`, or the one in a run folder. No code in the file can run."""
    if several := group_models(path):
        raise UserError(f"{path} has a model for each series. Give one, such as {several[0]}.")
    file = model_path(path)
    try:
        version, content = unpack(file)
        model = _model(migrated("model", content, version, file))
        # A model whose arrays do not fit together fails here and not in the midst of a job.
        model.network.outputs(model.encoder.apply(np.zeros((1, len(model.schema.features)))))
    except UserError:
        raise
    except LookupError, TypeError, ValueError, AttributeError, RecursionError, struct.error:
        raise damaged(file) from None
    return model


def _model(content: dict[str, Any]) -> Model:
    encoder, network = content["encoder"], content["network"]
    return Model(
        kind=content["kind"],
        schema=_schema(content["schema"]),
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
        forecaster=content["forecaster"] and _forecaster(content["forecaster"]),
    )


def _schema(schema: dict[str, Any]) -> Schema:
    parts = {
        "features": _features(schema["features"]),
        "form": Form(**_with_tuples(schema["form"])),
    }
    return Schema(**_with_tuples(schema | parts))


def _features(features: list[dict[str, Any]]) -> tuple[Feature, ...]:
    return tuple(Feature(**_with_tuples(feature)) for feature in features)


def _forecaster(content: dict[str, Any]) -> Forecaster:
    layout, structural = content["layout"], content["structural"]
    calendar = layout["calendar"] and Calendar(**_cast(layout["calendar"], bool, "is_open"))
    layout |= {"schema": _schema(layout["schema"]), "time": _features(layout["time"])}
    layout["periods"] = layout["periods"] and Periods(**layout["periods"])
    structural |= {
        "transform": BoxCox(**structural["transform"]),
        "structure": Structure(**_with_tuples(structural["structure"])),
        "effects": Effects(**_cast(structural["effects"], np.intp, "columns")),
    }
    lags = _cast(content["lags"], np.intp, "columns", "offsets", "bases")
    parts: dict[str, Any] = {
        "layout": Layout(**_with_tuples(layout | {"calendar": calendar})),
        "structural": Structural(**structural),
        "lags": Lags(**_cast(lags, bool, "has_base")),
        "band": content["band"] and Band(**content["band"]),
    }
    return Forecaster(**content | parts)


def _cast(fields: dict[str, Any], kind: type, *names: str) -> dict[str, Any]:
    """The container holds every array as floats."""
    return fields | {name: fields[name].astype(kind) for name in names}


def _units(group: dict[str, Any]) -> Units:
    return replace(Units(**group), metric=group["metric"] and Metric(**group["metric"]))


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: _as_tuple(value) for key, value in fields.items()}


def _as_tuple(value: Any) -> Any:
    return tuple(map(_as_tuple, value)) if isinstance(value, list) else value
