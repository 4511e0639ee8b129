"""Whether the groups differ at all, over all words at once. docs/methods.md has the method."""

import numpy as np

from gpuburst.analyses.design.clusters import WORDS, largest, sample_of_words
from gpuburst.analyses.word_blocks import Work, share_out
from gpuburst.analyses.word_tests import text_resampling
from gpuburst.analyses.word_tests.base import Sample
from gpuburst.core.arrays import Array
from gpuburst.core.blas import one_blas_thread
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.resampling import summed_squares
from gpuburst.kernels.rows import standardised_rows

RESAMPLES = 999
MOST_WORDS = 5000  # those with the largest ω. The many others weigh little, and cost the most
LENGTHS_LEVEL = 0.1  # generous, as a needless guard costs little
MOST_FLIPS = 1000  # further units share a sign in each resample, after a random one of their own


def overall_p(sample: Sample, seed: int) -> float | None:
    """None where a group has one unit."""
    if min(sample.sizes) < 2:
        return None
    p = _permuted_p(sample, seed)
    return max(p, _flipped_p(sample, seed)) if sample.lengths_p <= LENGTHS_LEVEL else p


def _permuted_p(sample: Sample, seed: int) -> float:
    """Of Σ ω·(standardised Σ x·f)²."""
    found, weights = sample.variation, sample.design.permutations(seed)
    deviations = np.sqrt(found.variance / found.effective_units) / found.total
    order = largest(found.effective_units, MOST_WORDS)

    def task(device: Device, share: tuple[slice, range]) -> tuple[Array, float]:
        own = order[share[0]]
        rows = standardised_rows(sample.of(own), deviations[own])
        return summed_squares(device, rows, weights, share[1]), (rows.limits[:, 3] ** 2).sum()

    drawing = text_resampling.ADDITIONS_PER_DRAW * len(sample.lengths)
    work = Work("Overall test", sample.spread[order], text_resampling.SECONDS_PER_ADDITION, drawing)
    shares, excess = share_out(sample.engine, work, range(RESAMPLES)), np.zeros(RESAMPLES)
    for (_, piece), (permuted, observed) in zip(
        shares, sample.engine.map(task, shares, work.label), strict=True
    ):
        excess[piece.start : piece.stop] += permuted - observed
    return (1 + int((excess >= 0).sum())) / (1 + RESAMPLES)


def _flipped_p(sample: Sample, seed: int) -> float:
    """Short texts vary more than long ones. Signs, unlike permutations, leave that where it is.

    The words and their scales come from the pooled counts, which that variation does not sway.
    """
    design, random = sample.design, np.random.default_rng(seed)
    totals = sample.moments.counts.sum(axis=0)
    rows = sample_of_words(largest(totals, WORDS), len(sample.lengths))
    values = sample.frequencies(sample.words[rows]) / np.sqrt(totals[rows], dtype=np.float32)
    sizes = design.side_sizes[(design.centred < 0).astype(int)]
    factors = np.sqrt(design.inflation * sizes / (sizes - 1)) * random.choice([-1, 1], len(sizes))
    with one_blas_thread():
        observed = ((design.centred @ values) ** 2).sum()
        residuals = design.residuals(values) * factors[:, None].astype(np.float32)
        folded = np.add.reduceat(residuals, range(0, len(sizes), 1 + len(sizes) // MOST_FLIPS))
        signs = 2 * random.integers(0, 2, (RESAMPLES, len(folded)), np.int8) - np.float32(1)
        flipped = ((signs @ folded) ** 2).sum(axis=1)
    return (1 + int((flipped >= observed).sum())) / (1 + RESAMPLES)
