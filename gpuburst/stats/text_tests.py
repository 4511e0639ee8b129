"""Two-tailed tests on the texts' frequencies, from their moments or ranks.

`means` and `squares`, the summed squared distances from the mean, have one row for each group.
"""

import numpy as np
from scipy.special import ndtr, stdtr

from gpuburst.core.arrays import Array


def difference(pair: Array) -> Array:
    """A less B, and exactly 0 where only rounding sets them apart."""
    return np.where(np.abs(pair[0] - pair[1]) <= 1e-12 * pair[0], 0, pair[0] - pair[1])


def _standardised(distance: Array, variance: Array) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(distance == 0, 0, distance / np.sqrt(variance))


def pooled_variance(means: Array, squares: Array, sizes: tuple[int, int]) -> Array:
    """The population variance of both groups' texts together."""
    between = difference(means) ** 2 * sizes[0] * sizes[1] / sum(sizes)
    return (squares.sum(axis=0) + between) / sum(sizes)


def pooled_z(means: Array, squares: Array, sizes: tuple[int, int]) -> Array:
    variance = pooled_variance(means, squares, sizes) * (1 / sizes[0] + 1 / sizes[1])
    return _standardised(difference(means), variance)


def normal_p(z: Array) -> Array:
    return 2 * ndtr(-np.abs(z))


def welch(means: Array, squares: Array, sizes: tuple[int, int]) -> tuple[Array, Array]:
    """t and its p-value, with the unbiased variances."""
    n = np.array(sizes, float)[:, None]
    errors = squares / (n * (n - 1))
    t = _standardised(difference(means), errors.sum(axis=0))
    with np.errstate(invalid="ignore"):
        freedom = 1 / ((errors / errors.sum(axis=0)) ** 2 / (n - 1)).sum(axis=0)
    return t, 2 * stdtr(np.nan_to_num(freedom, nan=1), -np.abs(t))


def wilcoxon(ranks: Array, ties: Array, sizes: tuple[int, int]) -> tuple[Array, Array]:
    """U less its mean, and its p-value with the corrections for ties and for continuity."""
    n = sum(sizes)
    excess = ranks - sizes[0] * (n + 1) / 2
    variance = sizes[0] * sizes[1] / 12 * np.maximum(n + 1 - ties / (n * (n - 1)), 0)
    return excess, normal_p(_standardised(np.maximum(np.abs(excess) - 0.5, 0), variance))
