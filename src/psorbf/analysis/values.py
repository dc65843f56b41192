"""A feature's values as the user writes them, and as the model takes them."""

import numpy as np

from psorbf.analysis.run import place_of
from psorbf.data.dataset import Feature, Label
from psorbf.data.dates import ORDERS, readings
from psorbf.data.words import NUMBER, meaning, tidy
from psorbf.errors import UserError

DAY = 86_400  # seconds


def as_number(value: Label, subject: str) -> float:
    kind, number = meaning(str(value).strip())
    if kind != NUMBER or not np.isfinite(number):
        raise UserError(f"{subject} should be a number, not '{value}'.")
    return number


def coded(value: Label, feature: Feature) -> float:
    subject = f"The value of '{feature.name}'"
    if feature.categories:
        return place_of(str(value), feature.categories, f"category of '{feature.name}'")
    if feature.notation not in ORDERS:  # dates such as 20240131 are numbers to the model
        return as_number(value, subject)
    is_clock, found = feature.notation == "clock", readings(str(value).strip())
    days = found.get(feature.notation, None if is_clock else found.get("ymd"))
    if days is None:
        example = "a time such as 1:30:00" if is_clock else "a date such as 2024-01-31"
        raise UserError(f"{subject} should be {example}, not '{value}'.")
    return days


def written(value: float, feature: Feature) -> Label | None:
    if np.isnan(value):
        return None
    if feature.categories:
        return feature.categories[int(value)]
    if feature.notation not in ORDERS:
        return tidy(float(value))
    seconds = round(value * DAY)
    if feature.notation == "clock":
        return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return str(np.datetime64(seconds, "s")).replace("T", " ").removesuffix(" 00:00:00")
