"""Each test against SciPy, enumeration or a published value."""

from collections import Counter
from itertools import permutations

import naive
import naive_words as exact
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import gpuburst as gb
from gpuburst.analyses.word_tests import TESTS
from gpuburst.engine import scheduler
from gpuburst.engine.devices import Cpu
from gpuburst.stats.corrections import CORRECTIONS, adjust, penalty
from gpuburst.stats.token_tests import chi_squared

MANY = 200_000
CLOSE = 0.005  # over four standard errors at that many resamples


def run(counts, lengths, in_a, **options):
    """The table, in the order of the rows of `counts`."""
    by = np.where(in_a, "a", "b")
    table = gb.compare(np.transpose(counts), lengths=lengths, by=by, min_count=1, **options).table
    return table.set_index(table["word"].astype(int)).sort_index()


def example(seed, size_a, size_b, n_words=12):
    random, n_texts = np.random.default_rng(seed), size_a + size_b
    counts = random.poisson(np.geomspace(0.1, 6, n_words)[:, None], (n_words, n_texts))
    counts[np.arange(n_words), random.integers(0, n_texts, n_words)] += 1
    return counts, random.choice([30, 60, 90, 49], n_texts), random.permutation(n_texts) < size_a


@pytest.mark.filterwarnings("ignore:Precision loss")
@given(st.integers(0, 999), st.integers(2, 15), st.integers(2, 15))
def test_closed_forms_agree_with_scipy(seed, size_a, size_b):
    counts, lengths, in_a = example(seed, size_a, size_b)
    names = ["welch", "wilcoxon", "bootstrap-normal", "chi2", "llr", "fisher"]
    table = run(counts, lengths, in_a, test=names).rename(columns={"p": "p_welch"})
    a, b = (counts / lengths)[:, in_a], (counts / lengths)[:, ~in_a]
    sides = np.column_stack([in_a, ~in_a])
    cells = [[pair, lengths @ sides - pair] for pair in counts @ sides]
    error = (counts / lengths).std(axis=1) * np.sqrt(1 / size_a + 1 / size_b)
    expected = [
        stats.ttest_ind(a, b, axis=1, equal_var=False).pvalue,
        stats.mannwhitneyu(a, b, axis=1, method="asymptotic").pvalue,
        2 * stats.norm.sf(abs(a.mean(axis=1) - b.mean(axis=1)) / error),
        [stats.chi2_contingency(each).pvalue for each in cells],
        [stats.chi2_contingency(each, False, "log-likelihood").pvalue for each in cells],
        [stats.fisher_exact(each).pvalue for each in cells],
    ]
    for name, p in zip(names, expected, strict=True):
        np.testing.assert_allclose(
            table[f"p_{name}"], np.nan_to_num(p, nan=1), 1e-6, 1e-20, err_msg=name
        )


def test_reference_values_of_token_tests():
    counts, tokens = np.array([[13_072, 16_112]]), np.array([7_196_688, 8_365_458])
    assert chi_squared(counts.T, tokens)[0] == pytest.approx(24.778838)
    row = run(counts, tokens, [1, 0], test=["chi2", "llr", "fisher"]).iloc[0]
    assert [row["p"], row["p_llr"]] == pytest.approx([6.42995e-7, 6.10990e-7], rel=1e-5)
    assert row["p_fisher"] == pytest.approx(
        stats.fisher_exact([counts[0], tokens - counts[0]]).pvalue
    )
    row = run([[1189, 968], [5000, 3]], [168_329, 19_552_238], [1, 0], test="fisher")
    assert row["log_ratio"][0] == pytest.approx(7.156575956)
    assert row["p"].tolist() == [0, 0]


@pytest.mark.parametrize("name", [name for name, test in TESTS.items() if test.unit != "gap"])
def test_equal_frequencies_give_p_of_one(name):
    lengths = np.array([30, 70, 90, 210, 330, 490, 10])
    table = run([lengths // 10, lengths], lengths, [1, 1, 1, 0, 0, 0, 0], test=name)
    assert table["p"].tolist() == pytest.approx([1, 1], abs=1e-6)
    assert table["favours"].tolist() == ["", ""]


def test_each_test_gives_its_own_direction():
    counts, lengths, in_a = (
        [[9, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 90]],
        [50] * 5 + [1000],
        [1] * 3 + [0] * 3,
    )
    favours = [
        "".join(run(counts, lengths, in_a, test=t)["favours"]) for t in ("welch", "wilcoxon", "llr")
    ]
    assert favours == ["ab", "ba", "ab"]
    assert run([[1, 1, 1, 0, 0, 40]], lengths, in_a, test="welch")["favours"][0] == "a"
    assert run([[1, 1, 1, 0, 0, 40]], lengths, in_a, test="llr")["favours"][0] == "b"


@pytest.mark.parametrize("sizes", [(2, 3), (3, 3), (4, 2)])
def test_bootstraps_agree_with_enumeration(sizes):
    counts, lengths, in_a = example(1, *sizes, n_words=6)
    table = run(counts, lengths, in_a, test=["bootstrap", "bootstrap-separate"], resamples=MANY)
    for word, row in enumerate(counts):
        a, b = (exact.rates(row[side], lengths[side]) for side in (in_a, ~in_a))
        assert table["p"][word] == pytest.approx(exact.bootstrap_p(a, b), abs=CLOSE)
        means = (exact.bootstrap_means(side, min(sizes)) for side in (a, b))
        assert table["p_bootstrap-separate"][word] == pytest.approx(
            exact.separate_p(*means), abs=2 * CLOSE
        )


def test_separate_bootstrap_reference_value():
    table = run(
        [[0, 0, 3, 0, 1, 1]],
        [7] * 6,
        [1, 1, 1, 0, 0, 0],
        test="bootstrap-separate",
        resamples=10**6,
    )
    assert table["p"][0] == pytest.approx(0.713306, abs=0.004)


@settings(max_examples=25)
@given(*[st.text("x...", min_size=1, max_size=12).filter(lambda text: text.count("x") < 4)] * 2)
def test_gap_tests_agree_with_enumeration(a, b):
    """Two texts make the same circle in either order."""
    a += "x" * ("x" not in a + b)
    options = {"word": "x", "test": ["iat", "iat-separate"], "resamples": MANY}
    row = gb.compare([list(a)], [list(b)], **options).table.iloc[0]
    assert row["p"] == pytest.approx(
        exact.shuffled_p(exact.gaps_of(a + b, "x"), a.count("x"), len(a)), abs=CLOSE
    )
    frequencies = (exact.regenerated(exact.gaps_of(text, "x"), len(text)) for text in (a, b))
    assert row["p_iat-separate"] == pytest.approx(exact.separate_p(*frequencies), abs=2 * CLOSE)


def test_gap_tests_average_over_the_orders_of_the_texts():
    texts = [list(text) for text in ("x..", "..xx", ".....", "x.", "...")]
    options = {"word": "x", "test": ["iat", "iat-separate"], "resamples": 3 * MANY}
    row = gb.compare(texts[:2], texts[2:], **options).table.iloc[0]

    def gaps(own):
        return Counter(tuple(sorted(exact.gaps_of(sum(x, []), "x"))) for x in permutations(own))  # noqa: RUF017

    each = {own: exact.shuffled_p(own, 3, 7) for own in gaps(texts)}
    assert max(each.values()) - min(each.values()) > 0.2
    mean = sum(each[own] * ways for own, ways in gaps(texts).items()) / 120
    assert row["p"] == pytest.approx(mean, abs=CLOSE)
    (a,), (b,) = gaps(texts[:2]), gaps(texts[2:])
    expected = exact.separate_p(exact.regenerated(a, 7), exact.regenerated(b, 10))
    assert row["p_iat-separate"] == pytest.approx(expected, abs=2 * CLOSE)


@pytest.mark.parametrize("test", ["iat", "iat-weibull", "iat-separate"])
def test_the_seed_does_not_decide_a_gap_test(eltec, test):
    options = {"by": "author-gender", "word": "sampson", "test": test, "resamples": 19_999}
    p = [gb.compare(eltec, seed=seed, **options).table["p"].item() for seed in range(4)]
    assert max(p) < 1.3 * min(p) + 0.002


def test_z_and_the_statistic_are_each_tests_own():
    counts, lengths, in_a = example(3, 9, 12)
    a, b = (counts / lengths)[:, in_a], (counts / lengths)[:, ~in_a]
    sides = np.column_stack([in_a, ~in_a])
    cells = [[pair, lengths @ sides - pair] for pair in counts @ sides]
    expected = {
        "welch": stats.ttest_ind(a, b, axis=1, equal_var=False).statistic,
        "wilcoxon": stats.mannwhitneyu(a, b, axis=1).statistic,
        "chi2": [stats.chi2_contingency(each).statistic for each in cells],
        "llr": [stats.chi2_contingency(each, False, "log-likelihood").statistic for each in cells],
    }
    further = run(counts, lengths, in_a, test=["permutation", *expected])
    for name, statistic in expected.items():
        table = run(counts, lengths, in_a, test=name)
        np.testing.assert_allclose(table["statistic"], statistic, atol=1e-9)
        np.testing.assert_allclose(further[f"statistic_{name}"], statistic, atol=1e-9)
        assert (table["z"] * np.where(table["favours"] == "a", 1, -1) >= 0).all()
        if name != "welch":
            np.testing.assert_allclose(2 * stats.norm.sf(table["z"].abs()), table["p"], 1e-6)


def test_words_whose_p_is_0_are_still_in_order():
    counts = np.array([[3000, 90], [9000, 70], [40, 6000]])
    table = gb.compare(counts.T, lengths=[10**6] * 2, by=["a", "b"], test="llr").table
    assert table["p"].tolist() == [0, 0, 0]
    assert table["word"].tolist() == ["1", "2", "0"]


def text_with(places, length):
    tokens = np.full(length, ".")
    tokens[places] = "x"
    return [tokens.tolist()]


def test_gap_tests_compare_frequencies_and_not_counts():
    random = np.random.default_rng(0)
    a, b = (
        text_with(random.choice(n, k, replace=False), n)
        for k, n in ((176, 100_000), (325, 300_000))
    )
    row = gb.compare(a, b, word="x", test=["iat", "iat-weibull"]).table.iloc[0]
    assert max(row["p"], row["p_iat-weibull"]) < 0.001


@pytest.mark.parametrize("shape", [0.4, 1, 3])
def test_weibull_test_agrees_with_a_long_renewal_process(shape):
    places = np.cumsum(1 + (60 * np.random.default_rng(1).weibull(shape, 25)).astype(int))
    length, middle = places[-1] + 1, places[-1] // 3
    (tokens,) = text_with(places, length)
    p = gb.compare(
        [tokens[:middle]], [tokens[middle:]], word="x", test="iat-weibull", resamples=MANY
    ).table["p"]
    shape, _, scale = stats.weibull_min.fit(exact.gaps_of(tokens, "x"), floc=0)
    drawn, starts = exact.weibull_places(shape, scale, length, MANY)
    a, b = np.diff([drawn.searchsorted(starts + end) for end in (0, middle, length)], axis=0)
    count_a = (places < middle).sum()
    observed = abs(count_a * (length - middle) - (25 - count_a) * middle)
    assert p[0] == pytest.approx(
        np.mean(abs(a * (length - middle) - b * middle) >= observed), abs=2 * CLOSE
    )


def test_without_a_fit_the_weibull_test_is_the_shuffle():
    options = {"word": "x", "test": ["iat", "iat-weibull"], "resamples": 999}
    row = gb.compare(text_with([3], 10), text_with([], 90), **options).table.iloc[0]
    assert row["p"] == row["p_iat-weibull"] == pytest.approx(0.1, abs=0.03)


def test_no_result_depends_on_the_split_or_on_other_words(monkeypatch):
    random = np.random.default_rng(0)
    texts = [[f"w{n}" for n in random.zipf(1.4, 200) % 90] for _ in range(14)]
    options = {"by": list("ab") * 7, "test": list(TESTS), "resamples": 700, "seed": 5, "alpha": 0.9}
    whole = gb.compare(texts, workers=1, **options).table
    few = gb.compare(texts, word=["w7", "w3"], **options).table.set_index("word")
    columns = ["p", *(f"p_{name}" for name in list(TESTS)[1:])]
    pd.testing.assert_frame_equal(few[columns], whole.set_index("word").loc[few.index, columns])
    monkeypatch.setattr(Cpu, "budget", 4096)
    monkeypatch.setattr(scheduler, "SHORTEST_TASK_SECONDS", 1e-9)
    pd.testing.assert_frame_equal(gb.compare(texts, workers=5, **options).table, whole)


@given(st.lists(st.sampled_from([1e-4, 0.01, 1.0]) | st.floats(0, 1), min_size=1, max_size=20))
def test_corrections(values):
    p, n = np.array(values), len(values)
    scaled = np.sort(p) * np.arange(n, 0, -1)
    expected = {
        "bh": stats.false_discovery_control(p),
        "by": stats.false_discovery_control(p, method="by"),
        "holm": [min(1, scaled[np.sort(p) <= each].max()) for each in p],
        "hochberg": [scaled[np.sort(p) >= each].min() for each in p],
        "bonferroni": np.minimum(p * n, 1),
        "none": p,
    }
    for name in CORRECTIONS:
        np.testing.assert_allclose(adjust(p, name), expected[name], err_msg=name)
        assert adjust(np.array([1e-9] + [1] * (n - 1)), name)[0] == pytest.approx(
            1e-9 * penalty(n, name)
        )


@pytest.mark.parametrize("seed", range(4))
def test_max_t_is_westfall_and_youngs_step_down(seed):
    counts, _, in_a = example(seed, 5, 7, n_words=20)
    counts[3, in_a] += 4
    counts = np.vstack([counts, counts[:4] * 3, np.ones(12, int)])
    labels = np.column_stack([in_a, naive.permutations(0, 500, 12, 5).T])
    sizes = abs(counts @ (labels * 12 - 5)) / np.maximum(counts.std(axis=1, keepdims=True), 1e-9)
    options = {"test": "permutation-plain", "correction": "max-t", "resamples": 500}
    table = run(counts, [99] * 12, in_a, **options)
    np.testing.assert_allclose(table["p_adjusted"], exact.step_down(sizes))


def bursty_null(random, lengths, n_words):
    rates = np.geomspace(3e-5, 3e-3, n_words)[:, None] * random.gamma(
        0.5, 2, (n_words, len(lengths))
    )
    return random.poisson(rates * lengths)


@pytest.mark.parametrize(
    ("size_a", "size_b", "length_a", "length_b"),
    [(20, 200, 3000, 3000), (40, 40, 1000, 30_000), (10, 100, 500, 9000), (10, 100, 9000, 500)],
)
def test_the_default_keeps_its_false_positive_rate(size_a, size_b, length_a, length_b):
    random, in_a = np.random.default_rng(0), np.arange(size_a + size_b) < size_a
    lengths = (np.where(in_a, length_a, length_b) * random.uniform(0.7, 1.3, len(in_a))).astype(int)
    table = run(bursty_null(random, lengths, 3000), lengths, in_a, resamples=1999)
    p = table.loc[table["count_a"] + table["count_b"] >= 5, "p"]
    for level in (0.05, 0.01):
        assert (p <= level).mean() <= level + 3 * np.sqrt(level / len(p))


def test_max_t_keeps_its_error_rate_when_lengths_differ():
    random, in_a = np.random.default_rng(0), np.arange(40) < 20
    lengths = np.where(in_a, 1000, 30_000)
    tables = (
        run(bursty_null(random, lengths, 300), lengths, in_a, correction="max-t", resamples=199)
        for _ in range(40)
    )
    assert sum(table["significant"].any() for table in tables) <= 5


def test_other_text_tests_warn_when_lengths_differ():
    with pytest.warns(gb.GpuburstWarning, match="differ in length, so welch"):
        run([[1] * 20], [10] * 10 + [900] * 10, [1] * 10 + [0] * 10, test="welch")


def test_intervals_are_percentiles_of_a_bootstrap_within_groups():
    random, in_a = np.random.default_rng(0), np.arange(70) % 7 < 3
    lengths = random.integers(500, 1500, 70)
    counts = random.poisson(np.array([[0.03], [0.01]]) * lengths * random.gamma(2, 0.5, (2, 70)))
    counts[0, in_a] *= 3
    table = run(counts, lengths, in_a)
    assert (
        table["log_ratio_low"].isna().tolist() == (~table["significant"]).tolist() == [False, True]
    )
    table = run(counts, lengths, in_a, word=["0", "1"])
    a, b = (random.choice(np.flatnonzero(side), (20_000, side.sum())) for side in (in_a, ~in_a))
    ratios = np.log2(
        counts[:, a].sum(-1) / lengths[a].sum(-1) / (counts[:, b].sum(-1) / lengths[b].sum(-1))
    )
    np.testing.assert_allclose(
        table[["log_ratio_low", "log_ratio_high"]],
        np.quantile(ratios, [0.025, 0.975], axis=1).T,
        atol=0.07,
    )


def test_a_users_own_test_and_statistic():
    counts, lengths, in_a = example(2, 4, 5)
    a, b = (counts / lengths)[:, in_a], (counts / lengths)[:, ~in_a]
    table = run(counts, lengths, in_a, test=["welch", stats.ttest_ind])
    np.testing.assert_allclose(table["p_ttest_ind"], stats.ttest_ind(a, b, axis=1).pvalue)

    def median_difference(x, y, axis):
        return np.round(np.median(x, axis) - np.median(y, axis), 12)

    expected = stats.permutation_test((a, b), median_difference, axis=-1)
    table = run(counts, lengths, in_a, statistic=median_difference, resamples=50_000)
    np.testing.assert_allclose(table["p"], expected.pvalue, atol=0.02)
    is_clear = expected.pvalue < 0.8
    assert (table["favours"] == "a")[is_clear].tolist() == (expected.statistic > 0)[
        is_clear
    ].tolist()
    with pytest.raises(gb.GpuburstError, match="one pvalue for each word"):
        run(counts, lengths, in_a, test=lambda x, y, axis: 0.5)
