"""Fits the Weibull distribution to a word's gaps, and draws occurrences from the fit."""

import math

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div
from gpuburst.kernels.compiler import Device, Kernel, Number, inline, plus
from gpuburst.kernels.gaps import run_by_word
from gpuburst.kernels.grid import (
    LANES,
    TILE,
    lane,
    layer,
    layers,
    max_lanes,
    sum_lanes,
    warp,
    warps,
)
from gpuburst.kernels.maths import decay, exp, exp2, log, log2, quick_log2, sqrt
from gpuburst.kernels.occurrences import Ragged
from gpuburst.kernels.random import draw, resample_key
from gpuburst.kernels.resampling import tally
from gpuburst.kernels.vectors import (
    any_own,
    as_float32,
    as_float64,
    as_int32,
    as_int64,
    choose,
    numbered,
    spread,
    store,
)

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
LN_2 = np.float32(math.log(2))
PER_UNIT = np.float32(2**-23)
MOST_STEPS = 100


@Kernel
def fit_shapes(starts: DeviceArray, logs: DeviceArray, fits: DeviceArray) -> None:
    """Maximum likelihood, by Newton's method on the log gaps. Equal gaps give a shape of 0."""
    for word in range(warp(), len(starts) - 1, warps()):
        first, stop = starts[word], starts[word + 1]
        origin = logs[first] if stop > first else 0.0
        longest = 0.0
        shortest = 99.0
        mean = 0.0
        for entry in range(first + lane(), stop, LANES):
            longest = max(longest, logs[np.uint64(entry)])
            shortest = min(shortest, logs[np.uint64(entry)])
            mean += logs[np.uint64(entry)] - origin
        longest, shortest = max_lanes(longest), -max_lanes(-shortest)
        mean = sum_lanes(mean) / max(stop - first, 1) + (origin - longest)
        # The shape is at least -1 / mean, and twice that is seldom far off.
        shape = -2.0 / mean if shortest < longest else 0.0
        scale = 0.0
        for _ in range(MOST_STEPS if shortest < longest else 0):
            weights = 0.0
            centre = 0.0
            square = 0.0
            for entry in range(first + lane(), stop, LANES):
                size = logs[np.uint64(entry)] - longest
                weight = decay(shape * size)
                weights = plus(weights, weight)
                centre = plus(centre, weight * size)
                square = plus(square, weight * size * size)
            weights = sum_lanes(weights)
            centre = sum_lanes(centre) / weights
            slope = sum_lanes(square) / weights - centre * centre + 1.0 / (shape * shape)
            step = max((1.0 / shape + mean - centre) / slope, -0.5 * shape)
            shape += step
            scale = exp(longest + (log(weights / (stop - first)) + step * centre) / shape)
            if step * step < 1e-12 * shape * shape:
                break
        if lane() == 0:
            fits[0, word], fits[1, word] = shape, scale


def fit(device: Device, gaps: Ragged) -> Array:
    """Shape and scale in two rows. They are NaN with one occurrence, or with equal gaps."""
    fits = device.empty((2, len(gaps.sizes)), np.float64)
    logs = device.xp.log(device.put(gaps.values).astype(np.float64))
    device.launch(fit_shapes, device.put(gaps.starts), logs, fits, warps=len(gaps.sizes))
    found = device.get(fits)
    return np.where(found > 0, found, np.nan)


@inline
def uniform(bits: Number) -> Number:
    """A float32 strictly between 0 and 1, from the top bits."""
    return (as_float32(as_int32(bits >> np.uint64(41))) + HALF) * PER_UNIT


@inline
def log2_gamma(key: Number, shape: Number) -> Number:
    """The logarithm of a draw from Gamma(shape), for a shape of at least 1 (Cheng 1977, GB)."""
    width = np.float32(sqrt(2.0 * shape - 1.0))
    size = np.float32(shape)
    found = spread(ZERO)
    waiting = spread(ONE)
    tries = 0
    while any_own(waiting >= HALF):
        bits = draw(key, np.uint64(tries))
        first, second = uniform(bits), uniform(bits << np.uint64(32))
        logit = log2(first / (ONE - first)) / width
        bound = (size - size * exp2(logit)) / LN_2 + (size + width) * logit - np.float32(2)
        is_taken = (bound >= log2(first * first * second)) & (waiting >= HALF)
        found = choose(is_taken, logit, found)
        waiting = choose(is_taken, ZERO, waiting)
        tries += 1
    return found + log2(spread(size))


@inline
def weibull_gap(bits: Number, power: Number, log_scale: Number) -> Number:
    return exp2(quick_log2(log2(uniform(bits)) * -LN_2) * power + log_scale)


@inline
def count_arrivals(
    key: Number, shape: Number, scale: Number, middle: Number, end: Number
) -> tuple[Number, Number]:
    """The occurrences before `middle` and before `end`, from a start within a length-biased gap."""
    power, log_scale = np.float32(1.0 / shape), log2(spread(np.float32(scale)))
    biased = exp2(log2_gamma(draw(key, np.uint64(0)), 1.0 + 1.0 / shape) * power + log_scale)
    position = as_float64(biased * uniform(draw(key, np.uint64(1))))
    before_middle = spread(np.int32(0))
    before_end = spread(np.int32(0))
    drawn = 1
    while any_own(position < end):
        drawn += 1
        bits = draw(key, np.uint64(drawn))
        first = weibull_gap(bits, power, log_scale)
        second = weibull_gap(bits << np.uint64(32), power, log_scale)
        # Distances need no more digits than the gaps that they are compared with.
        to_middle, to_end = as_float32(middle - position), as_float32(end - position)
        before_middle += to_middle > ZERO
        before_middle += first < to_middle
        before_end += to_end > ZERO
        before_end += first < to_end
        position += first + second
    return as_int64(before_middle), as_int64(before_end)


@Kernel
def count_drawn(
    fits: DeviceArray,
    observed: DeviceArray,
    tokens_a: int,
    tokens_b: int,
    keys: DeviceArray,
    first: int,
    resamples: int,
    hits: DeviceArray,
) -> None:
    """Count the draws in which |count in A × tokens of B - the reverse| reaches `observed`."""
    middle, end = np.float64(tokens_a), np.float64(tokens_a + tokens_b)
    for tile in range(layer(), (resamples + TILE - 1) // TILE, layers()):
        for word in range(warp(), len(hits), warps()):
            key = resample_key(keys[word], numbered(first + tile * TILE))
            in_a, in_all = count_arrivals(key, fits[0, word], fits[1, word], middle, end)
            difference = in_a * tokens_b - (in_all - in_a) * tokens_a
            reached = (difference >= observed[word]) | (difference <= -observed[word])
            tally(hits, word, reached, tile, resamples)


def drawn_exceedances(
    device: Device, fits: Array, counts: Array, tokens: Array, keys: Array, resamples: range
) -> Array:
    observed = np.abs(counts[0] * tokens[1] - counts[1] * tokens[0])
    args = fits, observed, int(tokens[0]), int(tokens[1])
    return run_by_word(device, count_drawn, *args, keys=keys, resamples=resamples)


@Kernel
def draw_counts(fits: DeviceArray, length: float, keys: DeviceArray, counts: DeviceArray) -> None:
    for tile in range(layer(), counts.shape[1], layers()):
        for word in range(warp(), len(keys), warps()):
            key = resample_key(keys[word], numbered(tile * TILE))
            _, count = count_arrivals(key, fits[0, word], fits[1, word], length, length)
            store(counts, word, tile, count)


def drawn_counts(device: Device, fits: Array, length: int, keys: Array, draws: int) -> DeviceArray:
    """Words by draws: the count in a text of `length`."""
    counts = device.empty((len(keys), ceil_div(draws, device.tile), device.tile), np.int32)
    args = device.put(fits), float(length), device.put(keys), counts
    device.launch(draw_counts, *args, warps=len(keys), layers=counts.shape[1])
    return counts.reshape(len(keys), -1)[:, :draws]
