"""The default test under strata and units, against enumeration and the formulas written out."""

import naive_design as exact
import naive_words
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import gpuburst as gb
from gpuburst.stats.corrections import adjust_weighted

MANY = 200_000
CLOSE = 0.01  # over four standard errors of twice a tail, at that many resamples
IN_A = np.array([1, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0]) > 0
STRATA = np.array([2, 0, 1, 0, 0, 1, 2, 0, 0, 1, 1, 0])


def example(seed, n_texts=12, n_words=14):
    random = np.random.default_rng(seed)
    rates = np.geomspace(0.2, 30, n_words)[:, None] * random.gamma(2, 0.5, (n_words, n_texts))
    counts = random.poisson(rates)
    counts[np.arange(n_words), random.integers(0, n_texts, n_words)] += 1
    return counts, random.choice([300, 600, 900, 490], n_texts)


def run(counts, lengths, in_a, columns, **options):
    """The result, with its table in the order of the rows of `counts`."""
    options |= {"by": np.where(in_a, "a", "b"), "metadata": pd.DataFrame(columns), "min_count": 1}
    result = gb.compare(np.transpose(counts), lengths=lengths, **{"unit": "none"} | options)
    result.table = result.table.set_index(result.table["word"].astype(int)).sort_index()
    return result


def in_strata(counts, lengths, **options):
    return run(counts, lengths, IN_A, {"genre": STRATA}, within="genre", **options)


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([STRATA, 0 * STRATA, np.array(list("011022334455"))]))
def test_the_default_agrees_with_enumeration(seed, strata):
    counts, lengths = example(seed)
    in_a = IN_A if strata.dtype.kind == "i" else np.array([1, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0]) > 0
    table = run(counts, lengths, in_a, {"s": strata}, within="s", resamples=MANY).table
    p, z = exact.default_p(counts, lengths, in_a, strata)
    np.testing.assert_allclose(table["z"], z, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(table["p"], p, atol=CLOSE)


def test_the_plain_test_and_an_own_statistic_keep_to_the_strata():
    counts, lengths = example(0)
    observed, null = exact.sums(counts / lengths, IN_A, STRATA)
    plain = in_strata(counts, lengths, test="permutation-plain", resamples=MANY).table
    np.testing.assert_allclose(plain["p"], (abs(null) >= abs(observed) - 1e-12).mean(1), atol=CLOSE)
    own = in_strata(counts, lengths, statistic=lambda a, b, axis: a.sum(axis), resamples=50_000)
    expected = exact.twice_the_smaller_tail(observed, null)
    np.testing.assert_allclose(own.table["p"], expected, atol=2 * CLOSE)


@pytest.mark.parametrize("test", ["permutation", "permutation-plain"])
def test_max_t_keeps_to_the_strata(test):
    counts, lengths = example(1)
    counts[-3:, IN_A] *= 4
    observed, null = exact.sums(counts / lengths, IN_A, STRATA)
    sizes, null = (abs(x) / null.std(axis=1, keepdims=True) for x in (observed, null))
    p = (null >= sizes - 1e-9).mean(axis=1)
    if test == "permutation":
        p, z = exact.default_p(counts, lengths, IN_A, STRATA)
        guard = 2 * stats.norm.sf(abs(z))
        holm = np.sort(guard) * np.arange(len(z), 0, -1)
        p = np.maximum(p, [min(1, holm[np.sort(guard) <= each].max()) for each in guard])
    expected = naive_words.step_down(np.hstack([sizes, np.tile(null, 50)]))
    table = in_strata(counts, lengths, test=test, correction="max-t", resamples=MANY).table
    np.testing.assert_allclose(table["p_adjusted"], np.maximum(expected, p), atol=CLOSE)


def test_the_overall_test_agrees_with_enumeration():
    for seed in range(6):
        counts = example(seed)[0]
        observed, null = exact.sums(counts / 1000, IN_A, STRATA)
        scale = exact.effective_units(counts) / np.where(
            null.var(axis=1) > 1e-20, null.var(axis=1), np.inf
        )
        expected = np.mean(scale @ null**2 >= scale @ observed**2 - 1e-9)
        found = in_strata(counts, [1000] * 12, seed=seed).settings["overall_p"]
        assert found == pytest.approx(expected, abs=0.05)


def test_the_overall_test_takes_every_word_whichever_are_named():
    counts, lengths = example(2)
    results = [
        in_strata(counts, lengths, **own)
        for own in ({}, {"word": "3"}, {"test": "permutation-plain"})
    ]
    assert len({result.settings["overall_p"] for result in results}) == 1
    assert all(any(x.startswith("Overall") for x in each.summary) for each in results)
    totals = gb.compare(np.array([[5, 9], [7, 2]]), by=["x", "y"], test="llr")
    assert totals.settings["overall_p"] is None


def test_words_that_go_on_keep_to_the_strata():
    """The word is in 3 of 4 texts of A in each of 7 strata, and only those texts are dealt."""
    in_a, strata = np.arange(56) % 8 < 4, np.arange(56) // 8
    counts = np.array([50 * (np.arange(56) % 8 < 3) * (strata < 4)])
    expected = 2 * stats.hypergeom.pmf(3, 8, 3, 4) ** 4
    rows = [
        run(counts, [99] * 56, in_a, {"s": strata}, within="s", seed=seed, alpha=1e-6).table.iloc[0]
        for seed in range(40)
    ]
    assert min(row["resamples"] for row in rows) > 9_999
    assert np.mean([row["p"] for row in rows]) == pytest.approx(expected, rel=0.3)


def test_units_are_summed_and_those_in_both_groups_are_pairs():
    counts, lengths = example(3, 16)
    authors = np.array(list("ppqrrsstuuvwxxyz"))
    in_a = np.array([1, 1, 1, 1, 0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 0, 1]) > 0
    result = run(counts, lengths, in_a, {"author": authors}, unit="author", resamples=MANY)
    halves = sorted(set(zip(authors, in_a, strict=True)))
    members = np.array([(authors == author) & (in_a == side) for author, side in halves]).T
    strata = np.array([author if author in "rsx" else "" for author, _ in halves])
    sides = np.array([side for _, side in halves])
    p, z = exact.default_p(counts @ members, lengths @ members, sides, strata)
    np.testing.assert_allclose(result.table["z"], z, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(result.table["p"], p, atol=CLOSE)
    assert result.settings["unit"] == "author"
    assert any(line.endswith("compared with themselves (3): r, s, x.") for line in result.summary)


def test_a_unit_takes_the_stratum_with_most_of_its_tokens():
    counts = example(4, 14)[0]
    authors, in_a = np.array([0, 0, 0, *range(1, 12)]), np.append([True] * 2, IN_A)
    genres, lengths = np.append([0, 0], STRATA), np.array([200, 200, *[900] * 12])
    columns = {"author": authors, "genre": genres}
    table = run(counts, lengths, in_a, columns, unit="author", within="genre", resamples=MANY).table
    members = authors[:, None] == np.arange(12)
    p, _ = exact.default_p(counts @ members, lengths @ members, IN_A, STRATA)
    np.testing.assert_allclose(table["p"], p, atol=CLOSE)


def test_a_unit_is_no_pair_across_strata():
    """Else the pair would set one genre against another."""
    counts, lengths = example(5)
    columns = {"author": [0, 0, *range(1, 11)], "genre": STRATA}
    paired = run(counts, lengths, IN_A, columns, unit="author", within="genre").table
    np.testing.assert_allclose(paired["z"], in_strata(counts, lengths).table["z"])


@pytest.fixture(scope="module")
def confounded():
    """Word 0 follows the year alone, and A is mostly early. Word 1 is twice as frequent in A."""
    random, years = np.random.default_rng(0), np.arange(1800, 1920)
    in_a = random.random(120) < np.where(years < 1860, 0.8, 0.2)
    rates = [np.where(years < 1860, 300, 30), np.where(years < 1860, 20, 200) * (1 + in_a)]
    return random.poisson(rates), [10_000] * 120, in_a, {"year": years}


def test_strata_take_out_a_confounder_which_the_summary_names(confounded):
    crude, held = run(*confounded), run(*confounded, within="year:20")
    assert crude.table["significant"].tolist() == [True, False]
    assert any("--within year:20 holds that fixed" in line for line in crude.summary)
    assert held.table["significant"].tolist() == [False, True]
    assert held.table["log_ratio"].tolist() == pytest.approx([0, 1], abs=0.1)
    assert held.table["log_ratio_low"][1] < 1 < held.table["log_ratio_high"][1]
    assert not any("also differ" in line for line in held.summary)
    assert held.settings["within"] == ["year:20"]


def test_a_column_that_would_leave_nothing_to_compare_is_not_suggested(confounded):
    counts, lengths, in_a, columns = confounded
    columns = columns | {"side": 2 * in_a + np.arange(120) % 2}
    assert "side" not in " ".join(run(counts, lengths, in_a, columns).summary)


def test_the_ratio_in_strata_is_mantel_and_haenszels():
    counts, lengths = example(6)
    k, n = (
        np.array([[x @ ((s == STRATA) & side) for s in range(3)] for side in (IN_A, ~IN_A)])
        for x in (counts[-1], lengths)
    )
    ratio = (k[0] * n[1] / n.sum(0)).sum() / (k[1] * n[0] / n.sum(0)).sum()
    assert in_strata(counts, lengths).table["log_ratio"].iloc[-1] == pytest.approx(np.log2(ratio))


def test_pairs_find_what_their_spread_would_hide_and_get_narrow_intervals():
    random, in_a = np.random.default_rng(0), np.arange(60) % 2 == 0
    counts = random.poisson(random.gamma(1, 900, (1, 30)).repeat(2, 1) * np.where(in_a, 1.2, 1))
    data = counts, [10**5] * 60, in_a, {"work": np.arange(60) // 2}
    assert run(*data).table["p"].item() > 0.2
    row = run(*data, within="work").table.iloc[0]
    assert row["p"] < 0.001
    assert 0.2 < row["log_ratio_low"] < np.log2(1.2) < row["log_ratio_high"] < 0.33


def test_several_columns_make_strata_together():
    counts, lengths = example(7)
    columns = {"one": STRATA > 0, "two": STRATA > 1}
    together = run(counts, lengths, IN_A, columns, within=["one", "two"])
    np.testing.assert_allclose(together.table["z"], in_strata(counts, lengths).table["z"])


def test_texts_that_no_stratum_can_use_are_named():
    counts, lengths = example(8, 15)
    columns = {"genre": [*map(str, STRATA), "9", "9", ""]}
    result = run(counts, lengths, np.append(IN_A, [True] * 3), columns, within="genre")
    assert "Left out with no genre (1): 14." in result.summary
    assert "Left out, as their genre holds one group only (2): 12, 13." in result.summary
    expected = in_strata(counts[:, :12], lengths[:12]).table
    pd.testing.assert_frame_equal(result.table, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"within": "side"}, "No side holds both a and b"),
        ({"within": "year"}, "year:20"),
        ({"within": "genre", "test": "welch"}, "welch test cannot compare within strata"),
        ({"within": "pair"}, "1 text that can be compared"),
        ({"within": "side:5"}, "a column of numbers"),
        ({"within": "year:0"}, "width above 0"),
        ({"where": "year:5=0..7"}, "no bin '0..7'"),
        ({"within": "age"}, "no metadata column 'age'"),
        ({"within": [STRATA]}, "names columns"),
        ({"unit": "side"}, "has 1 unit.*--unit none"),
        ({"unit": list(STRATA)}, "names a column"),
    ],
)
def test_a_design_that_cannot_be_answered_is_refused(options, message):
    columns = {"side": np.where(IN_A, "x", "y"), "year": np.arange(12), "genre": STRATA}
    with pytest.raises(gb.GpuburstError, match=message):
        run(*example(0), IN_A, columns | {"pair": [0, *range(11)]}, **options)


def test_too_few_pairs_and_tests_that_ignore_strata_get_warnings():
    data = *example(0, 8), np.arange(8) % 2 == 0, {"pair": np.arange(8) // 2}
    warnings = " ".join(run(*data, within="pair", test=["permutation", "llr"]).summary)
    assert "in 4 strata are too small for any word to be significant" in warnings
    assert "under 0.12" in warnings
    assert "--within has no effect on llr" in warnings


@pytest.mark.parametrize(
    ("cells", "name", "expected"),
    [
        (
            [1839, 1840, 1859, 1860],
            "x:20",
            ["1820..1839", "1840..1859", "1840..1859", "1860..1879"],
        ),
        ([0.3, 0.29, -0.05, 0.1], "x:0.1", ["0.3..0.4", "0.2..0.3", "-0.1..0", "0.1..0.2"]),
        (["5", "NA", "", "-1"], "X : 10", ["0..9", "", "", "-10..-1"]),
    ],
)
def test_bins(cells, name, expected):
    table = gb.show([["a"]] * 4, word="a", metadata=pd.DataFrame({"x": cells}), by=name).table
    assert table["group"].tolist() == expected


def test_bins_serve_wherever_a_column_is_named():
    counts, lengths = example(0)
    options = {"lengths": lengths, "metadata": pd.DataFrame({"year": np.arange(1890, 1914, 2)})}
    result = gb.compare(counts.T, by="year:100", unit="year:4", where="year:10<1910", **options)
    assert result.settings["groups"] == ["1800..1899", "1900..1999"]
    assert result.settings["tokens"] == [lengths[:5].sum(), lengths[5:10].sum()]
    assert result.settings["unit"] == "year:4"


def test_the_default_correction_weighs_words_by_their_effective_texts():
    counts, lengths = example(9, 60, 200)
    counts[::9, :30] *= 3
    result = run(counts, lengths, np.arange(60) < 30, {}, test=["permutation", "llr"])
    table, weights = result.table, exact.effective_units(counts / lengths)
    expected = stats.false_discovery_control(np.minimum(table["p"] * weights.mean() / weights, 1))
    assert 10 < table["significant"].sum() < 40
    assert table["significant"].tolist() == (expected <= 0.05).tolist()
    is_found = table["significant"]
    np.testing.assert_allclose(table["p_adjusted"][is_found], expected[is_found])
    np.testing.assert_allclose(
        table["p_adjusted_llr"], stats.false_discovery_control(table["p_llr"])
    )
    assert result.settings["correction"] == "weighted"


def test_no_weight_makes_a_large_p_significant():
    p, weights = np.array([0.9, 0.02] + [1e-9] * 98), np.array([90, 0.2] + [0.1] * 98)
    assert adjust_weighted(p, weights, 0.05)[:2] == pytest.approx([0.9, 0.1 * 100 / 99])


def test_words_that_tie_in_p_are_in_order_of_z():
    random, in_a = np.random.default_rng(0), np.arange(80) < 40
    counts = random.poisson(random.uniform(20, 90, (30, 1)) * np.where(in_a, 2, 1))
    table = gb.compare(counts.T, lengths=[10**5] * 80, by=in_a).table
    assert table["p"].nunique() == 1
    assert table["z"].abs().is_monotonic_decreasing


@pytest.mark.parametrize("lacking", [0, 1])
def test_a_word_that_a_group_lacks(lacking):
    """The group is so small that half an occurrence there would be the higher rate."""
    counts, in_a = np.zeros((2, 206), int), (np.arange(206) < 6) ^ bool(lacking)
    counts[0, 6:], counts[1, -1] = 2, 5
    table = run(counts, [1000] * 206, in_a, {}, word=["0", "1"]).table
    ends = table[["log_ratio_low", "log_ratio", "log_ratio_high"]].to_numpy()
    unbounded, ratio, bounded = (-ends[:, ::-1] if lacking else ends).T
    assert unbounded.tolist() == [-np.inf, -np.inf]
    assert ratio.tolist() == pytest.approx([np.log2(0.5 / 12), -1])
    assert bounded[0] == pytest.approx(np.log2(3 / 12), abs=0.01)
    assert bounded[1] > 0
