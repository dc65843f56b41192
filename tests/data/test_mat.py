"""MATLAB's and Weka's files, and tables with a sample in each column."""

import struct
import sys
import warnings
import zlib
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from psorbf.config.settings import DataSettings
from psorbf.data.load import load_data, read_for_model
from psorbf.errors import UserError

RNG = np.random.default_rng(0)
X = (RNG.uniform(1, 2, (50, 4)) * [1, 10, 100, 1000]).round(3)
Y = RNG.normal(5, 1, (50, 1)).round(3)
BOTH = np.hstack([X, Y])
LABELS = RNG.integers(0, 3, 50)


def cell(*items, shape=(1, -1)):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array.reshape(shape)


def save_hdf5(path, content):
    def write(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, inner in value.items():
                write(node, field, inner)
        elif isinstance(value, str):
            node, kind = group.create_dataset(name, data=[[ord(c)] for c in value]), "char"
        elif np.asarray(value).dtype == object:
            refs = group.file.require_group("#refs#")
            links = [write(refs, f"{name}{n}", each).ref for n, each in enumerate(value.T.flat)]
            links = np.array(links, h5py.ref_dtype).reshape(value.T.shape)
            node, kind = group.create_dataset(name, data=links), "cell"
        else:
            node, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in content.items():
            write(file, name, value)
    with Path(path).open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


WRITERS = {
    "4": lambda path, content: savemat(path, content, format="4"),
    "6": savemat,
    "7": lambda path, content: savemat(path, content, do_compression=True),
    "7.3": save_hdf5,
}


@pytest.fixture
def mat(tmp_path):
    def mat(content, version="7", name="file.mat"):
        WRITERS[version](tmp_path / name, content)
        return str(tmp_path / name)

    return mat


def read(path, **settings):
    return load_data(DataSettings(data=path, **settings))


@pytest.mark.parametrize("version", WRITERS)
@pytest.mark.parametrize(
    "content",
    [
        {"res": BOTH},
        {"res": BOTH.T, "n": 50},
        {"X": X, "y": Y},
        {"P": X.T, "T": Y.T, "T_sim": Y.T + 1, "W": X[:9]},
        {"input": X, "output": Y.T},
        {"NIR": X, "octane": Y},
        {"data": BOTH, "t": np.arange(50.0)},
        {"res": BOTH, "temp": RNG.permutation(50) + 1, "T_sim": Y + 0.1},
        {"Xtrain": X, "ytrain": Y, "Xtest": X[:9]},
    ],
)
def test_the_usual_variables(mat, content, version):
    data, test = read(mat(content, version))
    assert (data.x.tolist(), data.y.tolist(), test) == (X.tolist(), Y.tolist(), None)


@pytest.mark.parametrize("version", ["6", "7.3"])
@pytest.mark.parametrize(
    "content",
    [
        {"set": {"X": X, "Y": Y, "source": "our laboratory"}},
        {"sets": cell(X, Y)},
        {"raw": cell(*"abcdy", *BOTH.ravel(), shape=(51, 5))},
        {"lab": {"a": X[:, :1], "b": X[:, 1:2], "c": X[:, 2:3], "d": X[:, 3:], "y": Y}},
    ],
)
def test_structs_and_cells_around_them(mat, content, version):
    data, _ = read(mat(content, version))
    assert (data.x.tolist(), data.y.tolist()) == (X.tolist(), Y.tolist())


@pytest.mark.parametrize(
    "names",
    [
        "P_train T_train P_test T_test",
        "trnX trnY tstX tstY",
        "Xtrain Ytrain Xtest Ytest",
        "train_data train_label test_data test_label",
        "input_train output_train input_test output_test",
        "train_wine train_wine_labels test_wine test_wine_labels",
        "X y X_test y_test",
        "X_train Y_train x_test y_test",
        "Xcal ycal Xtest ytest",
    ],
)
def test_training_and_test_pairs(mat, names):
    content = dict(zip(names.split(), [X[:40].T, Y[:40].T, X[40:].T, Y[40:].T], strict=True))
    scaled = {name.lower(): value / 2000 for name, value in content.items() if name[0] in "PT"}
    data, test = read(path := mat(scaled | content | {"V": X[:30], "error_train": Y[:40].T}))
    assert (data.x.tolist(), test.x.tolist()) == (X[:40].tolist(), X[40:].tolist())
    assert test.y.tolist() == Y[40:].tolist()
    assert read(path, test_variables=[])[1] is None


@pytest.mark.parametrize("version", ["7", "7.3"])
def test_labels_as_text_or_one_hot(mat, version):
    names = cell(*np.array(["低", "中", "高"])[LABELS].tolist(), shape=(-1, 1))
    data, _ = read(mat({"meas": X, "species": names}, version))
    assert [data.schema.classes[index] for index in data.y] == names.ravel().tolist()
    one_hot = np.eye(3)[LABELS].T
    data, _ = read(mat({"P": X.T, "T": csc_array(one_hot) if version == "7" else one_hot}, version))
    assert (data.schema.classes, data.y.tolist()) == ((1, 2, 3), LABELS.tolist())


def test_a_cell_for_each_sample_and_targets_of_plus_and_minus_one(mat):
    x, labels = np.vstack([X, X + 1]), np.tile(LABELS, 2)
    targets = 2 * np.eye(3)[labels] - 1
    data, _ = read(mat({"X": cell(*x[:, :, None]), "T": cell(*targets[:, :, None])}))
    assert (data.x.tolist(), data.y.tolist()) == (x.tolist(), labels.tolist())


@pytest.mark.parametrize(
    "content",
    [{"NIR": X, "conc": np.linspace(1, 9, 50)}, {"M": X, "P": X[:, :1], "T": X[:, 1:2], "rho": Y}],
)
def test_a_vector_of_doubtful_use_gets_a_question(mat, content):
    with pytest.raises(UserError, match="several ways"):
        read(mat(content))


def test_wavenumbers_are_no_target(mat):
    content = {"NIR": np.tile(X, 30), "axis": 1e7 / np.arange(900, 1140, 2), "fat": Y}
    assert read(mat(content))[0].y.tolist() == Y.tolist()


def test_named_vectors_and_named_rows_are_matched_by_name(mat, save):
    vectors = dict(zip("abcdy", BOTH.T[:, :, None], strict=True))
    backwards = dict(reversed(vectors.items()))
    new = [
        mat({"new": backwards}, name="new.mat"),
        save([list(backwards), *BOTH[:, ::-1].tolist()]),
        save([[name, *values.ravel().tolist()] for name, values in backwards.items()]),
    ]
    for training in (mat({"lab": vectors}), save([list("abcdy"), *BOTH.tolist()])):
        for path in new:
            matched = read_for_model(path, DataSettings(), read(training)[0].schema)[1]
            assert (matched.x.tolist(), matched.labelled.y.tolist()) == (X.tolist(), Y.tolist())


def test_arff_keeps_to_its_declarations(load):
    head = "@relation r\n@attribute y real\n@attribute k {NA, Asia}\n@attribute a real\n"
    lines = [f"{y},{('NA', 'Asia')[n % 2]},{X[n, 0]}" for n, y in enumerate(Y[:, 0])]
    data = load(head + "@inputs k, a\n@outputs y\n@data\n" + "\n".join(lines), "keel.dat")
    assert (data.y.tolist(), data.schema.features[0].categories) == (Y.tolist(), ("Asia", "NA"))


@pytest.fixture
def matio():
    with warnings.catch_warnings(action="ignore"):  # it sets a deprecated option of pandas
        yield pytest.importorskip("matio")


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_a_matlab_table(tmp_path, matio, version):
    frame = pd.DataFrame(BOTH, columns=list("abcdy"))
    matio.save_to_mat(str(tmp_path / "t.mat"), {"T": frame}, version)
    data, _ = read(str(tmp_path / "t.mat"))
    assert (data.schema.feature_names, data.x.tolist()) == (list("abcd"), X.tolist())


def test_a_matlab_table_without_its_library_gets_advice(tmp_path, matio, monkeypatch):
    matio.save_to_mat(str(tmp_path / "t.mat"), {"T": pd.DataFrame(BOTH, columns=list("abcdy"))})
    monkeypatch.setitem(sys.modules, "matio", None)
    with pytest.raises(UserError, match=r"writetable\(T, 'data.xlsx'\).*pip install mat-io"):
        read(str(tmp_path / "t.mat"))


def test_several_readings_are_listed(mat):
    path = mat({"heart": BOTH, "liver": BOTH[:30, 1:]})
    with pytest.raises(UserError, match=r"heart \(50×5\), liver \(30×4\).*variables=\[heart\]"):
        read(path)
    assert read(path, variables="liver")[0].x.shape == (30, 3)
    with pytest.raises(UserError, match="Did you mean 'liver'"):
        read(path, variables="livre")
    with pytest.raises(UserError, match="same number of samples"):
        read(path, variables=["heart", "liver"])
    with pytest.raises(UserError, match="`transpose: true`"):
        read(mat({"data": BOTH[:6].T}))
    assert read(mat({"data": BOTH[:6].T}), transpose=True)[0].x.tolist() == X[:6].tolist()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"X": X, "Y": Y[:40]}, "same number of samples"),
        ({"X": np.ones((50, 3, 4)), "Y": Y}, r"no matrix of samples: X \(50×3×4\)"),
        ({"data": BOTH, "depth": Y}, r"variables=\[data, depth\]"),
        ({"x": X[:, 0], "y": X[:, 1], "z": Y}, r"variables=\[x, y, z\]"),
    ],
)
def test_a_variable_that_may_matter_is_not_passed_over(mat, content, message):
    with pytest.raises(UserError, match=message):
        read(mat(content))


def test_labels_in_a_second_file(mat):
    path, _ = mat({"a": X}, name="data_1.mat"), mat({"b": Y}, name="label_1.mat")
    with pytest.raises(UserError, match=r"variables=\[a, label_1.mat:b\]"):
        read(path)
    first, _ = read(path, variables=["a", "label_1.mat:b"])
    assert first.y.tolist() == Y.tolist()
    mat({"b": -Y}, name="label_1.mat")
    assert read(path, variables=["a", "label_1.mat"])[0].sha256 != first.sha256


@pytest.mark.parametrize(
    ("new", "count"), [({"P": X[:4].T}, 4), ({"new": X[:1].T}, 1), ({"Z": X[:9], "k": 1}, 9)]
)
def test_new_samples_are_read_as_the_old_ones_were(mat, new, count):
    schema = read(mat({"P": X.T, "T": Y.T}))[0].schema
    matched = read_for_model(mat(new, name="new.mat"), DataSettings(), schema)[1]
    assert matched.x.tolist() == X[:count].tolist()


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize("named", [False, True])
def test_a_sheet_with_samples_in_columns(load, save, name, named):
    def sideways(matrix):
        return [
            [label] * named + row for label, row in zip("abcdy", matrix.T.tolist(), strict=False)
        ]

    for transpose in ("auto", True):
        data = load(sideways(BOTH), name, transpose=transpose)
        assert (data.x.tolist(), data.y.tolist()) == (X.tolist(), Y.tolist())
    for new in (
        sideways(X[:4]),
        [list("abcd"), *X[:4].tolist()][not named :] * (1 + 2 * (not named)),
    ):
        found = read_for_model(save(new, name), DataSettings(), data.schema)[1].x
        assert found[:4].tolist() == X[:4].tolist()


def test_few_spectra_are_not_transposed(load):
    spectra = RNG.uniform(0, 5, (10, 1)) + np.sin(np.arange(200) / 20)
    assert load(spectra.round(4).tolist()).x.shape == (10, 199)


@pytest.mark.parametrize("version", WRITERS)
def test_a_damaged_file_is_read_or_refused_and_a_cut_one_refused(mat, version):
    wrapped = {"s": {"X": X, "y": cell(*Y.ravel()[:50])}}
    path = Path(mat({"X": X, "y": Y} if version == "4" else wrapped, version))
    whole = path.read_bytes()
    for size in (10, 127, 140, len(whole) // 2, len(whole) - 9):
        path.write_bytes(whole[:size])
        with pytest.raises(UserError):
            read(str(path))
    rng, refused = np.random.default_rng(0), 0
    for _ in range(60):
        damaged = bytearray(whole)
        damaged[rng.integers(20 if version == "4" else 700)] = rng.integers(256)
        path.write_bytes(damaged)
        try:
            read(str(path))
        except UserError:
            refused += 1
    assert refused


def test_what_would_unpack_too_far_is_refused_from_its_declared_size(mat):
    path = Path(mat({"X": X}, "6"))
    whole = path.read_bytes()
    packed = zlib.compress(whole[128:160] + struct.pack("<ii", 50_000, 50_000) + whole[168:])
    path.write_bytes(whole[:128] + struct.pack("<II", 15, len(packed)) + packed)
    hdf5 = mat({}, "7.3", "hdf5.mat")
    with h5py.File(hdf5, "r+") as file:
        file.create_dataset("X", (50_000, 50_000), "f8", compression="gzip")
    sparse = mat({"s": {"X": csc_array((50_000, 50_000))}}, name="sparse.mat")
    for each in (str(path), hdf5, sparse):
        with pytest.raises(UserError, match="more than 100,000,000 values"):
            read(each)


ARFF = """% Made for this test
@RELATION weather
@attribute 'wind speed' REAL
@attribute sky {clear, 'thin, high cloud'}
@attribute site {10,20}
@attribute play{1,0}
@data
1.5, clear, 10, 1 % windy
?,'thin, high cloud',20,0
{0 2.5, 2 20, 3 0}
"""


def test_arff(load):
    data = load(ARFF, "t.arff")
    assert data.schema.feature_names == ["wind speed", "sky", "site"]
    assert data.schema.features[1].categories == ("clear", "thin, high cloud")
    np.testing.assert_array_equal(data.x, [[1.5, 0, 0], [np.nan, 1, 1], [2.5, 0, 1]])
    assert (data.schema.classes, data.y.tolist()) == ((0, 1), [1, 0, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "1.5,cle", "line 11: 2 values for 4"),
        (ARFF + "1.5,fog,10,1", "line 11: 'fog' is no value of 'sky'"),
        (ARFF + "{7 1}", "line 11"),
        (ARFF[:150], "line|no data rows"),
        ("a,b\n1,2\n", "line 1"),
    ],
)
def test_a_faulty_arff_is_refused(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text, "t.arff")


@pytest.mark.parametrize("order", ["<", ">"])
def test_labels_of_16_bit_characters(tmp_path, order):
    def element(kind, data):
        return struct.pack(order + "II", kind, len(data)) + data + bytes(-len(data) % 8)

    def matrix(kind, shape, name, data):
        flags, size = struct.pack(order + "II", kind, 0), struct.pack(order + "ii", *shape)
        return element(14, element(6, flags) + element(5, size) + element(1, name) + data)

    labels = np.array([list(map(ord, word)) for word in ["正常", "故障"] * 25], order + "u2")
    (path := tmp_path / "t.mat").write_bytes(
        b"MATLAB 5.0 MAT-file".ljust(124)
        + struct.pack(order + "HH", 0x100, 0x4D49)
        + matrix(6, X.shape, b"X", element(9, X.astype(order + "f8").tobytes("F")))
        + matrix(4, labels.shape, b"y", element(4, labels.tobytes("F")))
    )
    assert load_data(DataSettings(data=str(path)))[0].schema.classes == ("故障", "正常")
