"""P-values adjusted for the number of words tested."""

from collections.abc import Callable

import numpy as np

from gpuburst.core.arrays import Array, ascending


def _step_up(scaled: Array) -> Array:
    return np.minimum.accumulate(scaled[::-1])[::-1]


# Each takes the p-values in ascending order, their ranks from 1, and their number.
CORRECTIONS: dict[str, Callable[[Array, Array, int], Array]] = {
    "bh": lambda p, rank, n: _step_up(p * n / rank),
    "by": lambda p, rank, n: _step_up(p * n / rank * (1 / rank).sum()),
    "holm": lambda p, rank, n: np.maximum.accumulate(p * (n + 1 - rank)),
    "hochberg": lambda p, rank, n: _step_up(p * (n + 1 - rank)),
    "bonferroni": lambda p, rank, n: p * n,
    "none": lambda p, rank, n: p,
}


def adjust(p: Array, correction: str = "bh") -> Array:
    order = ascending(p)
    adjusted = np.empty_like(p)
    adjusted[order] = CORRECTIONS[correction](p[order], np.arange(1, len(p) + 1), len(p))
    return np.minimum(adjusted, 1, out=adjusted)


def penalty(n_words: int, correction: str) -> float:
    """What the smallest p-value is multiplied by when no other is small."""
    p = np.concatenate([[1.0], np.full(n_words - 1, np.inf)])
    return float(CORRECTIONS[correction](p, np.arange(1, n_words + 1), n_words)[0])
