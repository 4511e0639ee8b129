"""Bounds on the chance that some window of a random sequence reaches a count, one at a time.

All of it is for the high tail, in natural logarithms. docs/scan.md gives the formulas. Shares and
slopes are in units of one window's tail, which may be too small for a float.
"""

import math
from typing import NamedTuple

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import Number, cpu_kernel, inline

GLAZ_NAUS, FIRST_ORDER, BINOMIAL = range(3)
# Where the stretches' chances sum to less than this, that sum is their union to 12 digits.
LOG_NEGLIGIBLE = math.log(1e-12)
LAST_TERM = 1e-17  # of a falling series, as a share of its sum


class Nulls(NamedTuple):
    """Pools of stretches, in each of which events are independent at one rate."""

    window: int
    step: int
    method: int
    rates: Array
    borders: Array  # where each pool starts in `lengths`, and where the last one ends
    lengths: Array  # of the stretches, none below the window
    multiplicities: Array  # how many stretches have each length


@inline
def log_mass(count: Number, size: Number, rate: Number) -> Number:
    ways = math.lgamma(size + 1) - math.lgamma(count + 1) - math.lgamma(size - count + 1)
    return ways + count * math.log(rate) + (size - count) * math.log1p(-rate)


@cpu_kernel
def fill_log_tails(rate: float, tails: Array) -> None:
    """log P(X >= k) for every count k of a binomial."""
    tail = -math.inf
    for count in range(len(tails) - 1, -1, -1):
        tail = np.logaddexp(tail, log_mass(count, len(tails) - 1, rate))
        tails[count] = min(tail, 0.0)


@cpu_kernel
def fill_changes(rate: float, changes: Array) -> None:
    """For each j, the log chance that j events or more enter in a step, and fewer than j leave."""
    fill_log_tails(rate, changes)
    fewer = -math.inf
    for count in range(len(changes)):
        changes[count] += fewer
        fewer = np.logaddexp(fewer, log_mass(count, len(changes) - 1, rate))


@inline
def tail_over_mass(count: Number, window: Number, rate: Number) -> Number:
    total = term = 1.0
    odds = rate / (1 - rate)
    while term > LAST_TERM * total:
        term *= (window - count) / (count + 1) * odds
        total, count = total + term, count + 1
    return total


@inline
def stepped_slope(
    count: Number, window: Number, rate: Number, changes: Array, log_tail: Number
) -> Number:
    """A sum over what the part that two windows share lacks, outwards from the largest terms."""
    step = len(changes) - 1
    least, most = max(1, count - window + step), min(step, count)
    middle, total = min(max(least, int(count / window * step)), most), 0.0
    for direction in (1, -1):
        lacking = middle + min(direction, 0)
        while least <= lacking <= most:
            shared = log_mass(count - lacking, window - step, rate)
            term = math.exp(shared + changes[lacking] - log_tail)
            total, lacking = total + term, lacking + direction
            if term < LAST_TERM * total:
                break
    return total


@inline
def first_order(nulls: Nulls, length: Number, tail: Number, first_slope: Number) -> Number:
    steps = length - nulls.window if nulls.step == 1 else (length - nulls.window) // nulls.step
    if nulls.step < nulls.window:
        return 1 + steps * first_slope
    tail = min(max(tail, 1e-300), 1 - 1e-16)  # the windows are independent
    return -math.expm1((steps + 1) * math.log1p(-tail)) / tail


@cpu_kernel
def log_bound(nulls: Nulls, pool: int, count: int, changes: Array) -> float:
    """For a count above the mean. `changes` is filled for the pool, or empty if none is needed."""
    m, rate = nulls.window, nulls.rates[pool]
    mass_share = 1 / tail_over_mass(count, m, rate)
    log_tail = min(log_mass(count, m, rate) - math.log(mass_share), 0.0)
    if nulls.method == BINOMIAL:
        return log_tail
    tail, below = math.exp(log_tail), -math.expm1(log_tail)
    # The chance that a window reaches the count and the one a step before it does not.
    first_slope = mass_share * count * (1 - rate) / m
    if len(changes):
        first_slope = stepped_slope(count, m, rate, changes, log_tail)
    shortfall = (count - m * rate) * below + count * (1 - rate) * mass_share * tail  # E(k - X)⁺
    two_windows, slope = 2 - tail + mass_share * (shortfall - below), mass_share * shortfall / m
    total = 0.0
    for own in range(nulls.borders[pool], nulls.borders[pool + 1]):
        share = first_order(nulls, nulls.lengths[own], tail, first_slope)
        if nulls.method == GLAZ_NAUS:
            share = min(share, two_windows + max(nulls.lengths[own] - 2 * m, 0) * slope)
        total += share * nulls.multiplicities[own]
    if nulls.method == FIRST_ORDER or log_tail + math.log(total) <= LOG_NEGLIGIBLE:
        return min(log_tail + math.log(total), 0.0)
    rest, log_none = 1 - tail * two_windows, 0.0
    log_rest = math.log1p(-tail * two_windows)
    per_position = math.log1p(tail * slope / (rest * (rest + tail * slope)))
    for own in range(nulls.borders[pool], nulls.borders[pool + 1]):
        length = nulls.lengths[own]
        none = math.log1p(-min(tail * first_order(nulls, length, tail, first_slope), 1.0))
        if rest > 1e-9:
            none = max(none, log_rest - max(length - 2 * m, 0) * per_position)
        log_none += none * nulls.multiplicities[own]
    return math.log(-math.expm1(log_none))


@cpu_kernel
def fill_log_p(nulls: Nulls, changes: Array, pools: Array, counts: Array, log_p: Array) -> None:
    """`pools` are in order. A count that is not above its pool's mean gets a p-value of 1."""
    filled = -1
    for index in range(len(counts)):
        pool, log_p[index] = pools[index], 0.0
        if counts[index] > nulls.window * nulls.rates[pool]:
            if pool != filled:
                fill_changes(nulls.rates[pool], changes)
                filled = pool
            log_p[index] = log_bound(nulls, pool, counts[index], changes)


@cpu_kernel
def fill_thresholds(nulls: Nulls, changes: Array, log_alpha: float, thresholds: Array) -> None:
    for pool in range(len(thresholds)):
        rate, positions = nulls.rates[pool], 0
        for own in range(nulls.borders[pool], nulls.borders[pool + 1]):
            positions += nulls.lengths[own] * nulls.multiplicities[own]
        fill_changes(rate, changes)
        # Bernstein's inequality, over all windows, puts the threshold below this count.
        mean, depth = nulls.window * rate, math.log(positions) - log_alpha
        surely = mean + depth / 3 + math.sqrt(depth**2 / 9 + 2 * depth * mean * (1 - rate))
        low, high = int(mean), min(nulls.window, int(surely) + 2) + 1
        while high - low > 1:  # `low` is not significant, and `high` is or lies past the window
            middle = (low + high) // 2
            if log_bound(nulls, pool, middle, changes) <= log_alpha:
                high = middle
            else:
                low = middle
        thresholds[pool] = high
