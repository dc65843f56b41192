import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from psorbf.data.folds import draw_folds, split_rows

class_sizes = st.lists(st.integers(1, 40), min_size=1, max_size=6)


@given(class_sizes, st.sampled_from([0, 0.1, 0.3, 0.9]))
def test_the_split_is_stratified_and_keeps_every_class_in_training(sizes, share):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    train, test = split_rows(labels, share, np.random.default_rng(0))
    assert sorted([*train, *test]) == list(range(len(labels)))
    assert set(labels[train]) == set(labels)
    held_out = np.bincount(labels[test], minlength=len(sizes))
    assert (np.abs(held_out - share * np.array(sizes)) <= 1).all()


@given(class_sizes, st.integers(2, 10))
def test_folds_are_even_in_size_and_in_each_class(sizes, count):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    for folds in draw_folds(labels, count, 2, np.random.default_rng(0)).of_row:
        assert np.ptp(np.bincount(folds, minlength=count)) <= 1
        for label in range(len(sizes)):
            assert np.ptp(np.bincount(folds[labels == label], minlength=count)) <= 1
