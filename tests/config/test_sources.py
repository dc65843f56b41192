from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from psorbf.config.settings import Settings
from psorbf.config.sources import as_yaml, load_settings, parse_assignments
from psorbf.config.validation import setting_keys
from psorbf.errors import UserError


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **overrides):
        (tmp_path / "config.yaml").write_text(text, encoding=encoding)
        return load_settings(tmp_path / "config.yaml", overrides)

    return read


def test_flags_overrule_the_config_which_overrules_the_defaults(read):
    flags = parse_assignments(["newrb.goal=1e-3", "bounds=[0.1, 2]", "patience=null"])
    settings = read("seed: 3\nnewrb: {goal: 0.5, max_neurons: 9}", **flags)
    assert (settings.seed, settings.newrb.goal, settings.newrb.max_neurons) == (3, 0.001, 9)
    assert (settings.bounds, settings.patience, settings.repeats) == ((0.1, 2), None, 1)


def test_paths_in_a_config_are_relative_to_it_and_defaults_are_not(read, tmp_path):
    settings = read("data: sub/a.xlsx\ntest: example:wine")
    assert (Path(settings.data), settings.test) == (tmp_path / "sub" / "a.xlsx", "example:wine")
    assert settings.out == "runs"


def test_plain_words_stay_words(read):
    settings = read("target: no\nsheet: 2024-01-01\ndrop: [on, 010]\nplots: {enabled: no}")
    assert (settings.target, settings.sheet, settings.drop) == ("no", "2024-01-01", ("on", "010"))
    assert not settings.plots.enabled


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_config_saved_by_notepad_reads(read, encoding):
    assert read("target: 类别  # 注释\r\n", encoding).target == "类别"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("optimiser: pso", "Did you mean 'optimizer'"),
        ("newrb: {max_nuerons: 3}", "Did you mean 'newrb.max_neurons'"),
        ("goal: 0.1", "Did you mean 'newrb.goal'"),
        ("optimizer: bees", "one of pso, qpso, .*not 'bees'"),
        ("folds: 1", "'folds' should be greater than or equal to 2"),
        ("lags: 1001", r"1000 or a list such as \[1, 5\]"),
        ("seed: true", "'seed' should be a number"),
        ("bounds: [5, 1]", "low below high"),
        ("test_size: 30", "'test_size' should be less than 1"),
        ("variables: []", "'auto' or a list of one or more, not"),
        ("out: 2024", "'out' should be text .in quotes"),
        ("plots: false", "plots.enabled"),
        ("seed: 1\nseed: 2", "line 2: 'seed' is set twice"),
        ("seed：1", "English colon"),
        ('data: "C:\\Users\\x.xlsx"', "single quotes"),
        ('data: "D:\\new\\train.xlsx"', "path of `data` in single quotes"),
        ("seed: !!python/object/apply:os.getpid []", "line 1"),
        ("seed: -1\nrepeats: 0", "(?s)'repeats'.*'seed'"),
    ],
)
def test_a_mistake_is_named_with_its_fix(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


@pytest.mark.parametrize("space", ["\t", "\xa0", "\u3000"])
def test_any_space_may_indent_a_key_or_follow_it(read, space):
    settings = read(f"seed:{space}3\nnewrb:\n{space}goal:{space}0.5\ntarget: a\u3000b\n")
    assert (settings.seed, settings.newrb.goal, settings.target) == (3, 0.5, "a\u3000b")


def test_stored_settings_read_back_the_same(read):
    settings = read("data: a.csv\nout: r\ntarget: ['1e3', '7', 2]\ntolerance: 1e-6\nsheet: 'null'")
    assert read(as_yaml(settings)) == settings


def test_the_template_shows_every_setting_at_its_default(read):
    text = (files("psorbf.config") / "template.yaml").read_text(encoding="utf-8")
    assert read(text, data=None, out="runs") == Settings()
    assert [key for key in setting_keys() if f"{key.split('.')[-1]}:" not in text] == []


@pytest.mark.parametrize("space", ["\t", "\xa0", "\u3000"])
def test_any_space_may_end_a_line_or_stand_before_a_comment(read, space):
    settings = read(f"seed: 3{space}\ntarget: y{space}# 注释\ndrop:\n-{space}a{space}\n")
    assert (settings.seed, settings.target, settings.drop) == (3, "y", ("a",))


def test_numpy_integers_are_settings():
    settings = load_settings(None, {"pca": np.int64(3), "drop": np.arange(1, 3)})
    assert (settings.pca, settings.drop) == (3, (1, 2))
