"""Fits the Weibull distribution to a word's gaps, and draws occurrences from the fit."""

import math

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div
from gpuburst.kernels.compiler import Device, Kernel, Number, inline
from gpuburst.kernels.gaps import run_by_word
from gpuburst.kernels.grid import (
    LANES,
    TILE,
    VECTOR,
    add_atomically,
    lane,
    layer,
    layers,
    thread,
    threads,
    warp,
    warps,
)
from gpuburst.kernels.maths import exp, exp2, log, log2
from gpuburst.kernels.occurrences import Ragged
from gpuburst.kernels.random import draw, resample_key
from gpuburst.kernels.resampling import count_wanted
from gpuburst.kernels.vectors import (
    as_float32,
    as_float64,
    as_int32,
    choose,
    count_true,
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
    for word in range(thread(), len(starts) - 1, threads()):
        first, stop = starts[word], starts[word + 1]
        longest = 0.0
        shortest = 99.0
        mean = 0.0
        for entry in range(first, stop):
            longest = max(longest, logs[np.uint64(entry)])
            shortest = min(shortest, logs[np.uint64(entry)])
            mean += logs[np.uint64(entry)] - logs[first]
        mean = mean / max(stop - first, 1) + (logs[first] - longest)
        fits[0, word] = 0.0
        fits[1, word] = 0.0
        # The shape is at least -1 / mean, and twice that is seldom far off.
        shape = -2.0 / mean
        for _ in range(MOST_STEPS if shortest < longest else 0):
            weights = 0.0
            centre = 0.0
            square = 0.0
            for entry in range(first, stop):
                size = logs[np.uint64(entry)] - longest
                weight = exp(shape * size)
                weights += weight
                centre += weight * size
                square += weight * size * size
            centre /= weights
            slope = square / weights - centre * centre + 1.0 / (shape * shape)
            step = max((1.0 / shape + mean - centre) / slope, -0.5 * shape)
            shape += step
            fits[0, word] = shape
            fits[1, word] = exp(longest + (log(weights / (stop - first)) + step * centre) / shape)
            if step * step < 1e-12 * shape * shape:
                break


def fit(device: Device, gaps: Ragged) -> Array:
    """Shape and scale in two rows. They are NaN with one occurrence, or with equal gaps."""
    fits = device.empty((2, len(gaps.sizes)), np.float64)
    logs = device.xp.log(device.put(gaps.values).astype(np.float64))
    device.launch(fit_shapes, device.put(gaps.starts), logs, fits, threads=len(gaps.sizes))
    found = device.get(fits)
    return np.where(found > 0, found, np.nan)


@inline
def uniform(bits: Number) -> Number:
    """A float32 strictly between 0 and 1, from the top bits."""
    return (as_float32(as_int32(bits >> np.uint64(41))) + HALF) * PER_UNIT


@inline
def log2_gamma(key: Number, shape: Number) -> Number:
    """The logarithm of a draw from Gamma(shape), for a shape of at least 1 (Cheng 1977, GB)."""
    width = np.float32((2.0 * shape - 1.0) ** 0.5)
    size = np.float32(shape)
    found = spread(ZERO)
    waiting = spread(ONE)
    tries = 0
    while count_true(waiting >= HALF) > 0:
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
def count_arrivals(
    key: Number, shape: Number, scale: Number, middle: Number, end: Number
) -> tuple[Number, Number]:
    """The occurrences before `middle` and before `end`, from a start within a length-biased gap."""
    power, log_scale = np.float32(1.0 / shape), log2(spread(np.float32(scale)))
    biased = exp2(log2_gamma(draw(key, np.uint64(0)), 1.0 + 1.0 / shape) * power + log_scale)
    position = as_float64(biased * uniform(draw(key, np.uint64(1))))
    before_middle = spread(0)
    before_end = spread(0)
    drawn = 1
    while count_true(position < end) > 0:
        drawn += 1
        bits = draw(key, np.uint64(drawn))
        for _ in range(2):
            before_middle += position < middle
            before_end += position < end
            position += exp2(log2(log2(uniform(bits)) * -LN_2) * power + log_scale)
            bits = bits << np.uint64(32)
    return before_middle, before_end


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
            count = 0
            for slot in range(lane(), TILE, LANES * VECTOR):
                key = resample_key(keys[word], numbered(first + tile * TILE + slot))
                in_a, in_all = count_arrivals(key, fits[0, word], fits[1, word], middle, end)
                difference = in_a * tokens_b - (in_all - in_a) * tokens_a
                reached = (difference >= observed[word]) | (difference <= -observed[word])
                count += count_wanted(reached, tile, slot, resamples)
            add_atomically(hits, word, count)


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
            for slot in range(lane(), TILE, LANES * VECTOR):
                key = resample_key(keys[word], numbered(tile * TILE + slot))
                _, count = count_arrivals(key, fits[0, word], fits[1, word], length, length)
                store(counts, word, tile, slot, count)


def drawn_counts(device: Device, fits: Array, length: int, keys: Array, draws: int) -> DeviceArray:
    """Words by draws: the count in a text of `length`."""
    counts = device.empty((len(keys), ceil_div(draws, device.tile), device.tile), np.int32)
    args = device.put(fits), float(length), device.put(keys), counts
    device.launch(draw_counts, *args, warps=len(keys), layers=counts.shape[1])
    return counts.reshape(len(keys), -1)[:, :draws]
