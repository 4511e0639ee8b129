"""Welch's t-test and Wilcoxon's rank-sum test, on the texts' frequencies."""

import numpy as np

from gpuburst.analyses.word_blocks import Work, by_blocks
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array, spans
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.moments import MOST_RANKED_ROWS, rank_sums
from gpuburst.stats import text_tests


def welch(sample: Sample, plan: Plan) -> Outcome:
    means, squares, sizes = sample.moments.means, sample.moments.squares, sample.sizes

    def task(device: Device, block: slice) -> Array:
        return np.array(text_tests.welch(means[:, block], squares[:, block], sizes))

    t, p = by_blocks(sample.engine, Work("Welch", 0 * sample.spread, 2e-7), task)
    return Outcome(p, statistic=t, direction=t, z=t)


def wilcoxon(sample: Sample, plan: Plan) -> Outcome:
    def task(device: Device, block: slice) -> Array:
        parts = spans(block.start, block.stop, MOST_RANKED_ROWS)
        sums = np.hstack([rank_sums(device, sample.of(slice(p.start, p.stop))) for p in parts])
        return np.array(text_tests.wilcoxon(sums[0], sums[1], sample.sizes))

    excess, z, p = by_blocks(sample.engine, Work("Ranking", sample.spread + 4, 1e-8), task)
    return Outcome(p, statistic=excess + np.prod(sample.sizes) / 2, direction=excess, z=z)
