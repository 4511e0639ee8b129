"""Whether p-values are uniform: Kolmogorov-Smirnov distances, and their critical values."""

from functools import cache

import numpy as np
from scipy.special import smirnovi

from gpuburst.core.arrays import Array

MOST_EXACT = 10_000  # values. The exact distribution is too slow for a million


def distances(p: Array) -> Array:
    """Over the last axis, in two rows: two-sided, and in the direction of too many small values."""
    n, ordered = p.shape[-1], np.sort(p)
    ordered -= np.arange(n) / n
    above = 1 / n - ordered.min(axis=-1)
    return np.array([np.maximum(above, ordered.max(axis=-1)), above])


@cache
def critical_distances(n: int, alpha: float) -> Array:
    """The `distances` that `n` uniform values reach with a chance of `alpha`, of at most 0.01.

    So far out, the chance of passing both one-sided limits is under a millionth of `alpha`.
    """
    chances = np.array([alpha / 2, alpha])
    if n > MOST_EXACT:
        return np.sqrt(-np.log(chances) / (2 * n)) - 1 / (6 * n)
    return smirnovi(n, chances)
