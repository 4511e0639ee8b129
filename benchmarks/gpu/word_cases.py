"""A job for each kernel that tests words."""

from functools import cache, partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from benchmarks.gpu import ports
from benchmarks.gpu.cases import DRAW, FUNCTION, Case, Cost
from gpuburst.core.arrays import Array
from gpuburst.kernels import fisher, gaps, moments, resampling, rows, weibull
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.design import Design
from gpuburst.kernels.occurrences import Ragged
from gpuburst.kernels.weights import Bootstrap, Weights

MEAN_GAP = 500


@cache
def novels(is_tiny: bool) -> tuple[rows.Counts, Array]:
    """Counts as in a hundred novels, rarest word first, and their frequencies by text."""
    n_words, n_texts = (40, 12) if is_tiny else (100_000, 100)
    random, ranks = np.random.default_rng(0), np.arange(n_words)[::-1]
    lengths = random.integers(50_000, 180_000, n_texts)
    rates = 0.12 / (ranks + 3) / (1 + ranks / 5000) ** 1.5
    counts = random.poisson(rates[:, None] * lengths * random.gamma(0.5, 2, (n_words, n_texts)))
    counts[ranks, random.integers(n_texts, size=n_words)] += 1
    lengths = np.maximum(lengths, counts.sum(axis=0))
    matrix, design = (
        csr_array(counts.astype(np.int32)),
        Design.of_texts(np.arange(n_texts) % 2 == 0),
    )
    return rows.Counts(matrix, np.arange(n_words), lengths, design), (counts / lengths).T


def _centred(values: Array) -> Array:
    return ((values - values.mean(axis=0)) / values.std(axis=0)).astype(np.float32)


def _weighing(weights: Weights, resamples: int, device: Device) -> Array:
    batches = weights.matrices(device, range(resamples))
    return device.get(sum(matrix.sum(axis=1) for matrix in batches)) / resamples


def dealing(is_tiny: bool) -> Case:
    n_texts, resamples = (12, 300) if is_tiny else (200, 500_000)
    in_a, cells = np.arange(n_texts) % 2 == 0, n_texts * resamples
    return Case(
        partial(_weighing, Design.of_texts(in_a).permutations(0), resamples),
        {"deal_texts": Cost(cells, cells * (DRAW / 2 + 3))},
        (ports.deal, in_a, resamples),
        resamples**-0.5,
    )


def drawing(is_tiny: bool) -> Case:
    n_texts, resamples = (12, 300) if is_tiny else (200, 150_000)
    in_a, cells = np.arange(n_texts) % 2 == 0, n_texts * resamples
    weights = Bootstrap(0, in_a, (n_texts // 2,) * 2, (1, 1), is_pooled=True)
    return Case(
        partial(_weighing, weights, resamples),
        {"draw_texts": Cost(2 * cells, cells * (DRAW + 2)), "weigh_tallies": Cost(6 * cells, 0)},
        (ports.draw, n_texts, resamples),
        2 * resamples**-0.5,
    )


def _summing(counts: rows.Counts, resamples: int, per_word: int) -> Cost:
    """A product and a sum for each entry in each resample, and so many operations for each word."""
    entries, n_words = counts.counts.nnz, len(counts.words)
    size = 8 * entries + 20 * n_words + len(counts.lengths) * resamples
    return Cost(size, (2 * entries + per_word * n_words) * resamples)


def permutations(is_tiny: bool) -> Case:
    (counts, frequencies), resamples = novels(is_tiny), 300 if is_tiny else 20_000
    args = rows.distance_rows(counts), counts.design.permutations(0), range(resamples)
    return Case(
        lambda device: resampling.count_exceedances(device, *args) / resamples,
        {"count_outside": _summing(counts, resamples, 4)},
        (ports.permute, _centred(frequencies), counts.design.in_a, resamples),
        resamples**-0.5,
    )


def _standardised(is_tiny: bool, resamples: int) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """The arguments of a kernel's job, and those of its port."""
    counts, frequencies = novels(is_tiny)
    own = rows.standardised_rows(counts, frequencies.std(axis=0) / frequencies.sum(axis=0))
    ported = _centred(frequencies), counts.design.in_a, resamples
    return (own, counts.design.permutations(0), range(resamples)), ported


def max_t(is_tiny: bool) -> Case:
    args, ported = _standardised(is_tiny, resamples := 300 if is_tiny else 10_000)
    return Case(
        lambda device: resampling.step_down_hits(device, *args) / resamples,
        {"count_step_down": _summing(novels(is_tiny)[0], resamples, 15)},
        (ports.step_down, *ported),
        resamples**-0.5,
    )


def overall_test(is_tiny: bool) -> Case:
    args, ported = _standardised(is_tiny, resamples := 300 if is_tiny else 10_000)
    counts = novels(is_tiny)[0]
    return Case(
        lambda device: resampling.summed_squares(device, *args).mean(keepdims=True),
        {"sum_squares": _summing(counts, resamples, 14)},
        (ports.summed_squares, *ported),
        len(counts.words) * len(counts.lengths) * resamples**-0.5 / 4,
    )


def resampled_sums(is_tiny: bool) -> Case:
    (counts, _), resamples = novels(is_tiny), 300 if is_tiny else 1024
    matrix, dense = counts.counts, counts.counts.toarray().T.astype(np.float32)
    indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32)
    own = rows.Rows(*indices, matrix.data, np.empty(0))
    args = own, counts.design.permutations(0), range(resamples), np.float32
    size, operations = _summing(counts, resamples, 1)
    return Case(
        lambda device: device.get(resampling.resampled_sums(device, *args).mean(axis=1)),
        {"sum_rows": Cost(size + 4 * len(counts.words) * resamples, operations)},
        (ports.resampled_sums, dense, counts.design.in_a, resamples),
        matrix.sum(axis=1).mean() * resamples**-0.5,
    )


def group_moments(is_tiny: bool) -> Case:
    counts, frequencies = novels(is_tiny)
    entries = counts.counts.nnz
    return Case(
        lambda device: moments.moments(device, counts)[4:8],
        {"sum_groups": Cost(8 * entries + 88 * len(counts.words), 36 * entries)},
        (ports.moments, frequencies[counts.design.in_a], frequencies[~counts.design.in_a]),
    )


def ranks(is_tiny: bool) -> Case:
    whole, frequencies = novels(is_tiny)
    words = whole.words[-moments.MOST_RANKED_ROWS :]
    counts = rows.Counts(whole.counts, words, whole.lengths, whole.design)
    entries = whole.counts[words].nnz
    return Case(
        lambda device: moments.rank_sums(device, counts)[0],
        {
            "write_keys": Cost(16 * entries, 24 * entries),
            "sum_ranks": Cost(8 * entries, 16 * entries),
        },
        (ports.rank_sums, frequencies.T[words], counts.design.in_a),
    )


def fisher_tails(is_tiny: bool) -> Case:
    counts = np.random.default_rng(0).poisson(50, (2, 40 if is_tiny else 300_000))
    tokens = np.array([10**6, 10**6 + 1000])
    steps = 9 * np.sqrt(counts.sum(axis=0)).sum()  # nine standard deviations to each side
    return Case(
        lambda device: fisher.fisher_p(device, counts, tokens),
        {"sum_tails": Cost(24 * counts.shape[1], steps * (22 + 2 * FUNCTION))},
        (ports.fisher, counts, *tokens.tolist()),
    )


def _gaps(n_words: int, count: int) -> tuple[Array, Ragged, Array]:
    """Words by occurrences, the same for the kernels, and the words' keys."""
    random, tokens = np.random.default_rng(0), count * MEAN_GAP
    places = np.sort(random.integers(tokens - count, size=(n_words, count))) + np.arange(count)
    dense = np.diff(places, append=places[:, :1] + tokens).astype(np.uint32)
    keys = np.arange(n_words, dtype=np.uint64)
    return dense.astype(np.int32), Ragged(np.arange(n_words + 1) * count, dense.ravel()), keys


def _gap_sizes(is_tiny: bool) -> tuple[int, int, int]:
    """Words, occurrences of each, and resamples."""
    return (3, 400, 100) if is_tiny else (100, 1000, 8192)


def shuffled_gaps(is_tiny: bool) -> Case:
    n_words, count, resamples = _gap_sizes(is_tiny)
    (dense, own, keys), excess = _gaps(n_words, count), int(count**0.5 / 2)
    observed, tokens = np.full(n_words, count // 2 + excess), np.full(2, count * MEAN_GAP // 2)
    args = own, observed, tokens, keys, range(resamples)
    return Case(
        lambda device: gaps.shuffle_exceedances(device, *args) / resamples,
        {"count_shuffled": Cost(12 * dense.size, dense.size * resamples * (DRAW / 2 + 9))},
        (ports.shuffle, dense, excess, count * MEAN_GAP, resamples),
        1.5 * resamples**-0.5,
        goal=10,
    )


def regenerated_gaps(is_tiny: bool) -> Case:
    n_words, count, resamples = _gap_sizes(is_tiny)
    dense, own, keys = _gaps(n_words // 2, count)
    args = own, own, np.full(2, count * MEAN_GAP), keys, range(resamples)
    return Case(
        lambda device: gaps.regenerated_halves(device, *args) / (2 * resamples),
        {"count_regenerated": Cost(24 * dense.size, 2 * dense.size * resamples * (DRAW + 8))},
        (ports.regenerate, dense, count * MEAN_GAP, resamples),
        1.5 * resamples**-0.5,
        goal=10,
    )


def weibull_fits(is_tiny: bool) -> Case:
    dense, own, _ = _gaps(*((3, 400) if is_tiny else (20_000, 500)))
    return Case(
        lambda device: weibull.fit(device, own)[0],
        {"fit_shapes": Cost(8 * dense.size, dense.size * 4 * (10 + 2 * FUNCTION))},  # four steps
        (ports.fit_weibull, dense),
    )


def _weibull_case(is_tiny: bool, kernel: str, run: Any, port: Any, error: float) -> Case:
    n_words, count, resamples = _gap_sizes(is_tiny)
    fits, tokens = np.tile([[1.0], [MEAN_GAP]], n_words), count * MEAN_GAP
    keys, ends = np.arange(n_words, dtype=np.uint64), (tokens // 2, tokens)

    def ported(xp: Any) -> Any:
        found = ports.weibull_counts(xp, fits.T.tolist(), count * 6 // 5, ends, resamples)
        return xp.stack(tuple(port(xp, *each).mean() for each in found))

    cost = Cost(24 * n_words, n_words * count * resamples * (DRAW / 2 + 3 * FUNCTION + 12))
    own = partial(run, fits=fits, tokens=tokens, keys=keys, resamples=resamples)
    return Case(own, {kernel: cost}, (ported,), error * resamples**-0.5, goal=10)


def weibull_test(is_tiny: bool) -> Case:
    def run(device: Device, fits: Array, tokens: int, keys: Array, resamples: int) -> Array:
        args = np.tile([[20], [0]], len(keys)), np.full(2, tokens // 2), keys, range(resamples)
        return weibull.drawn_exceedances(device, fits, *args) / resamples

    return _weibull_case(is_tiny, "count_drawn", run, lambda xp, a, n: xp.abs(2 * a - n) >= 20, 1.5)


def weibull_texts(is_tiny: bool) -> Case:
    def run(device: Device, fits: Array, tokens: int, keys: Array, resamples: int) -> Array:
        return device.get(weibull.drawn_counts(device, fits, tokens, keys, resamples).mean(axis=1))

    return _weibull_case(is_tiny, "draw_counts", run, lambda xp, a, n: n, 90)


CASES = (
    *(permutations, max_t, overall_test, resampled_sums, dealing, drawing),
    *(group_moments, ranks, fisher_tails),
    *(shuffled_gaps, regenerated_gaps, weibull_fits, weibull_test, weibull_texts),
)
