"""The tests that take every token to be independent."""

import numpy as np

from gpuburst.analyses.word_blocks import Work, by_blocks
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.fisher import fisher_p
from gpuburst.stats.token_tests import chi_squared, log_likelihood_ratio


def _outcome(statistic: Array, p: Array) -> Outcome:
    return Outcome(p, statistic=statistic, z=np.sqrt(statistic))


def chi2(sample: Sample, plan: Plan) -> Outcome:
    return _outcome(*chi_squared(sample.moments.counts, sample.tokens))


def llr(sample: Sample, plan: Plan) -> Outcome:
    return _outcome(*log_likelihood_ratio(sample.moments.counts, sample.tokens))


def fisher(sample: Sample, plan: Plan) -> Outcome:
    counts = sample.moments.counts

    def task(device: Device, block: slice) -> Array:
        return fisher_p(device, counts[:, block], sample.tokens)

    work = Work("Fisher", np.sqrt(counts.sum(axis=0)).astype(int), 5e-8)
    p = by_blocks(sample.engine, work, task)
    return Outcome(p, statistic=p * np.nan, z=llr(sample, plan).z)
