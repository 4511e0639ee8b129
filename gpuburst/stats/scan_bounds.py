"""Upper bounds on the chance that some window of a random sequence reaches a count.

All of it is for the high tail, in natural logarithms. docs/scan.md gives the formulas.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gpuburst.core.arrays import Array, ceil_div, spans

# Where the stretches' chances sum to less than this, that sum is their union to 12 digits.
LOG_NEGLIGIBLE = math.log(1e-12)
METHODS = ("glaz-naus", "first-order", "hochberg", "binomial")
CELLS_AT_ONCE = 1 << 18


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


def _distinct(counts: Array) -> tuple[Array, Array]:
    """`np.unique` with its inverse, but without a sort where the counts lie close together."""
    above = counts - (least := counts.min())
    if above.max() > 4 * len(counts):
        return np.unique(counts, return_inverse=True)
    is_there = np.bincount(above) > 0
    return least + np.flatnonzero(is_there), (np.cumsum(is_there) - 1)[above]


def _by_rows(function: Callable[..., Array], width: int, *terms: Array) -> Array:
    """Apply a function that spreads columns to `width` cells a row, in bounded memory."""
    blocks = spans(0, len(terms[0]), max(1, CELLS_AT_ONCE // width))
    results = (function(*(term[b.start : b.stop, None] for term in terms)) for b in blocks)
    return np.concatenate([[], *results])


@dataclass(frozen=True)
class ScanNull:
    """Independent events at one rate, in stretches of the given lengths, none below `window`."""

    window: int
    rate: float
    lengths: Array  # distinct
    multiplicities: Array  # how many stretches have each length
    step: int = 1
    method: str = "glaz-naus"
    # For `hochberg`: how many windows have each count.
    histogram: Array = field(default_factory=lambda: np.empty(0, np.int64))

    def log_p(self, counts: Array) -> Array:
        """The p-values of counts above the mean, combined over the stretches."""
        if self.method == "hochberg":
            return self._hochberg[counts]
        counts, inverse = _distinct(counts)
        log_mass, log_tail = binomial_logs(counts, self.window, self.rate)
        if self.method == "binomial":
            return log_tail[inverse]
        # Shares and slopes are in units of the tail, which may be too small for a float.
        tail, first_slope = np.exp(log_tail), self._first_slope(counts, log_mass, log_tail)
        if self.method == "glaz-naus":
            return self._glaz_naus(counts, log_mass, log_tail, first_slope)[inverse]
        shares = _by_rows(
            lambda *terms: self._first_order(*terms) @ self.multiplicities,
            *(len(self.lengths), tail, first_slope),
        )
        return np.minimum(log_tail + np.log(shares), 0)[inverse]

    @cached_property
    def _hochberg(self) -> Array:
        """Step-up: the least, over this count and smaller ones, of rank times binomial tail."""
        ranks = np.cumsum(self.histogram) - self.histogram + 1
        log_tail = binomial_logs(np.arange(self.window + 1), self.window, self.rate)[1]
        return np.minimum.accumulate(np.log(ranks) + log_tail)

    def _first_slope(self, counts: Array, log_mass: Array, log_tail: Array) -> Array:
        """The chance that a window reaches the count and the one a step before it does not."""
        m, step, rate = self.window, self.step, self.rate
        if step >= m:
            return np.ones(len(counts))
        if step == 1:
            return np.exp(log_mass - log_tail) * counts * (1 - rate) / m
        # The part that both windows share lacks some events. Enough enter, and too few had left.
        lacking = np.arange(1, min(step, counts[-1]) + 1)
        log_change = binomial_logs(lacking, step, rate)[1]
        log_change += binomial_logs(step - lacking + 1, step, 1 - rate)[1]
        shared = np.arange(counts[0] - lacking[-1], counts[-1])
        is_possible = (shared >= 0) & (shared <= m - step)
        log_shared = np.full(len(shared), -np.inf)
        log_shared[is_possible] = binomial_logs(shared[is_possible], m - step, rate)[0]

        def total(count: Array, log_unit: Array) -> Array:
            return np.exp(log_shared[count - lacking - shared[0]] + log_change - log_unit).sum(1)

        return _by_rows(total, len(lacking), counts, log_tail)

    def _first_order(self, tail: Array, first_slope: Array) -> Array:
        """A row for each count and a column for each length, in units of the tail."""
        steps = (self.lengths - self.window) // self.step
        if self.step < self.window:
            return 1 + steps * first_slope
        tail = tail.clip(1e-300, 1 - 1e-16)  # the windows are independent
        return -np.expm1((steps + 1) * np.log1p(-tail)) / tail

    def _glaz_naus(
        self, counts: Array, log_mass: Array, log_tail: Array, first_slope: Array
    ) -> Array:
        """In each stretch, the smaller of the Glaz-Naus and first-order bounds."""
        m, rate, width = self.window, self.rate, len(self.lengths)
        tail, below, mass_share = np.exp(log_tail), -np.expm1(log_tail), np.exp(log_mass - log_tail)
        shortfall = (counts - m * rate) * below + counts * (1 - rate) * np.exp(log_mass)
        two_windows = 2 - tail + mass_share * (shortfall - below)  # `shortfall` is E max(k - X, 0)
        terms = tail, first_slope, two_windows, mass_share * shortfall / m
        if self.step == 1:
            log_p = log_tail + np.log(self._sum_small(*terms[1:]))
        else:
            log_p = log_tail + np.log(_by_rows(self._sum_small_stepped, width, *terms))
        large = np.flatnonzero(log_p > LOG_NEGLIGIBLE)
        log_p[large] = _by_rows(self._log_union, width, *(term[large] for term in terms))
        return log_p

    def _sum_small_stepped(
        self, tail: Array, first_slope: Array, two_windows: Array, slope: Array
    ) -> Array:
        tighter = two_windows + np.maximum(self.lengths - 2 * self.window, 0) * slope
        return np.minimum(self._first_order(tail, first_slope), tighter) @ self.multiplicities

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
            first_order = np.minimum(tail * self._first_order(tail, first_slope), 1)
            two_windows, slope = tail * two_windows, tail * slope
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
        width = len(self.lengths) + (self.step if self.step < self.window else 0)
        while high - low > 1:  # `low` is not significant, and `high` is or lies past the window
            tried = np.arange(low + 1, high, ceil_div(high - low, max(4, 2**14 // width)))
            significant = self.log_p(tried) <= log_alpha
            low, high = tried[~significant].max(initial=low), tried[significant].min(initial=high)
        return int(high)
