"""Two-tailed tests on the texts' frequencies, from their moments or ranks.

`means` and `squares`, the summed squared distances from the mean, have one row for each group.
"""

import numpy as np
from scipy.special import erfc, ndtr, stdtr

from gpuburst.core.arrays import Array

# sqrt(h / sinh h) at h = s / 2, in powers of s.
T_SERIES = (1, 0, -1 / 48, 0, 1 / 2560, 0, -61 / 7_741_440, 0, 1261 / 7_431_782_400)
LEAST_SERIES_FREEDOM, MOST_SERIES_LOG = 30, 0.5  # within these, p is right to 10 digits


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


def t_p(t: Array, freedom: Array) -> Array:
    """Student's two-tailed p-value, several times as fast as by `stdtr`.

    p is in proportion to the integral of exp(-s·rate) / sqrt(2 sinh(s/2)) from `log` to infinity.
    Taken term by term, that is a normal tail plus a polynomial in `log`.
    """
    log = np.minimum(np.log1p(t * t / freedom), MOST_SERIES_LOG)
    rate = freedom / 2 - 0.25
    inverse, whole, polynomial = 1 / rate, np.full_like(t, T_SERIES[-1]), np.zeros_like(t)
    for power in reversed(range(len(T_SERIES) - 1)):
        polynomial *= log
        polynomial += whole
        whole *= inverse
        whole *= power + 0.5
        whole += T_SERIES[power]
    root = np.sqrt(rate * log)
    p = erfc(root) + root * np.exp(-rate * log) * polynomial / (np.sqrt(np.pi) * rate * whole)
    rest = np.flatnonzero((freedom < LEAST_SERIES_FREEDOM) | (log == MOST_SERIES_LOG))
    p[rest] = 2 * stdtr(freedom[rest], -np.abs(t[rest]))
    return p


def welch(means: Array, squares: Array, sizes: tuple[int, int]) -> tuple[Array, Array]:
    """t and its p-value, with the unbiased variances."""
    of_a, of_b = (own / (n * (n - 1.0)) for own, n in zip(squares, sizes, strict=True))
    variance = of_a + of_b
    t = _standardised(difference(means), variance)
    share = of_a / np.maximum(variance, np.finfo(float).tiny)
    return t, t_p(t, 1 / (share**2 / (sizes[0] - 1) + (1 - share) ** 2 / (sizes[1] - 1)))


def wilcoxon(ranks: Array, ties: Array, sizes: tuple[int, int]) -> tuple[Array, Array, Array]:
    """U less its mean, and its |z| and p-value with the corrections for ties and for continuity."""
    n = sum(sizes)
    excess = ranks - sizes[0] * (n + 1) / 2
    variance = sizes[0] * sizes[1] / 12 * np.maximum(n + 1 - ties / (n * (n - 1)), 0)
    z = _standardised(np.maximum(np.abs(excess) - 0.5, 0), variance)
    return excess, z, normal_p(z)
