import re
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from helpers import QUICK, blobs, dataset, settings_with, wave

from psorbf.config.optimizers import OPTIMIZERS
from psorbf.config.settings import Scaling, Settings
from psorbf.data.memory import dataset_from_memory
from psorbf.data.splitting.choice import without_leaks
from psorbf.experiment.run import run_experiment
from psorbf.networks.adaptive.distances import DISTANCES
from psorbf.networks.problem import Criterion
from psorbf.output.description import CITATION, REFERENCES, description
from psorbf.output.figures.chart import number
from psorbf.output.report import build_report
from psorbf.phrases import catalogue, speaking


def described(tmp_path, data, **settings):
    settings = settings_with(**QUICK | settings)
    run = run_experiment(without_leaks(dataset(*data), settings), None, settings)
    report = build_report(run, tmp_path, {})
    with speaking("zh"):
        chinese = description(report)
    return report, description(report), chinese


def test_it_says_what_was_done_with_the_reports_numbers(tmp_path):
    report, english, chinese = described(
        tmp_path, blobs(gap=1), network="newrb", optimizer="qpso", folds=3, repeats=2
    )
    accuracy = f"{report['metrics']['test']['accuracy']:.2%}"
    for words in ("stratified", "63 for training", "3-fold cross-validation repeated 2", accuracy):
        assert words in english
    for words in ("分层", "训练集（63个）", "重复2次的3折交叉验证", "量子粒子群", accuracy):
        assert words in chinese
    for text in (english, chinese):
        paragraph, references = text.split("\n\n")
        assert re.findall(r"\[(\d)\]", paragraph) == ["1", "2", "3"]
        assert re.findall(r"\[\d\] (\w+)", references) == ["Broomhead", "Chen", "Sun"]


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        ({"spread": 1, "network": "newrbe"}, "no search was made", "swarm"),
        ({"split": "time"}, "expanding-window", "at random"),
        ({"adaptive__max_centers": 20}, "Nyström", "newrb"),
        ({"network": "evolved", "test_size": 0}, "gradient descent", "test set"),
    ],
)
def test_it_claims_only_what_was_done(tmp_path, settings, said, unsaid):
    _, english, _ = described(tmp_path, wave(), **settings)
    assert said in english
    assert unsaid not in english


def test_it_says_how_gaps_were_filled_and_categories_coded(tmp_path):
    x, y = blobs()
    assert not re.search("Missing|one-hot", described(tmp_path, (x, y), spread=1)[1])
    x[:7, 0] = np.nan
    english = described(tmp_path, (x, y), spread=1)[1]
    assert "(7 in all) were filled with the feature's median in the training set." in english
    assert "one-hot" not in english

    frame = pd.DataFrame({"size": x[:, 0], "kind": np.resize(["a", "b", None], len(x))})
    data = dataset_from_memory(frame, y, "classification")
    report = build_report(run_experiment(data, None, settings_with(spread=1)), tmp_path, {})
    assert (report["data"]["categorical"], report["data"]["missing_values"]) == (["kind"], 37)
    assert re.search("commonest category. Categorical .* one-hot", description(report))


def test_each_target_has_its_own_errors_typeset_for_a_paper(tmp_path):
    x, y = wave()
    report, english, chinese = described(tmp_path, (x, np.c_[y, 1e8 * y]), network="newrb")
    test = report["metrics"]["test"]
    for text in (english, chinese):
        assert all(number(each["rmse"]) in text for each in test["per_target"].values())
        assert number(test["rmse"]) not in text
        assert "×10" in text
        assert not re.search(r"e\+\d|\(s\)", text)
    assert "networks[J]. Complex" in chinese
    assert "networks. Complex" in english


def test_what_qualifies_the_test_score_follows_it(tmp_path):
    report, _, _ = described(tmp_path, blobs(gap=1))
    report["metrics"]["test"]["repeated_rows"] = 4
    report["network"]["linear_share"] = 0.65
    english = description(report)
    order = ("On the test set", "4 also occur", "Wilson", "Cross-validation on")
    assert sorted(order, key=english.index) == list(order)
    assert "35% that of the network and 65%" in english
    assert f"iteration limit of {report['search']['iterations']} " in english


def test_every_choice_has_its_words_and_every_citation_its_reference():
    choices = {
        "scaling": get_args(Scaling),
        "distance": [distance.name for distance in DISTANCES],
        "fitness": [criterion.name.lower() for criterion in Criterion],
        "optimizer": list(OPTIMIZERS),
        "network": get_args(Settings.model_fields["network"].annotation),
        "tuned": get_args(Settings.model_fields["network"].annotation),
    }
    for section, names in choices.items():
        assert names
        assert {f"description_{section}.{name}" for name in names} <= set(catalogue())
    cited = [[CITATION.findall(text) for text in texts] for texts in catalogue().values()]
    assert all(english == chinese for english, chinese in cited)
    assert {key for english, _ in cited for key in english} == set(REFERENCES)
