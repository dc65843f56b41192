"""From a path or `example:NAME` to a table, and from the settings to datasets."""

from dataclasses import replace

from psorbf.config.settings import EXAMPLE_PREFIX, DataSettings
from psorbf.data import examples
from psorbf.data.columns.training import training_set
from psorbf.data.dataset import Dataset, Schema
from psorbf.data.match import Matched, match_table
from psorbf.data.reading.file import read_file, read_test_file
from psorbf.data.series.reading import history_of, only_series
from psorbf.data.series.series import Layout, Series
from psorbf.data.splitting.choice import without_leaks
from psorbf.data.table import Table, listed
from psorbf.errors import UserError


def load_data(settings: DataSettings) -> tuple[Dataset, Dataset | None]:
    """The data, and the test data if there is any. The second has no influence on the first."""
    if settings.data is None:
        raise UserError("No data was given. Name a file or example:wine, or set `data`.")
    training = read_table(settings.data, settings)
    if settings.horizon:
        return only_series(training, settings), None
    data = without_leaks(training_set(training, settings), settings)
    data = replace(
        data, place=training.describe_place(), unlabelled=training.row_count - len(data.x)
    )
    table = _test_table(settings, data.schema, training)
    if table is None:
        return data, None
    test = match_table(table, data.schema, target=True).labelled
    if test is None:
        raise UserError(
            f"{table.where()} has no values of the target {listed(data.schema.targets)}, so it "
            "cannot be the `test` file. Add them, or use `psorbf predict` on it after training."
        )
    return data, test


def _test_table(settings: DataSettings, schema: Schema, training: Table) -> Table | None:
    source = settings.test
    if source is None and settings.test_variables == "auto" and training.test_variables:
        settings = settings.model_copy(update={"test_variables": training.test_variables})
    if source is None and settings.test_variables not in ("auto", ()):
        source = training.source
    if source is None:
        return examples.test_table(training.source)
    if source.startswith(EXAMPLE_PREFIX):
        return examples.table(source)
    return read_test_file(source, settings, schema, training)


def read_table(source: str, settings: DataSettings, schema: Schema | None = None) -> Table:
    """A schema tells which names and widths to expect."""
    if source.startswith(EXAMPLE_PREFIX):
        return examples.table(source)
    return read_file(source, settings, schema)


def read_for_model(source: str, settings: DataSettings, schema: Schema) -> tuple[Table, Matched]:
    table = read_table(source, settings, schema)
    if settings.missing != "auto":
        schema = _with_codes(schema, settings.missing)
    return table, match_table(table, schema)


def read_histories(source: str, settings: DataSettings, layouts: list[Layout]) -> list[Series]:
    """The series of one forecasting model, or of one for each group."""
    if (codes := settings.missing) != "auto":
        layouts = [replace(each, schema=_with_codes(each.schema, codes)) for each in layouts]
    table = read_table(source, settings, layouts[0].schema)
    if len(layouts) > 1 and table.find(column := layouts[0].group[0]) is None:
        raise UserError(
            f"{table.where()} lacks the column '{column}', which tells the series apart. Add it, "
            "or give the subfolder of one series as the model."
        )
    return [history_of(table, layout) for layout in layouts]


def _with_codes(schema: Schema, codes: tuple[float, ...]) -> Schema:
    features = tuple(replace(feature, missing=codes) for feature in schema.features)
    for_targets = (codes,) * len(schema.target_positions)
    return replace(schema, features=features, target_missing=for_targets, finds_missing=False)
