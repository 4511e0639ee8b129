"""The W-T matrix and its distances, against the definition."""

import dask.array as da
import naive_windows as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuburst as gb
from gpuburst.analyses.windows import exact, sampled

RANDOM = np.random.default_rng(0)
SIGNALS = {
    "short stretches": [RANDOM.integers(2, size=size) for size in (60, 61, 59, 3, 75)],
    "one start": [RANDOM.normal(size=60)],
    "different means": [RANDOM.normal(1000 * i, 1, 70 + i) for i in range(50)],
    "trend": [np.arange(100_000) * 3.7 + RANDOM.normal(size=100_000)],
    "random walk": [RANDOM.normal(size=80_000).cumsum()],
    "offset": [RANDOM.normal(1e9, 1, 5000)],
    "one step": [np.repeat([0, 1e6], 3000) + RANDOM.normal(size=6000)],
    "tiny": [RANDOM.normal(0, 1e-60, 500)],
    "huge": [RANDOM.normal(0, 1e60, 500)],
}
LENGTHS = {"all": range(1, 61), "from 17": range(17, 61), "grid": [1, 2, 3, 7, 8, 30, 59, 60]}


def gapped(stretches):
    return np.concatenate([np.append(own, np.nan) for own in stretches])


@pytest.mark.parametrize("lengths", LENGTHS.values(), ids=LENGTHS)
@pytest.mark.parametrize("stretches", SIGNALS.values(), ids=SIGNALS)
def test_exact_distances_and_losses_follow_the_definition(stretches, lengths):
    expected = naive.distances(naive.mean_matrix(stretches, lengths))
    np.testing.assert_allclose(gb.wt_distances(gapped(stretches), lengths), expected, rtol=1e-4)
    if isinstance(lengths, range):
        options = {"min_window": lengths[0], "max_window": lengths[-1]}
        losses = gb.windows(gapped(stretches), k=4, **options).losses
        own = [naive.loss(expected, np.subtract(each, lengths[0])) for each in losses["windows"]]
        np.testing.assert_allclose(losses["loss"], own, rtol=1e-4)


@pytest.mark.parametrize("name", ["offset", "different means", "one step"])
def test_sampled_distances_do_not_cancel(name):
    expected = naive.distances(naive.mean_matrix(SIGNALS[name], range(1, 61)))
    found = gb.wt_distances(gapped(SIGNALS[name]), 60, positions=10**6)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_long_windows_on_a_trend_have_their_closed_form():
    lengths = np.array([1, 2, 50, 3000, 99_999, 100_000])
    expected = np.subtract.outer(lengths, lengths) ** 2 / 4 * 0.3**2
    found = gb.wt_distances(1e9 + 0.3 * np.arange(1_500_000), lengths)
    np.testing.assert_allclose(found, expected, rtol=5e-3)


@given(
    st.lists(st.lists(st.integers(0, 1), max_size=90), min_size=1, max_size=5),
    st.sets(st.integers(1, 70), min_size=1),
    st.sampled_from(["frequency", "mean"]),
)
def test_any_bits_and_lengths(stretches, lengths, statistic):
    stretches, lengths = [*stretches, [1, 0, 0] * 24], sorted(lengths)
    values, traces = gapped(stretches), naive.matrix(stretches, lengths, np.mean)
    np.testing.assert_allclose(gb.wt_matrix(values, lengths, statistic=statistic), traces, 0, 1e-14)
    found = gb.wt_distances(values, lengths, statistic=statistic)
    np.testing.assert_allclose(found, naive.distances(traces), atol=1e-11)


def test_small_blocks_change_nothing(monkeypatch):
    for module, name, size in [
        *((exact, "SHORTEST_BLOCK", 1), (exact, "SPAN", 500), (exact, "EDGE_BYTES", 3000)),
        *((exact, "BAND", 7), (exact, "WAVE_BYTES", 1)),
        *((sampled, "SPAN", 50), (sampled, "BLOCK_BYTES", 100_000), (sampled, "BAND", 14)),
    ]:
        monkeypatch.setattr(module, name, size)
    stretches = [*SIGNALS["different means"][:7], *SIGNALS["offset"]]
    for lengths in LENGTHS.values():
        expected = naive.distances(naive.mean_matrix(stretches, lengths))
        for positions in (None, 10**6):
            found = gb.wt_distances(gapped(stretches), lengths, positions=positions)
            np.testing.assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("statistic", "plain"),
    [
        *(("hapax", naive.hapax), ("ttr", naive.ttr), ("mean", naive.mean)),
        *((np.median, np.median), (max, max), (lambda window: window[-1], lambda own: own[-1])),
    ],
)
def test_every_statistic(statistic, plain):
    stretches = [RANDOM.zipf(1.5, size) % 50 for size in (90, 10, 140)]
    expected, values = naive.matrix(stretches, range(1, 41), plain), gapped(stretches)
    np.testing.assert_allclose(gb.wt_matrix(values, 40, statistic=statistic), expected)
    for found in (gb.wt_distances(values, 40, statistic=statistic), gb.wt_distances(expected)):
        np.testing.assert_allclose(found, naive.distances(expected), atol=1e-11)


def test_starts_may_be_named_in_any_order_or_drawn():
    values = gapped([np.arange(20), np.arange(21, 100)])
    assert gb.wt_matrix(values, [1, 3], positions=[50, 0, 17, 50]).tolist() == [
        [50, 0, 17, 50],
        [51, 1, 18, 51],
    ]
    drawn = [gb.wt_matrix(values, [1, 10], positions=70, seed=seed)[0] for seed in (0, 0, 1)]
    assert drawn[0].tolist() == drawn[1].tolist() != drawn[2].tolist()
    assert set(np.concatenate(drawn)) <= {*range(11), *range(21, 91)}


def test_theorem_6_1():
    flags, lengths = RANDOM.random(3_000_000) < 0.3, [1, 2, 10, 11, 50, 200]
    found = gb.wt_distances(flags, lengths)
    np.testing.assert_allclose(found, naive.without_structure(lengths, 0.3), rtol=0.02)


def test_dask_in_gives_dask_out():
    values = RANDOM.normal(size=300)
    for function in (gb.wt_matrix, gb.wt_distances):
        found = function(da.from_array(values, 70), 20)
        assert isinstance(found, da.Array)
        np.testing.assert_array_equal(found.compute(), function(values, 20))


@pytest.mark.parametrize(
    ("values", "windows", "options", "message"),
    [
        ([1, 2, 3], 4, {}, "No window of 4 fits"),
        ([1, 2, 3], [2, 1], {}, "ascending"),
        ([1, 2, 3], [1.5], {}, "whole numbers"),
        ([1, np.inf], 1, {}, "infinite"),
        ([1, 1e200], 1, {}, "Rescale"),
        ([[1, 2]], 1, {}, "one dimension"),
        ([1, 2, 3], 2, {"statistic": "frequency"}, "only 0 and 1"),
        ([1, 2, 3], 2, {"statistic": "median"}, "hapax"),
        ([1, 2, 3], 2, {"statistic": lambda window: window}, "one real number"),
        ([1, 2, 3], 2, {"statistic": lambda window: np.nan}, "not finite"),
        ([1, 2, 3], 2, {"positions": [2]}, "starts at which"),
        (np.zeros(3_000_000), 10**6, {}, "GiB.*fewer positions"),
    ],
)
def test_mistakes_are_explained(values, windows, options, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.wt_matrix(values, windows, **options)
