"""P-values adjusted for the number of words tested."""

import numpy as np

from gpuburst.core.arrays import Array, ascending


def benjamini_hochberg(p: Array) -> Array:
    """Controls the false discovery rate (Benjamini and Hochberg 1995)."""
    order = ascending(p)
    scaled = p[order] * len(p) / np.arange(1, len(p) + 1)
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
