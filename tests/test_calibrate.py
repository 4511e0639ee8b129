import itertools
import math
import subprocess
import sys
from collections import Counter
from contextlib import nullcontext

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import gpuburst as gb
from gpuburst.analyses.calibrate import trials
from gpuburst.analyses.calibrate.closed_forms import CLOSED_FORMS
from gpuburst.analyses.calibrate.cutting import choose_sizes
from gpuburst.analyses.calibrate.splits import NULLS, Null, Words
from gpuburst.analyses.calibrate.tallies import LEVELS
from gpuburst.analyses.word_blocks import word_keys
from gpuburst.analyses.word_tests import TESTS
from gpuburst.engine.devices import Cpu
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.occurrences import Ragged
from gpuburst.kernels.pvalues import distinct_in_rows
from gpuburst.stats import uniformity
from gpuburst.stats.text_tests import t_p

HERE = Engine.within(Cpu())


@pytest.fixture(scope="module")
def texts():
    """24 texts of 300 tokens, each with rates of its own."""
    random = np.random.default_rng(0)
    rates = random.dirichlet(30 / np.arange(1, 31) ** 1.2, 24)
    return [[f"w{n}" for n in random.choice(30, 300, p=own)] for own in rates]


def one_word(*positions):
    places = Ragged(np.array([0, len(positions)]), np.array(positions, np.uint32))
    return Words(places, np.array([7], np.uint64))


def layouts(null, words, splits):
    """The first word's positions in each split, and its counts by text."""
    sample = null.sample(HERE, words, range(splits))
    starts, values = sample.texts.positions(np.arange(splits), np.arange(null.n_texts))
    return [tuple(x.tolist()) for x in np.split(values, starts[1:-1])], sample


def pvalues(result):
    table = result.pvalues
    return table["p"].to_numpy().reshape([table[name].nunique() for name in table.columns[:4]])


def dealt(positions, lengths):
    for order in itertools.permutations(range(4)):
        moved = ((order[x // 10], x % 10) for x in positions)
        yield [sum(lengths[:text]) + x for text, x in moved if x < lengths[text]]


def rotated(gaps):
    for order, start in itertools.product(itertools.permutations(gaps), range(40)):
        yield from dealt(((start + np.cumsum(order)) % 40).tolist(), [10] * 4)


@pytest.mark.parametrize(
    ("name", "positions", "outcomes"),
    [
        ("texts", [0, 3, 12, 39], dealt([0, 3, 12, 39], [10] * 4)),
        ("lengths", [0, 3, 12, 39], dealt([0, 3, 12, 39], [1, 1, 10, 10])),
        ("gaps", [0, 3, 12], rotated([3, 9, 28])),
        ("words", [5, 6], itertools.combinations(range(40), 2)),
    ],
)
def test_each_null_has_its_enumerated_distribution(name, positions, outcomes):
    expected = Counter(tuple(sorted(each)) for each in outcomes)
    found, sample = layouts(Null(name, 4, 10, seed=1), one_word(*positions), 8000)
    ends = np.cumsum(sample.lengths)
    counts = [np.bincount(ends.searchsorted(x, side="right"), minlength=4) for x in found]
    np.testing.assert_array_equal(sample.counts.toarray(), counts)
    found = Counter(found)
    assert found.keys() == expected.keys()
    shares = np.array(list(expected.values())) / expected.total()
    assert stats.chisquare([found[each] for each in expected], 8000 * shares).pvalue > 0.001


def test_a_word_can_fill_the_corpus():
    for name in ("texts", "gaps", "words"):
        assert set(layouts(Null(name, 4, 3, 0), one_word(*range(12)), 5)[0]) == {tuple(range(12))}


@pytest.mark.parametrize("name", NULLS)
def test_pvalues_are_those_of_compare_on_the_same_split(texts, name):
    options = {"word": "w3", "test": list(TESTS), "resamples": 2999}
    found = pvalues(gb.calibrate(texts, null=name, splits=3, pvalues=True, **options))[0, :, 0]
    words = one_word(*np.flatnonzero(np.ravel(texts) == "w3"))
    words = words._replace(keys=word_keys(pa.array(["w3"]), 0))
    null = Null(name, 24, 300, 0)
    places, sample = layouts(null, words, 3)
    for split, own in enumerate(places):
        tokens = np.where(np.isin(np.arange(sample.lengths.sum()), own), "w3", "other")
        parts = [part.tolist() for part in np.split(tokens, np.cumsum(sample.lengths)[:-1])]
        with pytest.warns(gb.GpuburstWarning) if name == "lengths" else nullcontext():
            table = gb.compare(
                parts,
                by=~sample.design.in_a,
                seed=null.resampling_seed(split),
                correction="none",
                **options,
            ).table
        for test, p in zip(TESTS, found[:, split], strict=True):
            expected = table.get(f"p_{test}", table["p"]).item()
            # The gap tests draw from a stream that belongs to the word's spelling.
            assert p == pytest.approx(expected, 1e-9, 0.08 * (TESTS[test].unit == "gap")), test


@pytest.mark.parametrize(("n_texts", "length"), [(4, 3), (30, 50), (100_000, 2), (6, 90_000)])
def test_closed_forms_of_all_deals_equal_those_of_each(monkeypatch, n_texts, length):
    random = np.random.default_rng(0)
    counts = random.multinomial(length - 1, random.dirichlet([9, 3, 0.3], n_texts))
    matrix = np.column_stack([counts, np.ones(n_texts, int)])
    options = {"test": list(CLOSED_FORMS), "splits": 20, "min_count": 1, "pvalues": True}
    together = pvalues(gb.calibrate(matrix, n_texts=n_texts, **options))
    monkeypatch.setattr(trials, "CLOSED_FORMS", {})
    each = pvalues(gb.calibrate(matrix, n_texts=n_texts, **options))
    np.testing.assert_allclose(together, each, rtol=1e-6, atol=1e-40)


def test_the_tables_follow_from_the_pvalues_by_scipy(texts):
    options = {"test": ["welch", "llr", "permutation"], "null": ["texts", "words"], "splits": 100}
    result = gb.calibrate(texts, min_count=[100, 10], pvalues=True, **options)
    totals = Counter(itertools.chain(*texts))
    assert len(result.table) == 12
    assert 0 < result.table["rejected"].mean() < 1
    for row in result.table.itertuples():
        own = result.pvalues.query("null == @row.null and test == @row.test")
        p = own.pivot(index="word", columns="split", values="p")
        p = p[[totals[word] >= row.min_count for word in p.index]]
        assert row.words == sum(count >= row.min_count for count in totals.values())
        words = result.words.query(
            "null == @row.null and test == @row.test and min_count == @row.min_count"
        ).set_index("word")
        for column, distance, side in (
            ("rejected", "ks", "two-sided"),
            ("anticonservative", "ks_anticonservative", "greater"),
        ):
            tested = stats.ks_1samp(p, stats.uniform.cdf, alternative=side, axis=1)
            assert getattr(row, column) == np.mean(tested.pvalue * len(p) * 3 <= 0.01)
            np.testing.assert_allclose(words[distance][p.index], tested.statistic, atol=1e-12)
        histogram = result.histograms.loc[row.null, row.test, row.min_count].cumsum() / p.size
        for name, level in LEVELS.items():
            by_split = (p <= level).mean()
            assert getattr(row, f"false_positive_{name}") == pytest.approx(by_split.mean())
            assert getattr(row, f"false_positive_{name}_se") == pytest.approx(by_split.sem())
            assert histogram[level] == pytest.approx(by_split.mean())


@pytest.mark.parametrize("n", [2, 10, 100, 500, uniformity.MOST_EXACT + 1])
def test_critical_distances_have_their_level(n):
    both, one = uniformity.critical_distances(n, 0.01)
    assert [stats.kstwo.sf(both, n), stats.ksone.sf(one, n)] == pytest.approx([0.01] * 2, 1e-3)


def test_students_t_is_that_of_scipy():
    sizes = np.geomspace(1e-4, 1e3, 300)
    t, freedom = np.meshgrid([0, np.inf, *sizes, *-sizes], np.geomspace(1, 1e9, 200))
    t, freedom = t.ravel(), freedom.ravel()
    expected = 2 * stats.t.sf(np.abs(t), freedom)
    np.testing.assert_allclose(t_p(t, freedom), expected, rtol=1e-10, atol=1e-300)
    assert t_p(t, freedom).max() == 1


@pytest.mark.parametrize(
    ("resamples", "level"), [(18, 0.05), (19, 0.01), (998, 0.001), (999, None)]
)
def test_levels_that_few_resamples_cannot_reach_are_named(texts, resamples, level):
    options = {"test": ["llr", "bootstrap"], "splits": 2, "word": "w0"}
    lines = gb.calibrate(texts, resamples=resamples, **options).summary
    found = [line for line in lines if "cannot reach" in line]
    assert [f"reach {level} in bootstrap." in line for line in found] == [True] * bool(level)


@given(st.lists(st.lists(st.integers(-5, 5) | st.just(2**62), min_size=7, max_size=7), min_size=1))
def test_distinct_keys_are_found_in_each_row(rows):
    keys = np.array(rows)
    cells, numbers = distinct_in_rows(keys)
    assert len(cells) == sum(len(set(row)) for row in rows)
    np.testing.assert_array_equal(keys.take(cells)[numbers], keys)
    assert (np.arange(len(rows)) == (cells // 7)[numbers].T).all()


def test_valid_tests_hold_their_level_and_others_do_not(texts):
    tests = ["permutation", "permutation-plain", "llr", "iat"]
    result = gb.calibrate(texts, test=tests, null="all", resamples=99)
    rates = result.table.query("min_count == 100").set_index(["null", "test"])["false_positive_05"]
    assert rates[:, "permutation"].between(0.002, 0.058).all()
    assert rates["words"].drop("permutation").between(0.03, 0.058).all()
    assert 0.035 < rates["gaps", "iat"] < 0.058
    assert rates["texts", "llr"] > 0.15
    assert "Too many false positives under texts: llr, iat." in result.summary


def test_gaps_longer_than_a_text_leave_the_groups_alike():
    texts = [["clump"] * 5 + ["rest"] * 5] * 20 + [["rest"] * 10] * 20
    table = gb.calibrate(texts, null="gaps", word="clump", test="permutation").table
    assert table["false_positive_05"].item() < 0.07


def test_a_seed_gives_one_result_however_the_work_is_cut(texts, monkeypatch):
    options = {"test": "all", "null": "all", "splits": 70, "resamples": 19, "pvalues": True}
    whole = gb.calibrate(texts, word=["w0", "w9", "w20"], workers=1, **options)
    alone = pvalues(gb.calibrate(texts, word="w9", **options))
    np.testing.assert_allclose(alone[:, :, 0], pvalues(whole)[:, :, 1], rtol=1e-12)
    assert (pvalues(gb.calibrate(texts, word="w9", seed=1, **options)) != alone).mean() > 0.7
    monkeypatch.setattr(trials, "ENTRIES_AT_ONCE", 30_000)
    monkeypatch.setattr(trials, "SHORTEST_JOB_SECONDS", 0)
    pieces = gb.calibrate(texts, word=["w0", "w9", "w20"], workers=3, **options)
    for name in ("table", "words", "histograms", "pvalues"):
        pd.testing.assert_frame_equal(getattr(pieces, name), getattr(whole, name), rtol=1e-12)


def test_a_checkpoint_is_replayed_and_refuses_other_work(texts, tmp_path):
    options = {"splits": 20, "checkpoint": tmp_path / "saved", "pvalues": True}
    first, again = (gb.calibrate(texts, workers=n, **options) for n in (1, 2))
    pd.testing.assert_frame_equal(first.pvalues, again.pvalues)
    pd.testing.assert_frame_equal(again.table, gb.calibrate(texts, splits=20).table)
    with pytest.raises(gb.GpuburstError, match="resamples"):
        gb.calibrate(texts, resamples=99, **options)


def test_the_gpu_gives_the_same_pvalues(gpu, texts):
    options = {"null": ["texts", "words"], "word": ["w5", "w9"], "splits": 3, "resamples": 99}
    tests = ["permutation", "welch", "iat"]
    on_gpu, on_cpu = (
        gb.calibrate(texts, test=tests, pvalues=True, device=device, **options)
        for device in ("gpu", "cpu")
    )
    assert on_gpu.settings["device"].startswith("gpu")
    np.testing.assert_allclose(pvalues(on_gpu), pvalues(on_cpu), rtol=1e-9)


def test_own_tests_and_statistics(texts):
    def welch(a, b, axis):
        return np.full(a.shape[:-1], 0.04)

    options = {"null": ["texts", "lengths"], "min_count": 200, "splits": 30, "pvalues": True}
    own, built_in = pvalues(
        gb.calibrate(texts, test=[stats.mannwhitneyu, "wilcoxon"], **options)
    ).swapaxes(0, 1)
    np.testing.assert_allclose(own, built_in)
    assert (gb.calibrate(texts, test=welch, **options).table["false_positive_05"] == 1).all()
    permuted = gb.calibrate(
        texts,
        statistic=lambda a, b, axis: a.mean(axis) - b.mean(axis),
        test="permutation",
        **options,
    )
    assert np.abs(np.diff(pvalues(permuted)[0], axis=0)).mean() < 0.04


def test_an_own_test_with_no_answer_is_named(texts):
    result = gb.calibrate(texts, test=lambda a, b, axis: a.sum(axis) * np.nan, splits=5)
    assert any("NaN" in line and "lambda" in line for line in result.summary)


def test_texts_are_drawn_and_cut():
    texts = [["kept"] * 5 + ["lost"] * n for n in range(7)] + [["short"], []]
    result = gb.calibrate(texts, text_length=5, min_count=[1, 31], splits=5)
    assert result.words[["word", "count"]].drop_duplicates().values.tolist() == [["kept", 30]]
    assert "Count thresholds that no word reaches (1): 31." in result.summary
    with pytest.raises(gb.GpuburstError, match=r"lost.*--text-length"):
        gb.calibrate(texts, text_length=5, word="lost")


@pytest.mark.parametrize(
    ("lengths", "sizes"),
    [
        ([2100] * 460 + [1900] * 40, (400, 2000)),
        ([100_000] * 100, (100, 8000)),
        ([20] * 100_000, (40_000, 20)),
        ([9, 5, 7, 8, 6, 0], (4, 5)),
    ],
)
def test_default_sizes_suit_the_corpus(lengths, sizes):
    assert choose_sizes(np.array(lengths), None, None) == sizes


def test_a_count_matrix_is_sampled_without_replacement():
    counts, options = np.full((400, 1), 30), {"text_length": 50, "splits": 2, "min_count": 1}
    word = gb.calibrate(counts, lengths=[100] * 400, **options).words.iloc[0]
    assert abs(word["count"] - 6000) < 4 * math.sqrt(400 * stats.hypergeom.var(100, 30, 50))
    assert gb.calibrate(counts, lengths=[50] * 400, **options).words["count"][0] == 12_000
    for request in ({"null": "gaps"}, {"test": "iat"}):
        with pytest.raises(gb.GpuburstError, match="positions"):
            gb.calibrate(counts, **request)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"null": "A"}, "Choose from texts, gaps"),
        ({"test": "t"}, "Choose from permutation"),
        ({"splits": 1}, "--splits"),
        ({"resamples": 0}, "--resamples"),
        ({"n_texts": 7}, "even"),
        ({"n_texts": 26}, "has 24 texts"),
        ({"text_length": 301}, "Lower --text-length to 300"),
        ({"min_count": 10**6}, "Lower --min-count"),
        ({"pvalues": "p.doc"}, "format"),
        ({"pvalues": True, "splits": 10**6, "test": "all"}, "keeps up to"),
    ],
)
def test_mistakes_are_explained(texts, options, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.calibrate(texts, **options)


def test_plots_show_the_tables(texts):
    result = gb.calibrate(texts, test=["welch", "llr"], splits=200)
    row = result.table.query("test == 'llr' and min_count == 20").iloc[0]
    _, bars, _, points = result.plot().figure.axes
    assert bars.patches[0].get_height() == pytest.approx(row["false_positive_05"])
    assert len(points.lines[-1].get_xdata()) == round(row["anticonservative"] * row["words"])
    line = result.plot(plt.subplots()[1]).lines[-1]
    assert np.interp(0.01, *line.get_data()) == pytest.approx(row["false_positive_01"])
    plt.close("all")


def test_the_command_writes_its_table_and_pvalues(texts, write, tmp_path):
    folder = write({f"{n:02}.txt": " ".join(text) for n, text in enumerate(texts)})
    table, raw = tmp_path / "table.csv", tmp_path / "p.tsv"
    options = f"--test llr --null gaps --splits 9 --min-count 99 -o {table} --pvalues {raw}"
    command = [sys.executable, "-m", "gpuburst", "calibrate", folder, *options.split()]
    subprocess.run(command, check=True, capture_output=True)
    expected = gb.calibrate(folder, test="llr", null="gaps", splits=9, min_count=99, pvalues=True)
    pd.testing.assert_frame_equal(pd.read_csv(table), expected.table, check_dtype=False)
    np.testing.assert_allclose(pd.read_csv(raw, sep="\t")["p"], expected.pvalues["p"])


def test_brown_gives_the_reference_values(brown):
    rates = {"chi2": 0.25, "llr": 0.27, "welch": 0.046, "wilcoxon": 0.05, "bootstrap-normal": 0.046}
    result = gb.calibrate(brown, test=list(rates), min_count=100)
    assert (result.settings["n_texts"], result.settings["text_length"]) == (400, 2000)
    table = result.table.set_index("test")
    assert table["rejected"][:2].between(0.85, 0.96).all()
    assert (table["rejected"][2:] < 0.06).all()
    assert table["false_positive_05"].to_dict() == pytest.approx(rates, rel=0.04)
