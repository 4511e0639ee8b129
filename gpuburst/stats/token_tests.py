"""Tests that treat every token as an independent draw. `counts` has one row for each group."""

import numpy as np
from scipy.special import erfc, kl_div

from gpuburst.core.arrays import Array


def _cells(counts: Array, tokens: Array) -> tuple[Array, Array]:
    """The observed and the expected four cells of each word."""
    sizes = tokens[:, None].astype(float)
    expected = sizes * counts.sum(axis=0) / sizes.sum()
    return np.vstack([counts, sizes - counts]), np.vstack([expected, sizes - expected])


def _with_p(statistic: Array) -> tuple[Array, Array]:
    return statistic, erfc(np.sqrt(statistic / 2))  # χ² with one degree of freedom


def chi_squared(counts: Array, tokens: Array) -> tuple[Array, Array]:
    """Pearson's χ² with Yates' correction, which never passes 0, and its p-value."""
    observed, expected = _cells(counts, tokens)
    distance = np.maximum(np.abs(observed[0] - expected[0]) - 0.5, 0)
    return _with_p(distance**2 * (1 / np.maximum(expected, 1e-300)).sum(axis=0))


def log_likelihood_ratio(counts: Array, tokens: Array) -> tuple[Array, Array]:
    """G² and its p-value."""
    return _with_p(np.maximum(2 * kl_div(*_cells(counts, tokens)).sum(axis=0), 0))
