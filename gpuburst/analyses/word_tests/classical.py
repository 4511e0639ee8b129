"""Welch's t-test and Wilcoxon's rank-sum test, on the texts' frequencies."""

import numpy as np

from gpuburst.analyses.word_blocks import Work, by_blocks
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array, spans
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.moments import MOST_RANKED_ROWS, Moments, moments, rank_sums
from gpuburst.stats import text_tests

P_VALUE_ENTRIES = 60  # what the t distribution costs for a word


def welch(sample: Sample, plan: Plan) -> Outcome:
    def task(device: Device, block: slice) -> Array:
        found = Moments.of(moments(device, sample.of(block)))
        return text_tests.welch(found.means, found.squares, sample.sizes)[1]

    return Outcome(
        by_blocks(sample.engine, Work("Welch", sample.spread + P_VALUE_ENTRIES, 4e-9), task)
    )


def wilcoxon(sample: Sample, plan: Plan) -> Outcome:
    def task(device: Device, block: slice) -> Array:
        parts = spans(block.start, block.stop, MOST_RANKED_ROWS)
        sums = np.hstack([rank_sums(device, sample.of(slice(p.start, p.stop))) for p in parts])
        return np.array(text_tests.wilcoxon(sums[0], sums[1], sample.sizes))

    excess, p = by_blocks(sample.engine, Work("Ranking", sample.spread + 4, 1e-8), task)
    return Outcome(p, direction=excess)
