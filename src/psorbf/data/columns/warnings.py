"""Notes on what was read as written, though the user may have meant something else."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.columns.classes import are_class_codes
from psorbf.data.dataset import Label, Schema
from psorbf.data.table import Table, counted, listed
from psorbf.data.words import MARKER, folded

_TARGET_NAME = re.compile(
    r"target|class|label|diagnosis|outcome|survived|species|类别|标签|输出", re.IGNORECASE
)


def warnings(table: Table, schema: Schema, x: Floats, *, default_target: bool) -> Iterator[str]:
    if default_target and (name := _likelier_target(schema, x)):
        yield f"'{name}' is used as a feature; to predict it, set `target`."
    if _may_be_transposed(table):
        yield (
            f"Each of the {counted(table.row_count, 'row')} is taken as a sample. If your samples "
            "are the columns, as in MATLAB, set `transpose: true`."
        )
    if codes := [each for each in schema.classes if str(each) in ("-99", "-999", "-9999")]:
        yield f"{listed(codes)} counts as a class; if it means no label, set `missing`."
    if markers := table.columns[schema.target_positions[0]].distinct_words(MARKER).values():
        yield f"{listed(markers)} counts as a class; empty the cells that have no label."
    if alike := _spelt_alike(schema.classes):
        yield f"{listed(alike)} count as different classes."
    for feature in schema.features:
        if first := {"dmy": "day", "mdy": "month"}.get(feature.notation):
            yield f"'{feature.name}' is read with the {first} first; 2024-12-31 leaves no choice."
        if alike := _spelt_alike(feature.categories):
            yield f"{listed(alike)} count as different categories of '{feature.name}'."


def _spelt_alike(levels: Sequence[Label]) -> list[Label]:
    counts = Counter(folded(str(level)) for level in levels)
    return [level for level in levels if counts[folded(str(level))] > 1]


def _likelier_target(schema: Schema, x: Floats) -> str | None:
    if schema.has_header:
        named = filter(_TARGET_NAME.fullmatch, schema.feature_names)
        return None if _TARGET_NAME.fullmatch(schema.targets[0]) else next(named, None)
    # Many public files start with the class: text before numbers, or codes that they are sorted by.
    first, *others = schema.features
    if not others or any(feature.categories for feature in others):
        return None
    if first.categories:
        return first.name
    is_sorted = not schema.classes and np.all(np.diff(x[:, 0]) >= 0) and x[0, 0] < x[-1, 0]
    return first.name if is_sorted and len(x) >= 30 and are_class_codes(x[:, 0], "") else None


def _may_be_transposed(table: Table) -> bool:
    has_names = table.has_header and not table.names[len(table.names) // 2].isdecimal()
    is_open = not (has_names or table.form.transposed or table.form.variables)
    return is_open and table.row_count <= 35 and len(table.names) > 3 * table.row_count
