"""`compare` and `burstiness` beside their baselines, on few long, many middling and short texts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import gpuburst as gb
from benchmarks import inputs, word_baselines
from benchmarks.baselines import on_all_cores
from benchmarks.timing import Row, best_time
from gpuburst.analyses.compare import overall
from gpuburst.analyses.compare.sampling import make_sample
from gpuburst.analyses.design.grouping import group_texts
from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.word_tests import TESTS
from gpuburst.analyses.word_tests.base import Plan, Sample
from gpuburst.analyses.word_tests.gaps import fit_weibull
from gpuburst.core.arrays import Array, spans
from gpuburst.engine.devices import usable_cpus
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.occurrences import Ragged, gaps_between

SHAPES = ("long", "middling", "short")
MOST_DENSE_VALUES = 30_000_000


@cache
def sample_of(shape: str, min_count: int = 5) -> Sample:
    path, groups = inputs.corpus(shape)
    texts = Texts.of(gb.open(path))
    grouped = group_texts(texts, groups["by"], groups.get("groups"), None)
    return make_sample(Engine("cpu"), grouped, None, [], min_count)[1]


def in_order(table: pd.DataFrame, sample: Sample) -> pd.DataFrame:
    return table.set_index("word").loc[sample.texts.vocabulary.take(sample.words).to_pylist()]


def compare(shape: str, device: str, **options: Any) -> tuple[str, float, Array]:
    """What was done, how long it took, and the p-values in the order of `sample_of`."""
    (path, groups), sample = inputs.corpus(shape), sample_of(shape, options.get("min_count", 5))
    unit = {"unit": "none"} if options else {}  # as in the baselines, but for the default call
    call = partial(gb.compare, path, device=device, quiet=True, **groups, **unit, **options)
    seconds, result = best_time(call, 1)
    p = in_order(result.table, sample)["p"].to_numpy()
    most = result.table["resamples"].max()
    work = [
        f"`{options.get('test', 'permutation')}`",
        f"{len(p):,} words in {len(sample.lengths):,} texts",
        *[f"{'' if 'resamples' in options else 'adaptive, up to '}{most:,} resamples"]
        * int(most > 0),
        *[f"unit `{result.settings['unit']}`"] * bool(result.settings["unit"]),
    ]
    return ", ".join(work), seconds, p


def check_monte_carlo(p: Array, expected: Array, resamples: int) -> None:
    """Other random numbers give these p-values up to an error. float32 adds a few near ties."""
    error = (p - expected) * np.sqrt(resamples)
    assert np.quantile(error, 0.002) > -3.5
    assert np.quantile(error, 0.998) < 3.5


def table_seconds(sample: Sample, p: Array) -> float:
    """What a baseline needs after its p-values, to give the same table."""
    args = sample.counts[sample.words], sample.lengths, sample.design.in_a, p
    return best_time(partial(word_baselines.table, *args), 0.2)[0]


def frequencies_of(sample: Sample) -> Any:
    """Where the products start from: float32, and dense if that fits."""
    matrix = (sample.counts[sample.words] / sample.lengths).astype(np.float32).tocsr()
    return matrix.toarray() if np.prod(matrix.shape) <= MOST_DENSE_VALUES else matrix


@cache
def overall_seconds(shape: str) -> float:
    """What a baseline needs for the overall test, which every call of `compare` runs."""
    sample = sample_of(shape)
    args = frequencies_of(sample), sample.design.in_a, overall.RESAMPLES, overall.MOST_WORDS
    seconds, expected = best_time(partial(word_baselines.overall_p, *args), 0.3)
    assert abs(overall.overall_p(sample, 0) - expected) < 0.06
    return seconds


def _product(shape: str, test: str, min_count: int) -> tuple[str, float, Array, int]:
    """The baseline's name, its time for 9,999 resamples and the table, and its p of so many."""
    sample = sample_of(shape, min_count)
    is_dense = isinstance(matrix := frequencies_of(sample), np.ndarray)
    resamples = 9_999 if is_dense else 256
    args = matrix, sample.design.in_a, resamples, getattr(word_baselines, f"{test}_weights")
    slow, p = best_time(partial(word_baselines.product_p, *args), 1)
    name = "float32 product, 9,999" if is_dense else "sparse float32 product, scaled to 9,999"
    return name, slow * 9_999 / resamples + table_seconds(sample, p), p, resamples


def _fixed_resamples(device: str, test: str, weights: str) -> Iterator[Row]:
    for shape in SHAPES:
        work, seconds, p = compare(shape, device, test=test, resamples=9_999, min_count=1)
        name, slow, expected, resamples = _product(shape, weights, 1)
        check_monte_carlo(p, expected, resamples)
        yield Row(work, seconds, name, slow, 10)


def default_compare(device: str) -> Iterator[Row]:
    """The whole call does more than the baseline, so only their order of the words can agree."""
    for shape in SHAPES:
        work, seconds, _ = compare(shape, device)
        name, slow, expected, _ = _product(shape, "permutation", 5)
        p, common = compare(shape, device, test="permutation")[2], sample_of(shape).spread >= 50
        assert stats.spearmanr(p[common], expected[common]).statistic > 0.8
        yield Row(work, seconds, name, slow, 4)


def permutations(device: str) -> Iterator[Row]:
    yield from _fixed_resamples(device, "permutation-plain", "permutation")


def bootstrap(device: str) -> Iterator[Row]:
    yield from _fixed_resamples(device, "bootstrap", "bootstrap")


def _closed_form(device: str, shape: str, test: str) -> Iterator[Row]:
    """The whole call, and then the p-values alone, where both sides start from memory."""
    work, seconds, p = compare(shape, device, test=test)
    sample = replace(sample_of(shape), engine=Engine(device, quiet=True))
    some = slice(0, None, 1 + len(p) * len(sample.lengths) // MOST_DENSE_VALUES)
    dense = sample.counts[sample.words[some]].toarray() / sample.lengths
    slow, expected = best_time(partial(word_baselines.scipy_p, test, dense, sample.design.in_a), 1)
    np.testing.assert_allclose(p[some], expected, rtol=1e-6, atol=1e-300)
    slow *= len(p) / len(dense)
    name = "SciPy on dense blocks" + ", scaled" * (len(dense) < len(p))
    yield Row(work, seconds, name, slow + table_seconds(sample, p) + overall_seconds(shape), 5)
    plan = Plan(0, 0.05, "bh", None, None)
    seconds, _ = best_time(lambda: TESTS[test].run(replace(sample), plan), 0.3)
    yield Row("the same, p-values alone", seconds, name, slow, 5)


def closed_forms(device: str) -> Iterator[Row]:
    for test in ("welch", "wilcoxon"):
        for shape in SHAPES:
            yield from _closed_form(device, shape, test)


def other_tests(device: str) -> Iterator[Row]:
    """Those that have no target of their own, on the long texts."""
    sample = sample_of("long")
    counts, tokens = sample.moments.counts, sample.tokens
    dense = sample.counts[sample.words].toarray() / sample.lengths
    for test in ("bootstrap-normal", "chi2", "llr", "fisher"):
        work, seconds, p = compare("long", device, test=test)
        step = 200 if test == "fisher" else 1
        baseline = partial(word_baselines.token_p, test, counts[:, ::step], tokens)
        if test == "bootstrap-normal":
            baseline = partial(word_baselines.scipy_p, test, dense, sample.design.in_a)
        slow, expected = best_time(baseline, 0.3)
        np.testing.assert_allclose(p[::step], expected, rtol=1e-4, atol=1e-290)
        slow = slow * max(1, step / usable_cpus()) + table_seconds(sample, p)
        slow += overall_seconds("long")
        yield Row(work, seconds, "SciPy" + ", scaled" * (step > 1), slow, 2)
    yield Row(*compare("long", device, test="bootstrap-separate", resamples=9_999)[:2])
    yield Row(*compare("long", device, test="iat-separate", resamples=999)[:2])
    work, seconds, _ = compare("long", device, correction="max-t", resamples=9_999)
    yield Row(f"{work}, `max-t`", seconds)


def gaps_of(sample: Sample, is_shuffled: bool = True) -> Ragged:
    order = np.arange(len(sample.lengths))
    order = np.random.default_rng(0).permutation(order) if is_shuffled else order
    return gaps_between(sample.texts.positions(sample.words, order), sample.lengths.sum())


def _gap_test(device: str, shape: str, test: str, resamples: int = 999) -> Row:
    """The baseline runs on some of the words, and is scaled by their occurrences."""
    work, seconds, p = compare(shape, device, test=test, resamples=resamples)
    sample = sample_of(shape)
    gaps, counts_a = gaps_of(sample), sample.moments.counts[0]
    fits, step = fit_weibull(sample.engine, gaps), 2 + gaps.sizes.sum() // 150_000
    some = np.argsort(-gaps.sizes)[step // 2 :: step]
    some = some[np.isfinite(fits[0, some])]

    def hits(word: int) -> int:
        own = gaps.select(np.array([word])).values.astype(np.int64)
        data = (own,) if test == "iat" else (fits[:, word], len(own))
        count = word_baselines.shuffle_hits if test == "iat" else word_baselines.weibull_hits
        batches = spans(0, resamples, max(1, word_baselines.VALUES_IN_CACHE // len(own)))
        return sum(count(*data, counts_a[word], sample.tokens, len(batch)) for batch in batches)

    slow, found = best_time(partial(on_all_cores, hits, some), 0)
    # The baseline keeps one order of the texts, which moves single words but not their mean.
    assert abs(np.mean(p[some] - (1 + np.array(found)) / (1 + resamples))) < 0.02
    name, target = ("`permuted`", 40) if test == "iat" else ("`weibull`", 10)
    scale = gaps.sizes.sum() / gaps.sizes[some].sum()
    return Row(
        work, seconds, f"{name} and `cumsum`, scaled", slow * scale + overall_seconds(shape), target
    )


def gap_tests(device: str) -> Iterator[Row]:
    for test in ("iat", "iat-weibull"):
        yield from (_gap_test(device, shape, test) for shape in SHAPES)


def burstiness(device: str) -> Iterator[Row]:
    for shape in SHAPES:
        seconds, result = best_time(
            partial(gb.burstiness, inputs.corpus(shape)[0], device=device), 1
        )
        sample = sample_of(shape)
        gaps, beta = gaps_of(sample, is_shuffled=False), in_order(result.table, sample)["beta"]
        some = np.argsort(-gaps.sizes)[len(beta) // 200 :: len(beta) // 100]
        each = [gaps.select(np.array([word])).values for word in some]
        slow, expected = best_time(lambda: [stats.weibull_min.fit(x, floc=0)[0] for x in each], 0)  # noqa: B023
        np.testing.assert_allclose(beta.iloc[some], expected, rtol=1e-3)
        work = f"`burstiness`, {len(beta):,} words in {len(sample.lengths):,} texts"
        scale = len(beta) / len(some) / usable_cpus()  # as if a process ran on each core
        yield Row(work, seconds, "`weibull_min.fit`, scaled", slow * scale, 100)


BENCHMARKS = (
    default_compare,
    permutations,
    bootstrap,
    closed_forms,
    other_tests,
    gap_tests,
    burstiness,
)
