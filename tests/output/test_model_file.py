import pickle
from dataclasses import asdict

import numpy as np
import pytest
from helpers import blobs, quick_run

from psorbf.errors import UserError
from psorbf.networks.registry import TRAINERS
from psorbf.output.container import pack
from psorbf.output.formats import current_format
from psorbf.output.model_file import load, save_model


@pytest.fixture(scope="module")
def model():
    return quick_run(*blobs(30), network="newrb", newrb__max_neurons=2).model


@pytest.fixture
def saved(model, tmp_path):
    save_model(model, tmp_path / "model.pkl")
    return tmp_path / "model.pkl"


@pytest.mark.parametrize("network", TRAINERS)
def test_a_saved_model_predicts_the_same(network, tmp_path):
    x, y = blobs(gap=0.7)
    model = quick_run(x, np.array(["是", "=1+1", "None"])[y], network=network).model
    save_model(model, tmp_path / "model.pkl")
    loaded = load(tmp_path)
    assert loaded.schema == model.schema
    assert loaded.predict(x).tolist() == model.predict(x).tolist()
    np.testing.assert_allclose(loaded.predict_proba(x), model.predict_proba(x), atol=1e-9)


def test_the_file_is_a_valid_pickle_of_bytes(saved):
    assert pickle.loads(saved.read_bytes()).startswith(b"psorbf model")


def test_a_flipped_bit_anywhere_or_a_cut_is_refused(saved):
    whole = saved.read_bytes()
    for place in range(len(whole)):
        flipped = bytearray(whole)
        flipped[place] ^= 1 << place % 8
        for content in (flipped, whole[:place]):
            saved.write_bytes(content)
            with pytest.raises(UserError, match=r"damaged|not a psorbf model"):
                load(saved)


def test_a_foreign_pickle_is_refused_and_never_run(saved, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    saved.write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(UserError, match="not a psorbf model"):
        load(saved)
    assert not (tmp_path / "ran").exists()


def test_a_newer_format_asks_for_an_upgrade(saved):
    saved.write_bytes(pack(current_format("model") + 1, {}))
    with pytest.raises(UserError, match="Upgrade psorbf"):
        load(saved)


def test_arrays_that_do_not_fit_together_are_refused(model, saved):
    content = asdict(model)
    content["network"]["groups"][0]["weights"] = np.zeros((7, 3))
    saved.write_bytes(pack(current_format("model"), content))
    with pytest.raises(UserError, match="damaged"):
        load(saved)
