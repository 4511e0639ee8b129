import math
from types import SimpleNamespace

import mpmath
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gpuburst.stats import sequential
from gpuburst.stats.corrections import adjust
from gpuburst.stats.scan_bounds import ScanBound, group_stretches
from gpuburst.stats.token_tests import log_likelihood_ratio


def null_of(window, rate, lengths, *options):
    stretches = group_stretches(np.zeros(len(lengths), int), np.array(lengths))
    null = ScanBound(window, np.array([rate]), stretches, *options)
    return SimpleNamespace(
        log_p=lambda counts: null.log_p(np.zeros_like(counts), counts),
        threshold=lambda log_alpha: null.thresholds(log_alpha)[0],
    )


@pytest.mark.parametrize(
    ("k", "m", "n", "p", "expected"),
    [
        (5, 15, 1000, 0.05, 0.146488),
        (7, 15, 1000, 0.05, 0.00137166),
        (1079, 10**4, 20_000, 0.1, 0.04339),
    ],
)
def test_glaz_naus_reference_values(k, m, n, p, expected):
    assert np.exp(null_of(m, p, [n]).log_p(np.array([k]))) == pytest.approx(expected, rel=1.2e-4)


@pytest.mark.parametrize(
    ("k", "m", "n", "p", "printed"),
    [
        (2000, 2000, 116_893, 299 / 300, "0.4833"),
        (2000, 2000, 121_892, 299 / 300, "0.5042"),
        (4997, 5000, 116_893, 299 / 300, "0.0164"),
        (4997, 5000, 121_892, 299 / 300, "0.0171"),
        (3, 100, 10_000, 0.001, "0.0437"),
        (3, 100, 10_099, 0.001, "0.0441"),
        (5, 15, 1000, 0.05, "0.175874"),
        (7, 15, 1000, 0.05, "0.00145996"),
        (1079, 10**4, 20_000, 0.1, "0.426"),
    ],
)
def test_first_order_reference_values(k, m, n, p, printed):
    (log_p,) = null_of(m, p, [n], 1, "first-order").log_p(np.array([k]))
    assert f"{math.exp(log_p):.{len(printed) - 2}f}" == printed


@pytest.mark.parametrize(("k", "exact"), [(5, 0.146143), (7, 0.00137163)])
def test_the_exact_reference_values_lie_just_below_the_bound(k, exact):
    assert naive.exact_scan_p(k, 15, 1000, 0.05) == pytest.approx(exact, rel=4e-6)
    assert exact < np.exp(null_of(15, 0.05, [1000]).log_p(np.array([k]))) < 1.003 * exact


@pytest.mark.parametrize(
    ("method", "log10_p"), [("glaz-naus", -739.252), ("first-order", -739.099)]
)
def test_scan_p_far_below_the_smallest_float(method, log10_p):
    log_p = null_of(10_000, 0.41, [225_280_621], 1, method).log_p(np.array([7000]))
    assert log_p / math.log(10) == pytest.approx(log10_p, abs=5e-4)


@pytest.mark.parametrize("method", ["glaz-naus", "first-order", "binomial"])
@pytest.mark.parametrize("step", [40, 10_000])
def test_any_step_far_below_the_smallest_float(method, step):
    lengths, expected = [10_000, 15_000, 10**8], []
    for count in (7000, 10_000):
        expected.append(float(mpmath.log(naive.scan_p(count, 10_000, lengths, 0.41, step, method))))
    log_p = null_of(10_000, 0.41, lengths, step, method).log_p(np.array([7000, 10_000]))
    np.testing.assert_allclose(log_p, expected, atol=1e-7)


@pytest.mark.parametrize("method", ["glaz-naus", "first-order"])
@given(
    window=st.integers(1, 300),
    rate=st.floats(0.001, 0.999),
    extras=st.lists(st.integers(0, 1000), min_size=1, max_size=4),
    step=st.sampled_from([1, 1, 2, 7, 30, 400]),
)
def test_scan_p_follows_the_formulas(method, window, rate, extras, step):
    lengths = [window + extra for extra in extras]
    counts = np.unique(np.linspace(math.floor(window * rate) + 1, window, 5).astype(int))
    p = [naive.scan_p(int(k), window, lengths, rate, step, method) for k in counts]
    log_p = null_of(window, rate, lengths, step, method).log_p(counts)
    np.testing.assert_allclose(log_p, [float(mpmath.log(each)) for each in p], atol=1e-7)


@pytest.mark.parametrize("step", [2, 3, 5, 6])
def test_first_order_is_exact_for_two_windows(step):
    flags = np.arange(2 ** (5 + step))[:, None] >> np.arange(5 + step) & 1
    reaches = np.maximum(flags[:, :5].sum(1), flags[:, step:].sum(1)) >= 3
    exact = np.where(flags, 0.2, 0.8).prod(1) @ reaches
    log_p = null_of(5, 0.2, [5 + step], step, "first-order").log_p(np.array([3]))
    assert np.exp(log_p) == pytest.approx(exact)


@given(st.integers(2, 10), st.integers(0, 200), st.floats(0.02, 0.6), st.data())
def test_scan_bound_is_never_below_the_exact_value(window, extra, rate, data):
    count = data.draw(st.integers(math.floor(window * rate) + 1, window))
    bound = np.exp(null_of(window, rate, [window + extra]).log_p(np.array([count])))
    assert bound >= naive.exact_scan_p(count, window, window + extra, rate) - 1e-12


@given(st.integers(1, 3000), st.floats(1e-5, 0.99999), st.integers(1, 4000), st.floats(-200, -0.01))
def test_threshold_is_the_first_significant_count(window, rate, stretches, log_alpha):
    null = null_of(window, rate, window + np.arange(stretches) * 7)
    counts = np.arange(math.floor(window * rate) + 1, window + 1)
    assert null.threshold(log_alpha) == counts[null.log_p(counts) <= log_alpha].min(
        initial=window + 1
    )


@given(st.lists(st.sampled_from([1e-4, 0.01, 1.0]) | st.floats(0, 1), min_size=1, max_size=50))
def test_benjamini_hochberg(p):
    np.testing.assert_allclose(adjust(np.array(p)), stats.false_discovery_control(p))


def test_log_likelihood_ratio_reference_values():
    statistic, p = log_likelihood_ratio(
        np.array([[13_072], [16_112]]), np.array([7_196_688, 8_365_458])
    )
    assert (statistic[0], p[0]) == pytest.approx((24.877258, 6.10990e-7), rel=1e-6)
    statistic, _ = log_likelihood_ratio(np.array([[94], [749]]), np.array([1177, 341_805]))
    assert statistic[0] == pytest.approx(489.763198)


def simulated(true_p, tails=1, guard=None):
    """With two tails, the smaller has half of the true p."""
    random = np.random.default_rng(0)

    def count(words, resamples):
        hits = random.binomial(len(resamples), true_p[words] / tails)
        return np.array([hits, len(resamples) - hits][:tails])

    return sequential.Resampling(count, len(true_p), tails, guard)


@pytest.mark.parametrize("tails", [1, 2])
@pytest.mark.parametrize("stops_early", [False, True])
def test_adaptive_p_values_are_valid_and_not_wasteful(stops_early, tails):
    """Under the null a word's true p-value is uniform. Only its lowest part matters here."""
    n, part = 400_000, 0.005
    true_p = np.random.default_rng(1).uniform(0, part, n)
    p = simulated(true_p, tails).adaptive(10**7, lambda p: stops_early | (p == 0), 0.05).p
    for level in (1e-5, 3e-5, 1e-4, 1.5e-4, 2e-4, 5e-4, 9e-4, 1e-3, 1.1e-3, 2e-3):
        allowed = n * level / part
        assert (p <= level).sum() <= allowed + 3 * math.sqrt(allowed)
        assert (p <= level).sum() >= 0.85 * allowed or (stops_early and level < 1e-4)


def test_an_early_look_keeps_p_values_valid():
    true_p = np.random.default_rng(1).random(400_000)
    estimate = simulated(true_p, 2, 0 * true_p).adaptive(10**6, lambda p: p == 0, 0.05)
    assert (estimate.resamples == 999).mean() > 0.75
    for level in (0.001, 0.01, 0.05, 0.15, 0.2, 0.25, 0.5):
        allowed = len(true_p) * level
        assert 0.85 * allowed <= (estimate.p <= level).sum() <= allowed + 3 * math.sqrt(allowed)


def test_the_default_cap_lets_one_word_pass():
    resampling = simulated(true_p := np.concatenate([[0], np.linspace(0.01, 1, 36_999)]))
    cap = resampling.resamples_to_reach(0.05 / len(true_p))
    estimate = resampling.adaptive(cap, lambda p: adjust(p) <= 0.05, 0.05)
    assert estimate.p[0] < 0.05 / len(true_p)
    assert set(estimate.resamples[1:]) == {9_999}
    assert estimate.undecided == 0


def test_a_word_that_the_guard_clears_stops():
    guard = np.array([0.5, 0.01, 1e-30])
    estimate = simulated(np.zeros(3), 2, guard).adaptive(10**7, lambda p: p <= 1e-5, 0.05)
    assert estimate.p.tolist() == [0.5, 0.01, 1e-5]
    assert estimate.resamples.tolist() == [9_999, 9_999, 1_999_999]
