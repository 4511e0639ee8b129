import dask.array as da
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import gpuburst as gb


@given(st.integers(0, 3000), st.integers(1, 1500), st.integers(1, 130), st.integers(40, 2000))
def test_window_counts(length, window, step, chunk):
    flags = np.random.default_rng(length).random(length) < 0.4
    expected = naive.window_counts(flags, window, step)
    np.testing.assert_array_equal(gb.window_counts(flags, window, step=step), expected)
    lazy = gb.window_counts(da.from_array(flags.astype(np.uint8), chunk), window, step=step)
    assert isinstance(lazy, da.Array)
    np.testing.assert_array_equal(lazy.compute(), expected)


def test_no_window_is_short():
    assert gb.window_counts(np.ones(100), 50, step=10).tolist() == [50] * 6


@pytest.mark.parametrize("indicator", [[0, 2, 1], [0.5, 1], [np.nan, 1], ["a"], [[1, 0]]])
def test_only_indicators_are_counted(indicator):
    with pytest.raises(gb.GpuburstError, match="indicator"):
        gb.window_counts(indicator, 1)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 200), st.integers(0, 2**64 - 1))
def test_resample_follows_the_documented_stream(size_a, size_b, resamples, seed):
    values = np.random.default_rng(0).random((5, size_a + size_b))
    in_a = np.arange(size_a + size_b) >= size_b
    splits = naive.permutations(seed, resamples, size_a + size_b, size_a).T
    expected = values @ splits / size_a - values @ (1 - splits) / size_b
    found = gb.resample(values, in_a, resamples=resamples, seed=seed)
    np.testing.assert_allclose(found, expected, atol=1e-14)
    lazy = gb.resample(da.from_array(values, 2), in_a, resamples=resamples, seed=seed)
    np.testing.assert_allclose(lazy.compute(), expected, atol=1e-14)


def test_bootstrap_draws_each_group_from_all_texts():
    values = sparse.csr_array([[0.0, 0, 0, 0, 6]])
    found = gb.resample(values, [1, 1, 0, 0, 0], method="bootstrap", resamples=200_000)
    assert found.mean() == pytest.approx(0, abs=0.02)
    assert found.var() == pytest.approx(values.toarray().var() * (1 / 2 + 1 / 3), rel=0.02)


def test_splits_are_uniform_and_independent():
    sums = gb.resample(2.0 ** np.arange(7), np.arange(7) < 3, resamples=400_000)
    splits = np.unique(sums.round(6), return_inverse=True)[1]
    pairs = np.bincount(splits[::2] * 35 + splits[1::2])
    assert len(pairs) == 35**2
    assert stats.chisquare(pairs).pvalue > 0.001


@pytest.mark.parametrize("in_a", [[1, 1, 1], [1, 0], [0, 1, 2]])
def test_resample_checks_its_labels(in_a):
    with pytest.raises(gb.GpuburstError):
        gb.resample([1.0, 2.0, 3.0], in_a)
