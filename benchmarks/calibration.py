"""`calibrate` beside the same study in vectorised NumPy and SciPy."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import special

import gpuburst as gb
from benchmarks import inputs, word_baselines
from benchmarks.baselines import on_all_cores
from benchmarks.timing import Row, best_time
from gpuburst.analyses.calibrate.cutting import choose_sizes, cut
from gpuburst.analyses.texts.collection import Texts
from gpuburst.core.arrays import Array, spans
from gpuburst.engine.devices import usable_cpus

CLOSED_FORMS = ["chi2", "llr", "welch", "wilcoxon", "bootstrap-normal"]
TABLE = {
    "test": [*CLOSED_FORMS, "permutation-plain", "iat", "iat-weibull"],
    "null": ["texts", "gaps", "words"],
    "resamples": 200,
}
SAMPLED_OCCURRENCES = 5000  # of each sampled word, over its splits


def closed_form_p(sums: Array, squares: Array, ranks: Array, ties: Array, shape: Array) -> Array:
    """From each group's sums of counts and of their squares, and the ranks of the first."""
    n, length = shape[0] // 2, shape[1]
    total, means = sums.sum(axis=0), sums / n
    difference, rest = np.abs(means[0] - means[1]), 2 * n * length - total
    chi2 = np.maximum(n * difference - 1, 0) ** 2 * (1 / total + 1 / rest)
    cells = special.xlogy(sums, 2 * sums / total)
    cells += special.xlogy(n * length - sums, 2 * (n * length - sums) / rest)
    errors = (squares - sums * means) / (n * (n - 1))
    freedom = (n - 1) * errors.sum(axis=0) ** 2 / (errors**2).sum(axis=0)
    pooled = squares.sum(axis=0) / (2 * n) - (total / (2 * n)) ** 2
    excess = np.maximum(np.abs(ranks - n * (2 * n + 1) / 2) - 0.5, 0)
    spread = n * n / 12 * (2 * n + 1 - ties / (2 * n * (2 * n - 1)))
    return np.array(
        [
            special.erfc(np.sqrt(chi2 / 2)),
            special.erfc(np.sqrt(np.maximum(cells.sum(axis=0), 0))),
            2 * special.stdtr(freedom, -difference / np.sqrt(errors.sum(axis=0))),
            special.erfc(excess / np.sqrt(2 * spread)),
            special.erfc(difference / np.sqrt(4 * pooled / n)),
        ]
    )


def ranked(counts: Array) -> tuple[Array, Array]:
    """Mid-ranks and the tie term of each row. Counting beats `rankdata` on small whole numbers."""
    width = counts.max() + 1
    cells = counts + width * np.arange(len(counts))[:, None]
    tied = np.bincount(cells.ravel(), minlength=len(counts) * width).reshape(-1, width)
    return (tied.cumsum(axis=1) - (tied - 1) / 2).ravel()[cells], (tied**3 - tied).sum(axis=1)


def fit_weibull(gaps: Array) -> Array:
    """Newton's method on all rows at once, which is far faster than `weibull_min.fit` on each."""
    logs = np.log(gaps / gaps.mean())
    shape = 1.28 / logs.std(axis=1)
    for _ in range(5):
        weights = np.exp(shape[:, None] * logs)
        centre, square = (np.average(x, 1, weights) for x in (logs, logs**2))
        shape += (1 / shape + logs.mean(axis=1) - centre) / (square - centre**2 + shape**-2)
    return np.column_stack([shape, (gaps ** shape[:, None]).mean(axis=1) ** (1 / shape)])


def one_word(shape: Array, splits: int, job: tuple[str, Array]) -> Array:
    """The p-values of the eight tests, in the order of `TABLE`, for each split."""
    (null, positions), (n_texts, length), random = job, shape, np.random.default_rng()
    tokens, count, resamples = n_texts * length, len(positions), TABLE["resamples"]

    def deal(places: Array) -> Array:
        orders = random.permuted(np.tile(np.arange(n_texts), (splits, 1)), axis=1)
        return np.take_along_axis(orders, places // length, 1) * length + places % length

    if null == "texts":
        places = deal(positions[None])
    elif null == "gaps":
        gaps = np.tile(np.diff(positions, append=positions[0] + tokens), (splits, 1))
        starts = random.integers(0, tokens, (splits, 1))
        places = deal((starts + random.permuted(gaps, axis=1).cumsum(axis=1)) % tokens)
    else:
        places = np.array([random.choice(tokens, count, False) for _ in range(splits)])
    cells = places // length + n_texts * np.arange(splits)[:, None]
    counts = np.bincount(cells.ravel(), minlength=splits * n_texts).reshape(splits, n_texts)
    groups, in_a = counts.reshape(splits, 2, -1), np.arange(n_texts) < n_texts // 2
    sums, squares, (ranks, ties) = groups.sum(axis=2).T, (groups**2).sum(axis=2).T, ranked(counts)
    closed = closed_form_p(sums, squares, ranks @ in_a, ties, shape)

    permuted = counts.astype(np.float32) @ word_baselines.permutation_weights(in_a, resamples).T
    observed = np.abs(sums[0] - sums[1])[:, None] - 0.5
    hits = np.zeros((3, splits))
    hits[0] = (np.abs(permuted) * (n_texts // 2) >= observed).sum(axis=1)
    joined = np.sort(deal(places))
    gaps, halves = np.diff(joined, append=joined[:, :1] + tokens), np.full(2, tokens // 2)
    for split, fit in enumerate(fit_weibull(gaps)):
        for batch in spans(0, resamples, max(1, word_baselines.VALUES_IN_CACHE // count)):
            rest = sums[0, split], halves, len(batch)
            hits[1, split] += word_baselines.shuffle_hits(gaps[split], *rest)
            hits[2, split] += word_baselines.weibull_hits(fit, count, *rest)
    return np.vstack([closed, (1 + hits) / (1 + resamples)])


def summarise(p: Array) -> Array:
    """Over the last axis: the two Kolmogorov-Smirnov distances, and three false-positive rates."""
    steps = np.sort(p) - np.arange(p.shape[-1]) / p.shape[-1]
    above = 1 / p.shape[-1] - steps.min(axis=-1)
    rates = ((p <= level).mean(axis=-1) for level in (0.05, 0.01, 0.001))
    return np.array([np.maximum(steps.max(axis=-1), above), above, *rates])


def _studied(shape: str) -> tuple[Any, Texts]:
    path = inputs.corpus(shape)[0]
    texts = Texts.of(gb.open(path))
    return path, cut(texts, *choose_sizes(texts.lengths, None, None), seed=0)


def _table(device: str, splits: int) -> Row:
    """The baseline takes a word from each doubling of the count, and is scaled by occurrences."""
    path, texts = _studied("middling")
    study = partial(gb.calibrate, path, device=device, quiet=True, **TABLE)
    study(splits=2, min_count=5000)  # compiles
    seconds, _ = best_time(partial(study, splits=splits), 0, fewest=1)
    words, shape = texts.choose_words([], 20), np.array([len(texts.lengths), texts.lengths[0]])
    positions = texts.positions(words, np.arange(len(texts.lengths)))
    order, slow = np.argsort(positions.sizes), 0.0
    for band in np.split(order, np.flatnonzero(np.diff(np.log2(positions.sizes[order]) // 1)) + 1):
        word = band[len(band) // 2]
        own = positions.select(np.array([word])).values.astype(np.int64)
        some = max(1, SAMPLED_OCCURRENCES // len(own))
        jobs = [(null, own) for null in TABLE["null"]] * usable_cpus()
        taken, p = best_time(partial(on_all_cores, partial(one_word, shape, some), jobs), 0, 1)
        slow += taken / usable_cpus() * splits / some * positions.sizes[band].sum() / len(own)
        if some >= 50:
            spelled = texts.vocabulary[words[word]].as_py()
            _check_alike(
                study(word=spelled, pvalues=True), np.dstack(np.split(np.array(p), len(p) // 3))
            )
    work = f"`calibrate`, 8 tests, 3 nulls, {len(words):,} words, {splits} splits, 200 resamples"
    return Row(work, seconds, "NumPy and SciPy, scaled", float(slow), 20)


def _check_alike(result: Any, expected: Array) -> None:
    """Other random numbers give each null and test the same mean p-value, up to an error."""
    found = result.pvalues["p"].to_numpy().reshape(*expected.shape[:2], -1)
    error = np.sqrt(sum(p.var(axis=-1) / p.shape[-1] for p in (found, expected)))
    assert (np.abs(found.mean(axis=-1) - expected.mean(axis=-1)) <= 5 * error).all()


def calibration(device: str) -> Iterator[Row]:
    yield _table(device, 16)


def whole_calibration_table(device: str) -> Iterator[Row]:
    yield _table(device, 500)


def by_products(counts: Array, length: int, splits: int) -> Array:
    """Dealing texts changes no count or rank, so all splits' sums are three matrix products."""
    in_a = np.arange(counts.shape[1]) % 2
    dealt = np.random.default_rng().permuted(np.tile(in_a, (splits, 1)), axis=1).T.astype(float)

    def run(block: range) -> Array:
        own = counts[block.start : block.stop].toarray()
        (ranks, ties), shape = ranked(own), np.array([len(in_a), length])
        sums, squares = (
            np.array([a := x @ dealt, x.sum(axis=1, keepdims=True) - a])
            for x in (own.astype(float), own.astype(float) ** 2)
        )
        return summarise(closed_form_p(sums, squares, ranks @ dealt, ties[:, None], shape))

    return np.concatenate(on_all_cores(run, spans(0, counts.shape[0], 64)), axis=-1)


def closed_form_calibration(device: str) -> Iterator[Row]:
    for shape in ("long", "middling", "short"):
        path = inputs.corpus(shape)[0]
        seconds, result = best_time(
            partial(gb.calibrate, path, test=CLOSED_FORMS, device=device, quiet=True), 1
        )

        def baseline(shape: str = shape) -> Array:
            texts = _studied(shape)[1]
            return by_products(texts.counts[texts.choose_words([], 20)], texts.lengths[0], 500)

        slow, found = best_time(baseline, 1)
        ours = result.table.query("min_count == 20")
        np.testing.assert_allclose(ours["false_positive_05"], found[2].mean(axis=1), atol=0.004)
        sizes = f"{ours['words'].max():,} words in {result.settings['n_texts']:,} texts"
        work = f"`calibrate`, 5 closed forms, null `texts`, {sizes}"
        yield Row(work, seconds, "matrix products and `scipy.special`", slow, 2)


def placebos(device: str) -> Iterator[Row]:
    path, groups = inputs.corpus("long")
    seconds, _ = best_time(partial(gb.calibrate, path, device=device, quiet=True, **groups), 0, 1)
    yield Row("`calibrate --by`, 200 placebos of 99 texts", seconds)


BENCHMARKS = (calibration, closed_form_calibration, placebos)
LONG = (whole_calibration_table,)
