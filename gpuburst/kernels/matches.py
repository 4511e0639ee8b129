"""Finds motifs in packed bases, and chooses the matches that count. A match is its first bit."""

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.bits import ALL, ONE, lowest, lowest_set, popcount, word_after
from gpuburst.kernels.compiler import cpu_kernel

TILE_WORDS = 512  # stay in the first-level cache while each place of a motif is tried


@cpu_kernel
def match_motif(strong: Array, keto: Array, allowed: Array, found: Array) -> None:
    """`allowed` has a row for each place: a word of ones or of zeros for each of A, C, G and T."""
    for first in range(0, len(found), TILE_WORDS):
        for place in range(len(allowed)):
            a, c, g, t = allowed[place, 0], allowed[place, 1], allowed[place, 2], allowed[place, 3]
            fresh = np.uint64(0) if place else ALL
            for word in range(first, min(first + TILE_WORDS, len(found))):
                s, k = word_after(strong, place, word), word_after(keto, place, word)
                fits = s & (k & g | ~k & c) | ~s & (k & t | ~k & a)
                found[np.uint64(word)] = (found[np.uint64(word)] | fresh) & fits


@cpu_kernel
def keep_inside(bits: Array, origin: int, stretches: Array, length: int) -> None:
    """Clear the matches that no stretch holds whole. `bits` starts at the position `origin`."""
    size, kept_to = len(bits) * 64, 0
    for row in range(len(stretches) + 1):
        start = min(stretches[row, 0] - origin, size) if row < len(stretches) else size
        while kept_to < start:
            stop = min(start, (kept_to | 63) + 1)
            bits[kept_to >> 6] &= ~(
                ALL >> np.uint64(64 - stop + kept_to) << np.uint64(kept_to & 63)
            )
            kept_to = stop
        if row < len(stretches):
            kept_to = max(kept_to, stretches[row, 1] - origin - length + 1)


@cpu_kernel
def choose_leftmost(matches: Array, lengths: Array, free: int, chosen: Array) -> int:
    """Keep each match that starts after the last one kept has ended, and none before `free`.

    `matches` has a row for each of `lengths`, and the first row wins a tie. `chosen` holds their
    union to begin with. Returns how far the last match reaches past the end.
    """
    for word in range(len(chosen)):
        rest, kept = chosen[word], np.uint64(0)
        while rest and free < 64:
            rest ^= lowest(rest, free)
            bit = rest & (~rest + ONE)
            if bit:
                row = 0
                while row < len(lengths) - 1 and not matches[row, word] & bit:
                    row += 1
                kept |= bit
                free = lowest_set(rest) + lengths[row]
        chosen[word] = kept
        free = max(free - 64, 0)
    return free


@cpu_kernel
def count_set(bits: Array) -> int:
    count = 0
    for word in range(len(bits)):
        count += popcount(bits[np.uint64(word)])
    return count
