"""How scores are named and rounded for people to read."""

from typing import Any

CLASS_SCORES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced",
    "macro_f1": "Macro F1",
    "kappa": "Kappa",
    "auc": "AUC",
}
REGRESSION_SCORES = {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "mbe": "MBE", "mape": "MAPE"}
PERCENTAGES = ("accuracy", "balanced_accuracy", "mape")


def format_score(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    if name in PERCENTAGES:
        return f"{value:.2%}"
    return f"{value:.4f}" if name in CLASS_SCORES or name == "r2" else format_number(value)


def format_number(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
