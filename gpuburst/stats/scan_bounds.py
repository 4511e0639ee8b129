"""Upper bounds on the chance that some window of a random sequence reaches a count.

All of it is for the high tail, in natural logarithms. docs/methods.md gives the formulas.
"""

import math
from dataclasses import dataclass

import numpy as np

from gpuburst.core.arrays import Array, spans

# Where the stretches' chances sum to less than this, that sum is their union to 12 digits.
LOG_NEGLIGIBLE = math.log(1e-12)


def binomial_logs(counts: Array, window: int, rate: float) -> tuple[Array, Array]:
    """log P(X = k) and log P(X >= k) for Binomial(window, rate), far below 1e-308 too."""
    first, spread = int(counts.min()), math.sqrt(window * rate * (1 - rate))
    last = min(window, int(max(counts.max(), window * rate) + 10 * spread + 50))
    log_first = (
        math.lgamma(window + 1) - math.lgamma(first + 1) - math.lgamma(window - first + 1)
        + first * math.log(rate) + (window - first) * math.log1p(-rate)
    )  # fmt: skip
    k = np.arange(first, last)
    log_ratios = np.log((window - k) / (k + 1) * (rate / (1 - rate)))
    log_mass = log_first + np.concatenate([[0], np.cumsum(log_ratios)])
    log_tail = np.minimum(np.logaddexp.accumulate(log_mass[::-1])[::-1], 0)
    return log_mass[counts - first], log_tail[counts - first]


@dataclass(frozen=True)
class ScanNull:
    """Independent events at one rate, in stretches of the given lengths, none below `window`."""

    window: int
    rate: float
    lengths: Array  # distinct
    multiplicities: Array  # how many stretches have each length

    def log_p(self, counts: Array) -> Array:
        """The smaller of the Glaz-Naus and first-order bounds, combined over the stretches."""
        counts, inverse = np.unique(counts, return_inverse=True)
        m, rate = self.window, self.rate
        log_mass, log_tail = binomial_logs(counts, m, rate)
        tail, mass = np.exp(log_tail), np.exp(log_mass)
        below = -np.expm1(log_tail)
        # These three are in units of the tail, which may be too small for a float.
        mass_share = np.exp(log_mass - log_tail)
        shortfall = (counts - m * rate) * below + counts * (1 - rate) * mass  # E max(k - X, 0)
        first_slope = mass_share * counts * (1 - rate) / m
        two_windows = 2 - tail + mass_share * (shortfall - below)
        slope = mass_share * shortfall / m

        log_p = log_tail + np.log(self._sum_small(first_slope, two_windows, slope))
        large = np.flatnonzero(log_p > LOG_NEGLIGIBLE)
        for block in spans(0, len(large), max(1, 2**18 // len(self.lengths))):
            rows = large[block.start : block.stop]
            terms = (tail * share for share in (1, first_slope, two_windows, slope))
            log_p[rows] = self._log_union(*(term[rows, None] for term in terms))
        return log_p[inverse]

    def _sum_small(self, first_slope: Array, two_windows: Array, slope: Array) -> Array:
        """The stretches' summed bounds where each is linear in its length, in units of the tail."""
        m = self.window
        number = np.concatenate([[0], np.cumsum(self.multiplicities)])
        extent = np.concatenate([[0], np.cumsum(self.multiplicities * (self.lengths - m))])
        # First-order is smaller up to some length, which is at most two windows.
        crossing = np.minimum(m + (two_windows - 1) / first_slope, 2 * m)
        short, long = np.searchsorted(self.lengths, crossing), np.searchsorted(self.lengths, 2 * m)
        beyond = extent[-1] - extent[long] - m * (number[-1] - number[long])
        first_order = number[short] + extent[short] * first_slope
        return first_order + (number[-1] - number[short]) * two_windows + beyond * slope

    def _log_union(
        self, tail: Array, first_slope: Array, two_windows: Array, slope: Array
    ) -> Array:
        """log(1 - the product of 1 - P over the stretches). Each argument is a column."""
        with np.errstate(divide="ignore", invalid="ignore"):
            first_order = np.minimum(tail + (self.lengths - self.window) * first_slope, 1)
            rest = 1 - two_windows
            per_position = np.log1p(slope / (rest * (rest + slope)))
            beyond = np.maximum(self.lengths - 2 * self.window, 0)
            log_none = np.where(
                rest > 1e-9, np.log1p(-two_windows) - beyond * per_position, -np.inf
            )
            log_none = np.maximum(log_none, np.log1p(-first_order))
            return np.log(-np.expm1((log_none * self.multiplicities).sum(axis=1)))

    def threshold(self, log_alpha: float) -> int:
        """The smallest count that is significant, or `window` + 1 if none is."""
        mean, depth = (
            self.window * self.rate,
            math.log(self.lengths @ self.multiplicities) - log_alpha,
        )
        # Bernstein's inequality, over all windows, puts the threshold below this count.
        surely = mean + depth / 3 + math.sqrt(depth**2 / 9 + 2 * depth * mean * (1 - self.rate))
        low, high = int(mean), min(self.window, int(surely) + 2) + 1
        while high - low > 1:  # `low` is not significant, and `high` is or lies past the window
            tried = np.arange(low + 1, high, max(1, (high - low) * len(self.lengths) // 2**14))
            significant = self.log_p(tried) <= log_alpha
            low, high = tried[~significant].max(initial=low), tried[significant].min(initial=high)
        return int(high)
