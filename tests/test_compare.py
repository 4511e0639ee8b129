import math
from collections import Counter

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import gpuburst as gb
from gpuburst.engine import scheduler
from gpuburst.engine.devices import Cpu

PLAIN = {"by": "group", "test": "permutation-plain", "min_count": 1}


def by_word(result, n_words):
    return result.table.set_index("word").loc[[f"w{word}" for word in range(n_words)]]


def random_counts(random, n_words, n_texts):
    counts = random.poisson(np.geomspace(0.1, 4, n_words)[:, None], (n_words, n_texts))
    counts[np.arange(n_words), random.integers(0, n_texts, n_words)] += 1
    return counts


@settings(max_examples=15)
@given(
    size_a=st.integers(2, 6),
    size_b=st.integers(2, 6),
    seed=st.integers(0, 999),
    short=st.booleans(),
)
def test_the_plain_test_matches_exact_arithmetic(corpus_of, size_a, size_b, seed, short):
    random, n_texts = np.random.default_rng(seed), size_a + size_b
    in_a = random.permutation(n_texts) < size_a
    lengths = random.choice([60, 90, 180], n_texts) * np.where(in_a & short, 1, 4)
    counts = random_counts(random, 8, n_texts)
    corpus = corpus_of(counts, lengths, np.where(in_a, "a", "b"))
    result = gb.compare(corpus, resamples=150, seed=seed, **PLAIN)
    splits = naive.permutations(seed, 150, n_texts, size_a)
    hits = [naive.exceedances(naive.mean_difference, row, lengths, in_a, splits) for row in counts]
    assert by_word(result, 8)["p"].tolist() == ((1 + np.array(hits)) / 151).tolist()


def test_adaptive_plain_p_values_agree_with_enumeration(corpus_of):
    counts = random_counts(np.random.default_rng(0), 10, 11)
    lengths, in_a = np.array([80, 160] * 5 + [80]), np.arange(11) < 4
    result = gb.compare(corpus_of(counts, lengths, "aaaabbbbbbb"), **PLAIN)
    splits = naive.all_splits(11, 4)
    hits = [naive.exceedances(naive.mean_difference, row, lengths, in_a, splits) for row in counts]
    np.testing.assert_allclose(by_word(result, 10)["p"], np.array(hits) / len(splits), atol=0.015)


@pytest.mark.parametrize("n_texts", [500, 1100])
def test_a_word_that_occurs_once_gets_its_groups_share(corpus_of, n_texts):
    counts, small = np.eye(1, n_texts, dtype=int), n_texts // 25
    corpus = corpus_of(counts, [7] * n_texts, "a" * small + "b" * (n_texts - small))
    assert by_word(gb.compare(corpus, **PLAIN), 1)["p"].item() == pytest.approx(0.04, abs=0.006)
    twice = by_word(gb.compare(corpus, by="group", min_count=1), 1)["p"].item()
    assert twice == pytest.approx(0.08, abs=0.012)


def test_equal_frequencies_give_p_of_one(corpus_of):
    lengths = np.array([30, 60, 90, 210, 330, 390])
    table = gb.compare(corpus_of(lengths[None] // 3, lengths, "ababab"), by="group").table
    assert table["p"].tolist() == [1, 1]
    assert table["favours"].tolist() == ["", ""]


def test_the_columns(corpus_of):
    counts = np.array([[0, 0, 0, 0, 8], [4, 6, 1, 0, 2]])
    corpus = corpus_of(counts, [20, 20, 20, 20, 20 * 4], "aabbb")
    table = by_word(gb.compare(corpus, by="group"), 2)
    expected = {
        "count": [8, 13], "statistic": [-1e5 / 3, 225_000],
        "count_a": [0, 10], "count_b": [8, 3], "texts_a": [0, 2], "texts_b": [1, 2],
        "per_million_a": [0, 250_000], "per_million_b": [8e6 / 120, 25_000],
        "mean_per_million_a": [0, 250_000], "mean_per_million_b": [1e5 / 3, 25_000],
        "log_ratio": [np.log2(0.5 / 40 / (8 / 120)), np.log2(10)],
        "dp_norm": [0.5 / 0.875, (10 / 13 - 0.25) / 0.875],
    }  # fmt: skip
    for name, values in expected.items():
        assert table[name].tolist() == pytest.approx(values), name
    assert table["favours"].tolist() == ["b", "a"]


@pytest.fixture
def planted(corpus_of):
    counts = random_counts(np.random.default_rng(0), 300, 40)
    counts[0, :20] += 9
    return corpus_of(counts, [700] * 40, "a" * 20 + "b" * 20)


def test_the_floor_does_not_decide_the_result(planted):
    with pytest.warns(gb.GpuburstWarning, match="floor"):
        assert not gb.compare(planted, by="group", resamples=999).table["significant"].any()
    table = gb.compare(planted, by="group").table
    assert table.loc[0, ["word", "significant"]].tolist() == ["w0", True]
    assert table["p"].is_monotonic_increasing
    table = gb.compare(planted, by="group", correction="bh").table
    np.testing.assert_allclose(table["p_adjusted"], stats.false_discovery_control(table["p"]))


def test_the_summary_counts_what_the_cap_left_undecided(planted):
    summary = gb.compare(planted, by="group", max_resamples=12_000, alpha=0.001).summary
    assert any(line.startswith("Left undecided by the cap of 12,000") for line in summary)
    assert not any(line.endswith("resamples: 0.") for line in summary)


def test_a_seed_gives_one_result_however_the_work_is_split(planted, monkeypatch):
    expected = gb.compare(planted, by="group", workers=1, seed=3).table
    assert not gb.compare(planted, by="group", seed=4).table["p"].equals(expected["p"])
    monkeypatch.setattr(Cpu, "budget", 4096)
    monkeypatch.setattr(scheduler, "SHORTEST_TASK_SECONDS", 1e-9)
    pd.testing.assert_frame_equal(
        gb.compare(planted, by="group", workers=7, seed=3).table, expected
    )


def test_fixed_resamples_do_not_depend_on_the_other_words(planted):
    few, every = (
        gb.compare(planted, by="group", resamples=500, min_count=count).table.set_index("word")["p"]
        for count in (60, 1)
    )
    pd.testing.assert_series_equal(few, every[few.index])


def test_the_guard_keeps_the_false_positive_rate_when_lengths_differ(corpus_of):
    random, lengths = np.random.default_rng(0), np.repeat([300, 9000], 25)
    counts = random.poisson(lengths * 1.2e-4, (600, 50))
    result = gb.compare(corpus_of(counts, lengths, "a" * 25 + "b" * 25), by="group")
    assert (result.table["p"] <= 0.05).mean() <= 0.06
    in_a = np.arange(50) < 25
    observed = (counts / lengths) @ np.where(in_a, 1 / 25, -1 / 25)
    unguarded = (
        np.abs(gb.resample(counts / lengths, in_a, resamples=999)) >= np.abs(observed)[:, None]
    )
    assert (unguarded.mean(axis=1) <= 0.05).mean() > 0.2


def test_tiny_groups_get_a_warning(corpus_of):
    corpus = corpus_of(np.array([[9, 9, 9, 0, 0, 0]]), [20] * 6, "aaabbb")
    with pytest.warns(gb.GpuburstWarning, match="too small for any word.*0.1"):
        gb.compare(corpus, by="group")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resamples": 0}, "--resamples"),
        ({"resamples": 9, "max_resamples": 9}, "Drop --max-resamples"),
        ({"alpha": 5}, "--alpha"),
        ({"seed": -1}, "--seed"),
        ({"workers": 0}, "--workers"),
        ({"device": "tpu"}, "--device"),
        ({"min_count": 10**9}, "Lower --min-count"),
        ({"keep_case": True}, "--keep-case does not apply"),
        ({"colour": 1}, "no option 'colour'"),
    ],
)
def test_bad_options(planted, options, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.compare(planted, by="group", **options)


def test_eltec_finds_her(eltec):
    table = gb.compare(eltec, by="author-gender", unit="none").table
    assert round(len(table), -3) == 37_000
    assert table.loc[0, ["word", "favours", "significant"]].tolist() == ["her", "F", True]
    assert table.loc[0, "p"] < 1e-4


def test_eltec_agrees_with_a_naive_reading_and_a_matrix_product(data, eltec):
    files = sorted((data / "eltec/novels").iterdir())
    counters = [Counter(naive.tokens(naive.tei_body(file))) for file in files]
    genders = pd.read_csv(data / "eltec/metadata.tsv", sep="\t", index_col="filename")[
        "author-gender"
    ]
    in_a = np.array([genders[file.stem] == "F" for file in files])
    options = {"test": "permutation-plain", "unit": "none", "resamples": 999}
    table = gb.compare(eltec, by="author-gender", **options).table
    counts = pd.DataFrame(counters).fillna(0).T
    lengths, counts = counts.sum().to_numpy(), counts[counts.sum(axis=1) >= 5]
    assert set(counts.index) == set(table["word"])
    counts = counts.loc[table["word"]].to_numpy()
    np.testing.assert_array_equal(counts @ in_a, table["count_a"])
    labels = np.column_stack([in_a, naive.permutations(0, 999, 99, 51).T])
    distances = np.abs(counts / lengths @ (labels / 51 - (1 - labels) / 48))
    hits = (distances[:, 1:] >= distances[:, :1] * (1 - 1e-12)).sum(axis=1)
    # The rounding margin may add a near tie, and never loses one.
    surplus = np.round(table["p"] * 1000 - 1) - hits
    assert surplus.min() == 0
    assert (surplus > 0).mean() < 0.005


def test_a_word_that_goes_on_with_few_texts_dealt_nears_its_exact_p():
    # The word is in 11 of the 20 texts of A and in none of B's 20, which is hypergeometric.
    counts = np.zeros((40, 2), int)
    counts[9:20, 0] = 1
    counts[:, 1] = 50 - counts[:, 0]
    options = {"by": [0] * 20 + [1] * 20, "vocabulary": ["rare", "rest"], "word": "rare"}
    exact = 2 * math.comb(20, 11) / math.comb(40, 11)
    rows = [gb.compare(counts, seed=seed, **options).table.iloc[0] for seed in range(60)]
    assert np.median([row["resamples"] for row in rows]) > 9_999
    assert np.mean([row["p"] for row in rows]) == pytest.approx(exact, rel=0.25)
