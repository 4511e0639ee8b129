"""P-values adjusted for the number of words tested."""

from collections.abc import Callable

import numpy as np

from gpuburst.core.arrays import Array, ascending


def _step_up(scaled: Array) -> Array:
    return np.minimum.accumulate(scaled[::-1])[::-1]


# Each takes the p-values in ascending order, their ranks from 1, and their number.
CORRECTIONS: dict[str, Callable[[Array, Array, int], Array]] = {
    "bh": lambda p, rank, n: _step_up(p * n / rank),
    "by": lambda p, rank, n: _step_up(p * n / rank * (1 / np.arange(1, n + 1)).sum()),
    "holm": lambda p, rank, n: np.maximum.accumulate(p * (n + 1 - rank)),
    "hochberg": lambda p, rank, n: _step_up(p * (n + 1 - rank)),
    "bonferroni": lambda p, rank, n: p * n,
    "none": lambda p, rank, n: p,
}


def adjust(p: Array, correction: str = "bh", n_words: int | None = None) -> Array:
    """With `n_words`, these are only the smallest of so many p-values."""
    order, adjusted = ascending(p), np.empty_like(p)
    ranks = np.arange(1, len(p) + 1)
    adjusted[order] = CORRECTIONS[correction](p[order], ranks, n_words or len(p))
    return np.minimum(adjusted, 1, out=adjusted)


def adjust_weighted(p: Array, weights: Array, alpha: float, n_words: int | None = None) -> Array:
    """Benjamini and Hochberg on p over weights whose mean is 1 (Genovese et al. 2006).

    However large its weight, a p above `alpha` does not pass, and does not help others to.
    """
    scaled = p / np.where(p > alpha, np.minimum(weights, 1), weights)
    return np.maximum(adjust(scaled, "bh", n_words), p)


def penalty(n_words: int, correction: str) -> float:
    """What the smallest p-value is multiplied by when no other is small."""
    return float(CORRECTIONS[correction](np.ones(1), np.ones(1), n_words)[0])
