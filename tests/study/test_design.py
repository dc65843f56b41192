import pytest

from psorbf.config.settings import Settings
from psorbf.errors import UserError
from psorbf.study.axes import parse_seeds, parse_varied
from psorbf.study.design import make_design


@pytest.mark.parametrize(
    ("text", "seeds"),
    [("0-29", [*range(30)]), ("1,5,9", [1, 5, 9]), ("7", [7]), ("4， 0-2,1", [4, 0, 1, 2])],
)
def test_seeds(text, seeds):
    assert parse_seeds(text) == seeds


@pytest.mark.parametrize("text", ["", "9-0", "-1", "a", "1,,2", "1.5", "0-9999999999"])
def test_bad_seeds(text):
    with pytest.raises(UserError, match="--seeds"):
        parse_seeds(text)


def test_varied_values_are_yaml():
    texts = ["bounds=[0.1,1],[1,5],auto", "spread=1,null", "newrb.goal=1e-3", r"test=C:\a.csv,b"]
    assert parse_varied(texts) == {
        "bounds": [[0.1, 1], [1, 5], "auto"],
        "spread": [1, None],
        "newrb.goal": [0.001],
        "test": [r"C:\a.csv", "b"],
    }


@pytest.mark.parametrize("text", ["folds", "folds=", "=1", "bounds=[1,2", "seed=1", "plots.dpi=9"])
def test_bad_vary(text):
    with pytest.raises(UserError, match="--vary"):
        make_design(Settings(), ["example:wine"], parse_varied([text]), [0])


@pytest.mark.parametrize(
    ("key", "values", "given", "patience"),
    [
        ("optimizer", ["pso", "qpso"], {}, None),
        ("optimizer", ["pso", "qpso"], {"patience": 3}, 3),
        ("optimizer", ["pso", "qpso"], {"iterations": 9}, "auto"),
        ("folds", [3, 5], {}, "auto"),
    ],
)
def test_early_stopping_is_off_only_to_compare_optimisers(key, values, given, patience):
    design = make_design(Settings(**given), ["example:wine"], {key: values}, [0])
    assert [cell.settings.patience for cell in design.cells] == [patience] * 2


def test_repeated_values_run_once_and_folder_names_are_safe():
    varied = {"spread": [1, 1.0], "sheet": ["../x"]}
    design = make_design(Settings(), ["a/d.csv", "b/d.csv", "./a/d.csv"], varied, [3])
    names = [run.name for run in design.runs()]
    assert names == ["01_d_spread-1-sheet-x_seed3", "02_d_spread-1-sheet-x_seed3"]


def test_varying_a_setting_that_no_run_uses_is_refused():
    with pytest.raises(UserError, match="would change nothing"):
        make_design(Settings(), ["example:wine"], {"newrb.goal": [0, 0.5]}, [0])


def test_one_component_and_all_of_the_variance_are_two_variants(psorbf):
    quick = "--seeds 0 --network newrb --set spread=1 --no-plots --json"
    study = psorbf(f"compare example:wine --vary pca=1,1.0 {quick}")
    again = psorbf("summarize --no-plots --json", study.folder)
    for report in (study.report, again.report):
        assert [row["variant"] for row in report["summary"]] == ["pca=1", "pca=1.0"]
    one, whole = (make_design(Settings(pca=n), ["example:wine"], {}, [0]) for n in (1, 1.0))
    assert not one.has_the_runs_of(whole)
