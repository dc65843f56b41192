"""Every setting, with its default and its valid values. `docs/settings.md` explains them."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictInt,
    ValidationInfo,
    field_validator,
)

from psorbf.config.optimizers import OPTIMIZERS

EXAMPLE_PREFIX = "example:"
MOST_PIXELS, LEAST_EMS = 9000, 18  # across a figure


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError("should be [low, high] with low below high")
    return pair


def _a_curve_or_none(points: int) -> int:
    if points in (1, 2):
        raise ValueError("should be at least 3, or 0 for no scan")
    return points


def _an_optimizer(name: str) -> str:
    if name not in OPTIMIZERS:
        raise ValueError(f"should be one of {', '.join(OPTIMIZERS)}")
    return name


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def _as_names(value: Any) -> Any:
    return re.split(r"\s*[,，]\s*", value) if isinstance(value, str) else _as_list(value)


def _fraction_as_name(value: Any) -> Any:
    # A column headed by a wavelength, such as 400.5, can only be a name.
    return str(value) if isinstance(value, float) else value


Auto = Literal["auto"]
Whole = Annotated[int, BeforeValidator(_not_a_switch)]
Real = Annotated[float, BeforeValidator(_not_a_switch)]
Count = Annotated[Whole, Field(ge=1)]
Natural = Annotated[Whole, Field(ge=0)]
Steps = Annotated[Count, Field(le=1000)]
Several = Annotated[Whole, Field(ge=2)]
SwarmSize = Annotated[Several, Field(le=100_000)]
Positive = Annotated[Real, Field(gt=0)]
NonNegative = Annotated[Real, Field(ge=0)]
Spread = Annotated[Real, Field(ge=1e-100, le=1e100)]
Bounds = Annotated[tuple[Spread, Spread], AfterValidator(_rising)]
NameOrNumber = Annotated[StrictInt | str, BeforeValidator(_fraction_as_name)]
Columns = Annotated[tuple[NameOrNumber, ...], BeforeValidator(_as_list)]
Scaling = Literal["minmax", "symmetric", "standard", "none"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Plots(Section):
    enabled: bool = True
    language: Literal["en", "zh"] = "en"
    font: Auto | Annotated[tuple[str, ...], BeforeValidator(_as_names)] = "auto"
    width_cm: Annotated[Real, Field(ge=4, le=60)] | Auto = "auto"
    font_size: Annotated[Real, Field(ge=4, le=36)] | Auto = "auto"
    titles: bool = True
    dpi: Annotated[Whole, Field(ge=30, le=1200)] = 150
    also: Annotated[
        tuple[Literal["pdf", "svg", "tiff", "eps"], ...], BeforeValidator(_as_list)
    ] = ()

    @property
    def inches(self) -> float:
        """By default, as wide as the text on a page of a thesis."""
        return (15 if self.width_cm == "auto" else self.width_cm) / 2.54

    @property
    def points(self) -> float:
        usual = min(8 if self.inches < 4.5 else 9, 72 * self.inches / LEAST_EMS)
        return usual if self.font_size == "auto" else self.font_size

    @field_validator("font_size", "dpi")
    @classmethod
    def _suits_the_width(cls, value: float | str, info: ValidationInfo) -> float | str:
        inches = cls.model_construct(**info.data).inches
        most = MOST_PIXELS / inches if info.field_name == "dpi" else 72 * inches / LEAST_EMS
        if not isinstance(value, str) and value > most:
            raise ValueError(f"should be under {most:.1f} at a width of {2.54 * inches:g} cm")
        return value


class Scan(Section):
    points: Annotated[Natural, Field(le=10_000), AfterValidator(_a_curve_or_none)] | Auto = "auto"


class Pso(Section):
    inertia: tuple[NonNegative, NonNegative] = (0.9, 0.4)
    c1: NonNegative = 1.5
    c2: NonNegative = 1.5
    max_velocity: Positive = 0.2


class Qpso(Section):
    alpha: tuple[Positive, Positive] = (1.0, 0.5)


class Lqpso(Section):
    swarm_size: SwarmSize = 5
    iterations: Annotated[Count, Field(le=100_000)] = 6
    alpha: Positive = 0.5
    radius: Annotated[Positive, Field(lt=1)] = 0.1


class Adaptive(Section):
    max_centers: Annotated[Count, Field(le=20_000)] | Auto = "auto"


class Newrb(Section):
    goal: NonNegative = 0.0
    max_neurons: Count = 40
    final_max_neurons: Count | None = None


class Evolved(Section):
    max_neurons: Count = 8
    weights: Literal["solve", "search"] = "solve"
    polish: bool = True
    weight_bounds: Annotated[tuple[Real, Real], AfterValidator(_rising)] | Auto = "auto"


class SwarmSettings(Section):
    """The settings that `psorbf.minimize` shares with a run."""

    optimizer: Annotated[str, AfterValidator(_an_optimizer)] = "pso"
    swarm_size: SwarmSize | Auto = "auto"
    iterations: Count | Auto = "auto"
    patience: Count | Auto | None = "auto"
    max_evaluations: Count | None = None
    tolerance: Real | None = None
    pso: Pso = Pso()
    qpso: Qpso = Qpso()
    lqpso: Lqpso = Lqpso()


class DataSettings(Section):
    """The settings that decide what is read from a file."""

    data: str | None = None
    test: str | None = None
    sheet: NameOrNumber | None = None
    encoding: str | None = None
    header: bool | Auto = "auto"
    decimal: Literal["auto", "point", "comma"] = "auto"
    missing: Auto | Annotated[tuple[Real, ...], BeforeValidator(_as_list)] = "auto"
    transpose: bool | Auto = "auto"
    variables: (
        Auto | Annotated[tuple[str, ...], BeforeValidator(_as_names), Field(min_length=1)]
    ) = "auto"
    test_variables: Auto | Annotated[tuple[str, ...], BeforeValidator(_as_names)] = "auto"
    target: NameOrNumber | tuple[NameOrNumber, ...] | None = None
    features: Columns | None = None
    drop: Columns = ()
    categorical: Columns = ()
    task: Literal["auto", "classification", "regression"] = "auto"
    split: Literal["auto", "random", "time", "group"] = "auto"
    time: NameOrNumber = "auto"
    group: NameOrNumber = "auto"
    horizon: Steps | None = None
    known: Columns = ()

    @property
    def split_wanted(self) -> str:
        """Naming a column in `time` or `group` asks for that split."""
        named = (kind for kind in ("time", "group") if getattr(self, kind) != "auto")
        return self.split if self.split != "auto" else next(named, "auto")


class Settings(SwarmSettings, DataSettings):
    test_size: Annotated[NonNegative, Field(lt=1)] = 0.3
    scaling: Scaling | Literal["log"] | Auto = "auto"
    pca: Annotated[StrictInt, Field(ge=1)] | Annotated[Positive, Field(le=1)] | None = None
    lags: Steps | Annotated[tuple[Steps, ...], Field(min_length=1)] | Auto = "auto"
    class_weight: Literal["balanced"] | tuple[Positive, ...] | None = None
    interval: Annotated[Positive, Field(lt=1)] | None = 0.9
    network: Literal["adaptive", "newrb", "newrbe", "evolved"] = "adaptive"
    bounds: Bounds | Auto = "auto"
    spread: Spread | None = None
    folds: Several | Literal["loo"] | Auto = "auto"
    repeats: Annotated[Count, Field(le=1000)] = 1
    restarts: Count = 1
    finalists: Natural = 0
    seed: Natural = 0
    out: str = "runs"
    jobs: Count | Auto = "auto"
    plots: Plots = Plots()
    scan: Scan = Scan()
    adaptive: Adaptive = Adaptive()
    newrb: Newrb = Newrb()
    evolved: Evolved = Evolved()

    def unused_sections(self) -> set[str]:
        """The groups of settings that belong to other networks and optimisers."""
        optimizers = {name for each in OPTIMIZERS.values() for name in each.sections}
        used = {self.network, *OPTIMIZERS[self.optimizer].sections}
        return {"adaptive", "newrb", "evolved", *optimizers} - used
