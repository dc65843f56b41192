"""The `predict` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from psorbf.cli import options as o
from psorbf.errors import UserError
from psorbf.version import __version__

if TYPE_CHECKING:
    from psorbf.config.settings import Settings
    from psorbf.model import Model

SHOWN_ROWS = 10
COLUMN_ROLES = (
    "target",
    "features",
    "drop",
    "categorical",
    "task",
    "test",
    "test_variables",
    "split",
    "time",
    "group",
    "horizon",
    "known",
)

ModelFile = Annotated[Path, typer.Argument(help="A model.pkl, or the run folder that holds it.")]


def predict(
    context: typer.Context,
    model: ModelFile,
    data: Annotated[str, typer.Argument(help=o.DATA_HELP)],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv, .xlsx or .mat (default: NAME_predicted.csv)."),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="How to read DATA, such as sheet=2 or variables=X."
        ),
    ] = None,
    jobs: o.Jobs = None,
    as_json: o.Json = False,
) -> None:
    """Predict every row of a file, and score the predictions if it has the target.

    A forecasting model takes the latest history, and gives the next steps.

    Example: psorbf predict runs/RUN/model.pkl new.xlsx --output predicted.xlsx
    """
    from psorbf.cli.results import show_metrics
    from psorbf.cli.terminal import print_notes, print_place, progress_bar
    from psorbf.config.ignored import without_effect
    from psorbf.config.settings import DataSettings, Settings
    from psorbf.data.load import read_for_model
    from psorbf.data.table import counted
    from psorbf.experiment.metrics import measure_test
    from psorbf.output.files import check_not_an_input, plain, unused
    from psorbf.output.folder import data_name
    from psorbf.output.model_file import group_models, load, model_path
    from psorbf.output.predictions import outside_notes, with_predictions
    from psorbf.output.tables import check_table_fits
    from psorbf.workers import working

    settings = o.settings_from(context.params)
    in_the_model = Settings.model_fields.keys() - DataSettings.model_fields.keys() - {"jobs"}
    print_notes(without_effect(settings, [*in_the_model, *COLUMN_ROLES], "on a trained model"))
    output = output or unused(Path(f"{data_name(data)}_predicted.csv"))
    check_not_an_input(output, Path(data), model_path(model))
    if output.is_dir():
        raise UserError(f"--output {output} is a folder. Name a .csv, .xlsx or .mat file.")
    check_table_fits(output)
    with progress_bar() as progress, working(settings.jobs) as workers:
        progress("Reading the data")
        models = [load(each) for each in group_models(model) or [model]]
        if (fitted := models[0]).forecaster:
            _forecast(models, data, settings, output, as_json=as_json)
            return
        table, matched = read_for_model(data, settings, fitted.schema)
        print_notes(matched.notes)
        check_table_fits(output, table.row_count)
        progress("Predicting")
        outputs = fitted.outputs(matched.x, workers)
        bounds = fitted.bounds(matched.x, outputs, workers)
        progress("Writing the predictions")
        # In a CSV file a number loses nothing by staying as it was written.
        given = table.as_columns(() if output.suffix.lower() == ".csv" else matched.columns)
        columns = with_predictions(given, fitted, matched.x, outputs, bounds)
        output = _save(output, columns)

    notes = (*matched.notes, *outside_notes(fitted, matched.x))
    print_notes(notes[len(matched.notes) :])
    metrics = None
    if truth := matched.labelled:
        rows = truth.rows - 1
        metrics = measure_test(truth, outputs[rows], fitted.inverse_temperature)
        if bounds:
            from psorbf.experiment.intervals import with_interval_metrics

            metrics = with_interval_metrics(metrics, truth, bounds.take(rows), fitted)
        metrics = plain(metrics)
    if as_json:
        _print_report(fitted, output, len(outputs), notes, metrics=metrics)
        return
    if metrics:
        show_metrics({"Predicted": metrics})
    else:
        _show_first_rows(
            columns[len(table.names) :][: len(fitted.schema.targets) * (3 if bounds else 1)]
        )
    print_place(f"Predicted {counted(len(outputs), 'row')}. The results are in", output)


def _forecast(
    models: list[Model], source: str, settings: Settings, output: Path, *, as_json: bool
) -> None:
    from psorbf.cli.forecast_results import show_next_steps
    from psorbf.cli.terminal import print_notes, print_place
    from psorbf.data.load import read_histories
    from psorbf.output.files import plain
    from psorbf.output.forecasts import stacked

    forecasters = [model.forecaster for model in models if model.forecaster]
    histories = read_histories(source, settings, [each.layout for each in forecasters])
    futures = [(m, m.next_steps(history)) for m, history in zip(models, histories, strict=True)]
    columns = stacked(futures) if len(futures) > 1 else futures[0][1]
    said = (each.notes_on(history) for each, history in zip(forecasters, histories, strict=True))
    notes = list(dict.fromkeys(note for each in said for note in each))
    print_notes(notes)
    output, steps = _save(output, columns), plain(dict(columns))
    if as_json:
        _print_report(models[0], output, len(steps["step"]), notes, metrics=None, next=steps)
        return
    show_next_steps(steps)
    print_place("The forecast is in", output)


def _print_report(model: Model, output: Path, rows: int, notes: Sequence[str], **more: Any) -> None:
    from psorbf.cli.terminal import print_json

    about = {"version": __version__, "command": "predict", "task": model.schema.task}
    print_json(about | {"output": str(output.absolute()), "rows": rows, "notes": notes} | more)


def _save(output: Path, columns: list[tuple[str, Any]]) -> Path:
    """Windows locks a file that is open in Excel; that must not cost the result."""
    from psorbf.cli.terminal import print_err
    from psorbf.output.files import CannotWriteError, unused
    from psorbf.output.tables import write_table

    try:
        write_table(output, columns)
    except CannotWriteError as error:
        if not (isinstance(error.__cause__, PermissionError) and output.exists()):
            raise
        locked, output = output, unused(output)
        write_table(output, columns)
        print_err(
            f"{locked} is open in another program, so the predictions went to {output}.", "yellow"
        )
    return output


def _show_first_rows(predicted: list[tuple[str, Any]]) -> None:
    from psorbf.cli.terminal import print_table
    from psorbf.output.scores import format_number

    shown = zip(*(values[:SHOWN_ROWS] for _, values in predicted), strict=True)
    rows = [[str(n), *(format_number(v, 6) for v in row)] for n, row in enumerate(shown, 1)]
    print_table(["row", *(name for name, _ in predicted)], rows)
