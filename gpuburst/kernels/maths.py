"""Logarithms and powers for kernels on the CPU. The GPU has its own, in `cuda.py`.

LLVM would take a vector's logarithm one lane at a time, so `log2` and `exp2` are series on
float32 vectors, right to a few units in the last place.
"""

import math

import numpy as np

from gpuburst.kernels.compiler import Number, inline, plus
from gpuburst.kernels.vectors import as_float32, bits_of_float, choose, float_of_bits

exp, log, sqrt = math.exp, math.log, math.sqrt

ONE = np.float32(1)
MANTISSA_BITS = np.int32(23)
ROOT_HALF_BITS = np.float32(math.sqrt(0.5)).view(np.int32)
ROUNDER = np.float32(1.5 * 2**23)  # adding it leaves the nearest whole number in the low bits
LARGEST_POWER = np.float32(120)
ATANH_SERIES = tuple(np.float32(2 / math.log(2) / n) for n in (7, 5, 3, 1))
EXP_SERIES = tuple(np.float32(math.log(2) ** n / math.factorial(n)) for n in range(6, -1, -1))
LOG2_E, WIDE_ROUNDER = 1 / math.log(2), 1.5 * 2**52
WIDE_EXP_SERIES = np.array([math.log(2) ** n / math.factorial(n) for n in range(11, -1, -1)])


@inline
def log2(x: Number) -> Number:
    """For x > 0."""
    exponent = (bits_of_float(x) - ROOT_HALF_BITS) >> MANTISSA_BITS
    near_one = float_of_bits(bits_of_float(x) - (exponent << MANTISSA_BITS))
    s = (near_one - ONE) / (near_one + ONE)
    a, b, c, d = ATANH_SERIES
    square = s * s
    return as_float32(exponent) + s * (((a * square + b) * square + c) * square + d)


quick_log2 = log2  # on the GPU it is right only to 2**-22 near 1, where its sign may be wrong


@inline
def exp2(x: Number) -> Number:
    x = choose(x < -LARGEST_POWER, -LARGEST_POWER, x)
    x = choose(x >= LARGEST_POWER, LARGEST_POWER, x)
    rounded = x + ROUNDER
    rest = x - (rounded - ROUNDER)
    a, b, c, d, e, f, g = EXP_SERIES
    series = (((((a * rest + b) * rest + c) * rest + d) * rest + e) * rest + f) * rest + g
    return float_of_bits(bits_of_float(series) + (bits_of_float(rounded) << MANTISSA_BITS))


@inline
def decay(x: Number) -> Number:
    """`exp` of a float64 of at most 0, in a form that LLVM can vectorise."""
    power = max(x, -700.0) * LOG2_E
    rounded = power + WIDE_ROUNDER
    rest = power - (rounded - WIDE_ROUNDER)
    series = 0.0
    for n in range(len(WIDE_EXP_SERIES)):
        series = plus(series * rest, WIDE_EXP_SERIES[n])
    bits = np.float64(series).view(np.int64) + (np.float64(rounded).view(np.int64) << 52)
    return np.int64(bits).view(np.float64)
