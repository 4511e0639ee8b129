"""The p-values and thresholds of a scan's high tail, in natural logarithms.

A pool is a set of stretches that share a rate. At a rate of 1, no count is significant.
"""

import numpy as np

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.kernels import scan_bounds as bounds

METHODS = ("glaz-naus", "first-order", "hochberg", "binomial")
BOUNDS = {
    "glaz-naus": bounds.GLAZ_NAUS,
    "first-order": bounds.FIRST_ORDER,
    "binomial": bounds.BINOMIAL,
}


def distinct(values: Array) -> tuple[Array, Array]:
    """`np.unique` with its inverse, but without a sort where the values lie close together."""
    if not len(values) or values.max() - (least := values.min()) > 4 * len(values):
        return np.unique(values, return_inverse=True)
    is_there = np.bincount(above := values - least) > 0
    return least + np.flatnonzero(is_there), (np.cumsum(is_there) - 1)[above]


def group_stretches(pools: Array, lengths: Array) -> tuple[Array, Array, Array]:
    """The `borders`, `lengths` and `multiplicities` of `Nulls`, from `pools` in order."""
    if not pools.any():
        lengths, multiplicities = np.unique(lengths, return_counts=True)
        return np.array([0, len(lengths)]), lengths, multiplicities
    return offsets_of(np.bincount(pools)), lengths, np.ones_like(lengths)


class ScanBound:
    """Independent events in pools of stretches, as `group_stretches` gives them."""

    def __init__(
        self,
        window: int,
        rates: Array,
        stretches: tuple[Array, Array, Array],
        step: int = 1,
        method: str = "glaz-naus",
    ) -> None:
        self._nulls = bounds.Nulls(window, step, BOUNDS[method], rates, *stretches)
        self._changes = step + 1 if 1 < step < window and method != "binomial" else 0

    def log_p(self, pools: Array, counts: Array) -> Array:
        """Combined over each pool's stretches, and 0 for a count that is not above the mean."""
        log_p = np.empty(len(counts))
        bounds.fill_log_p(self._nulls, np.empty(self._changes), pools, counts, log_p)
        return log_p

    def thresholds(self, log_alpha: float) -> Array:
        """For each pool the smallest count that is significant, or the window + 1 if none is."""
        thresholds = np.empty(len(self._nulls.rates), np.int64)
        bounds.fill_thresholds(self._nulls, np.empty(self._changes), log_alpha, thresholds)
        return thresholds


class Hochberg:
    """The same for the step-up correction. `histograms` counts each pool's windows by count."""

    def __init__(self, rates: Array, histograms: Array) -> None:
        log_p = np.zeros(histograms.shape)
        for pool in np.flatnonzero(rates < 1):
            bounds.fill_log_tails(rates[pool], log_p[pool])
        # The least, over this count and smaller ones, of rank times binomial tail.
        log_p += np.log(np.cumsum(histograms, 1) - histograms + 1)
        self._log_p = np.minimum.accumulate(log_p, 1)
        counts = np.arange(histograms.shape[1])
        self._log_p[counts <= counts[-1] * rates[:, None]] = 0

    def log_p(self, pools: Array, counts: Array) -> Array:
        return self._log_p[pools, counts]

    def thresholds(self, log_alpha: float) -> Array:
        return (self._log_p > log_alpha).sum(1)
