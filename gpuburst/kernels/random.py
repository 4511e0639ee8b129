"""Counter-based random numbers: a draw depends on its keys alone, never on who computes it."""

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import Number, inline

# SplitMix64 (Steele, Lea and Flood 2014), with Stafford's "Mix13" constants.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


@inline
def draw(key: Number, counter: Number) -> Number:
    """The 64 random bits at a place in the stream of `key`. They can key a stream of their own."""
    bits = key + (counter + np.uint64(1)) * GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * FIRST_FACTOR
    bits = (bits ^ (bits >> np.uint64(27))) * SECOND_FACTOR
    return bits ^ (bits >> np.uint64(31))


@inline
def below(bits: Number, limit: Number) -> Number:
    """Turn random bits into a number from 0 to `limit` - 1, for a limit of at most 2**32."""
    return ((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)


@inline
def resample_key(seed: Number, resample: Number) -> Number:
    return draw(draw(seed, np.uint64(0)), resample)


@inline
def shuffle(key: Number, values: Array) -> None:
    for index in range(1, len(values)):
        other = below(draw(key, np.uint64(index)), index + 1)
        values[index], values[other] = values[other], values[index]
