"""Which variables of a .mat file are the data, and the table that they make."""

import re
from collections.abc import Sequence
from dataclasses import replace
from glob import escape
from itertools import product
from pathlib import Path

import numpy as np

from psorbf.arrays import Floats
from psorbf.data.cells import Cells
from psorbf.data.dataset import Form, Schema
from psorbf.data.reading.mat_file import Variable, read_variables
from psorbf.data.reading.orientation import samples_are_columns
from psorbf.data.table import Table, distinct_names
from psorbf.errors import UserError, did_you_mean

_INPUTS = r"x|xs|p|in|inputs?|fea|features?|attributes|predictors|samples|meas|data"
_TARGETS = r"y|ys|t|out|outputs?|targets?|labels?|class(es)?|gnd|responses?"
_PART = re.compile(r"(train(?:ing)?|trn|tra?|cal)|(test(?:ing)?|tst|te|ts)")
_RESULT = re.compile(r"(?<![a-z])(sim|pred|err(or)?(?![a-z])|resid|idx)", re.IGNORECASE)
_FEWEST_SAMPLES = 3

Choice = tuple[Variable, ...]  # one matrix, or the inputs and then the targets


def role(name: str) -> tuple[str, str]:
    """What a name suggests: "inputs", "targets" or nothing; and "train", "test" or nothing."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
    part = ""
    for match in _PART.finditer(spaced):
        before, after = spaced[: match.start()].split(" ")[-1], spaced[match.end() :].split(" ")[0]
        if re.fullmatch(f"({_INPUTS}|{_TARGETS}|set)?", before + after):
            part = "train" if match[1] else "test"
            spaced = spaced[: match.start()] + " " + spaced[match.end() :]
            break
    # A struct or a dataset lends its name (wineTargets), but T_sim is no target.
    words = spaced.split()
    if "." in name or (words and re.fullmatch("inputs|targets|labels|features", words[-1])):
        words = words[-1:]
    if words and all(re.fullmatch(f"{_INPUTS}|{_TARGETS}", word) for word in words):
        return "targets" if any(re.fullmatch(_TARGETS, word) for word in words) else "inputs", part
    return "", part


def readings(variables: Sequence[Variable]) -> list[Choice]:
    """The likeliest ways to take training data from the variables. One, if it is plain."""
    usable = _usable(variables)
    usable = [each for each in usable if role(each.name)[1] != "test"] or usable
    matrices = [each for each in usable if min(each.values.shape) > 1]
    if not matrices and len(usable) > 2 and len({each.values.size for each in usable}) == 1:
        return _of_columns(usable, is_all=len(usable) == len(variables))
    pairs = [
        (x, y)
        for x, y in product(usable, repeat=2)
        if x is not y and role(x.name)[1] == role(y.name)[1] and _may_be_targets(y, x)
    ]
    named = [pair for pair in pairs if role(pair[0].name)[0] != role(pair[1].name)[0] == "targets"]
    both = [pair for pair in named if role(pair[0].name)[0] == "inputs"]
    both = [pair for pair in both if _axes(*pair)] or both  # sizes that differ get their message
    both = [pair for pair in both if pair[0].name.lower() != "data"] or both
    thin = [(x, y) for x, y in named or pairs if _axes(x, y) and x.values.size >= y.values.size]
    thin = [(x, y) for x, y in thin if named or y not in matrices]
    singles = [(each,) for each in matrices or usable]
    choices: Sequence[Choice] = both or thin or singles
    rivals = [(x, y) for x, y in thin if x in matrices]
    if both and rivals and not any(x in matrices for x, _ in both):
        return [*rivals, *both]  # beside a matrix, vectors P and T may be two quantities
    if tested := [each for each in choices if counterpart(each, variables)]:
        return [each for each in tested if role(each[0].name)[1]] or tested
    if both:
        return [pair for pair in both if not role(pair[0].name)[1]] or list(both)
    if any(each.unreadable and role(each.name)[0] == "inputs" for each in variables):
        return []
    # A matrix called data or res may well hold its own target.
    is_inputs = len(matrices) == 1 and matrices[0].name.lower() not in ("data", "res")
    if is_inputs and not thin:  # evenly spaced values may be times, or a calibration's standards
        even = [y for y in usable if _steps(y).size and _steps(y)[0] != 1]
        return [*((matrices[0], y) for y in even if _axes(matrices[0], y)), *singles]
    return list(thin) if thin and (named or is_inputs) else [*thin, *singles]


def _of_columns(vectors: Sequence[Variable], *, is_all: bool) -> list[Choice]:
    """A vector for each column. In a workspace, some of them may be results."""
    ordered = tuple(sorted(vectors, key=lambda each: role(each.name)[0] == "targets"))
    roles = [role(each.name)[0] for each in ordered]
    is_plain = is_all and roles[-1] == "targets" and not any(roles[:-1])
    return [ordered] if is_plain else [tuple(vectors), ordered[-2:]]


def _usable(variables: Sequence[Variable]) -> list[Variable]:
    """Scripts keep p_train, which is scaled or one-hot, beside P_train."""
    twins: dict[tuple[str, int], Variable] = {}
    for each in sorted(variables, key=lambda each: (_is_scaled(each), each.name)):
        if max(each.values.shape) >= _FEWEST_SAMPLES and each.values.size:
            twins.setdefault((each.name.lower(), max(each.values.shape)), each)
    return [each for each in variables if each in twins.values()]


def _is_scaled(variable: Variable) -> bool:
    top = variable.values[:200, :200]
    return top.dtype != object and not np.any(np.abs(top) > 1)


def _may_be_targets(y: Variable, x: Variable) -> bool:
    """Unlike results and names, or wavelengths, times and row numbers along the longer side."""
    if role(y.name)[0] and y.name != "t":
        return True
    if _RESULT.search(y.name):
        return False
    if min(y.values.shape) > 1:
        return True
    if y.values.dtype == object:
        return len(set(y.values.flat)) < y.values.size
    return not (_steps(y).size and y.values.size == max(x.values.shape))


def _steps(variable: Variable) -> Floats:
    """Those of a vector of evenly spaced numbers, or of wavenumbers made from such; else none."""
    if variable.values.dtype == object or min(variable.values.shape) > 1:
        return np.empty(0)
    steps = np.diff(np.sort(variable.values.astype(float), axis=None))
    return steps if steps[0] and np.allclose(steps[1:], steps[:-1], rtol=0.05) else np.empty(0)


def counterpart(choice: Choice, variables: Sequence[Variable]) -> Choice:
    """The test variables that go with these training variables, if there are all of them."""

    def stem(name: str) -> str:
        return re.sub(_PART.pattern + "|_", "", name, flags=re.IGNORECASE)

    tests = [each for each in variables if role(each.name)[1] == "test" and each.values.size]
    # Letter case matters only where it tells two training variables apart, as p_train and P_train.
    stems = [stem(each.name) for each in variables if each not in tests]
    fold = str if len(set(map(str.lower, stems))) < len(set(stems)) else str.lower
    by_stem = {fold(stem(test.name)): test for test in reversed(tests) if test not in choice}
    found = [by_stem.get(fold(stem(each.name))) for each in choice]
    return tuple(filter(None, found)) if all(found) else ()


def for_model(variables: Sequence[Variable], schema: Schema) -> list[Choice]:
    """As `readings`, for new samples: first by the training data's names, then by their shape."""
    known = schema.form.variables
    for names in (known, known[:-1]):
        wanted = tuple(Variable(name, np.empty((0, 0))) for name in names)
        same = tuple(each for name in names for each in variables if each.name == name)
        if choice := counterpart(wanted, variables) or (same if len(same) == len(names) else ()):
            return [choice]
    by_name = {_own_name(each): each for each in variables if min(each.values.shape) == 1}
    if schema.has_header and by_name.keys() >= set(schema.feature_names):
        columns = (*schema.feature_names, *schema.targets)
        return [tuple(by_name[name] for name in columns if name in by_name)]
    choices = [counterpart(each, variables) or each for each in readings(variables)]
    fitting: list[Choice] = [(each,) for each in variables if _fitting_axes(each, schema)]
    return choices if len(choices) == 1 and len(choices[0]) > 1 else fitting or choices


def _own_name(variable: Variable) -> str:
    return variable.name.rpartition(".")[2]


def _fitting_axes(variable: Variable, schema: Schema) -> list[int]:
    """The axes along which the samples may lie, that of the training data first."""
    widths = {len(kept) for kept in schema.arrangements()}
    axes = (1, 0) if schema.form.transposed else (0, 1)
    return [axis for axis in axes if variable.values.shape[1 - axis] in widths]


def _axes(x: Variable, y: Variable) -> list[tuple[int, int]]:
    """The axes of the inputs and of the targets that may count the same samples."""
    long_axis = int(y.values.shape[1] > y.values.shape[0])
    fits = [(axis, long_axis) for axis in (long_axis, 1 - long_axis)]
    return [(a, b) for a, b in fits if x.values.shape[a] == y.values.shape[b]]


def named_variable(name: str, variables: Sequence[Variable], source: str, setting: str) -> Variable:
    names = [each.name for each in variables]
    if name not in names:
        raise UserError(
            f"{source} has no variable '{name}'.{did_you_mean(name, names)} `{setting}` can name "
            f"{listing(variables)}."
        )
    variable = variables[names.index(name)]
    if not variable.values.size:
        raise UserError(f"{source}: {variable} is no matrix of real numbers.{_export(variables)}")
    return variable


def only_choice(
    choices: Sequence[Choice], variables: Sequence[Variable], source: str, setting: str
) -> Choice:
    if len(choices) == 1:
        return choices[0]
    if not choices:
        raise UserError(
            f"{source} holds no matrix of samples: {listing(variables) or 'it is empty'}."
            + _export(variables)
        )
    example = ", ".join(each.name for each in choices[0])
    raise UserError(
        f"{source} can be read in several ways. It holds {listing(variables)}. Set `{setting}` to "
        f'one matrix, or to [inputs, targets]: --set "{setting}=[{example}]".'
    )


def listing(variables: Sequence[Variable]) -> str:
    """Without the scalars, of which a workspace has many."""
    shown = [str(each) for each in variables if each.values.size != 1] or list(map(str, variables))
    return ", ".join(shown[:60]) + (f" and {len(shown) - 60} more" if len(shown) > 60 else "")


def _export(variables: Sequence[Variable]) -> str:
    tables = [each.name for each in variables if each.unreadable.endswith("table")]
    if not tables:
        return ""
    return (
        f" In MATLAB, run writetable({tables[0]}, 'data.xlsx'). Or, if you have a C compiler, "
        "run `python -m pip install mat-io`, and psorbf will read the table itself."
    )


def refuse_labels_beside(path: Path, source: str, inputs: Variable, setting: str) -> None:
    """With label_train.mat beside data_train.mat, the last column is hardly the target."""
    for word in re.finditer(f"(?<![a-z])({_INPUTS})(?![a-z])", path.stem, re.IGNORECASE):
        start, end = path.name[: word.start()], path.name[word.end() :]
        for other in sorted(path.parent.glob(f"{escape(start)}*{escape(end)}")):
            if re.fullmatch(_TARGETS, other.name[len(start) : -len(end)], re.IGNORECASE):
                theirs = read_variables(other, other.name)
                for labels in (each for each in theirs if _axes(inputs, each)):
                    raise UserError(
                        f"{source} holds {inputs}, and {other.name} beside it holds {labels}. If "
                        f'those are the targets, add --set "{setting}=[{inputs.name}, {other.name}:'
                        f'{labels.name}]"; if the last column is, --set {setting}={inputs.name}.'
                    )


def table_of(choice: Choice, source: str, transpose: bool | None, schema: Schema | None) -> Table:
    axes = _sample_axes(choice, source, transpose, schema)
    columns: list[Cells] = []
    names: list[str] = []
    for variable, axis in zip(choice, axes, strict=True):
        rows = variable.values if axis else variable.values.T  # a row for each column of the table
        if rows.dtype == object:
            columns += [Cells.of(row.tolist()) for row in rows]
        else:
            columns += map(Cells.of_numbers, np.asarray(rows, np.float64))
        names += variable.columns or ([variable.name] if len(rows) == 1 else [""] * len(rows))
    # A vector for each column: their names are a header, where new samples have the model's.
    own = [_own_name(each) for each in choice]
    is_named = set(schema.feature_names) <= set(own) if schema else len(choice) > 2
    is_named = is_named and len(set(own)) == len(names)
    what = " and ".join(map(str, choice))
    return replace(
        Table.of(source, columns, None),
        names=distinct_names(own if is_named else names),
        has_header=is_named or bool(choice[0].columns),
        targets=tuple(range(len(names) - len(rows), len(names))) if len(choice) > 1 else (),
        form=Form(transposed=bool(axes[0]), variables=tuple(each.name for each in choice)),
        notes=(f"{source}: {what}, with a sample in each {('row', 'column')[axes[0]]}.",),
    )


def _sample_axes(
    choice: Choice, source: str, transpose: bool | None, schema: Schema | None
) -> list[int]:
    first, last = choice[0], choice[-1]
    if first.columns:
        allowed = [0]
    elif transpose is not None:
        allowed = [int(transpose)]
    else:
        allowed = (schema and _fitting_axes(first, schema)) or [0, 1]
    if len(choice) > 1:
        likely = [axis for axis, _ in _axes(first, last)] if schema is None else []
        for axis in (each for each in (*likely, *allowed) if each in allowed):
            count = first.values.shape[axis]
            if all(count in each.values.shape for each in choice):
                return [axis if v.values.shape[axis] == count else 1 - axis for v in choice]
        raise UserError(
            f"{source}: {' and '.join(map(str, choice))} do not have the same number of samples. "
            "Check `variables` and `transpose`."
        )
    if len(allowed) == 1 or schema or first.values.dtype == object:
        return allowed[:1]
    if (is_transposed := samples_are_columns(first.values)) is None:
        raise UserError(
            f"{source}: the samples of {first} may be its rows or its columns. Set "
            "`transpose: false` for rows, or `transpose: true` for columns."
        )
    return [int(is_transposed)]
