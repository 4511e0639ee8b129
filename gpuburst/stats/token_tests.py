"""Tests that treat every token as an independent draw."""

import numpy as np
from scipy.special import chdtrc, kl_div

from gpuburst.core.arrays import Array


def log_likelihood_ratio(counts: Array, sizes: Array) -> tuple[Array, Array]:
    """G² over the four cells, and its p-value. `counts` has one row for each group."""
    sizes = sizes[:, None].astype(float)
    expected = sizes * counts.sum(axis=0) / sizes.sum()
    cells = kl_div(counts, expected) + kl_div(sizes - counts, sizes - expected)
    statistic = np.maximum(2 * cells.sum(axis=0), 0)
    return statistic, chdtrc(1, statistic)
