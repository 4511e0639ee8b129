"""How far the residuals of texts that share a level point the same way. It stays on the CPU."""

import numpy as np

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.kernels.compiler import cpu_kernel, plus
from gpuburst.kernels.random import draw, resample_key, shuffle


@cpu_kernel
def _sum_level_squares(
    residuals: Array,
    cells: Array,
    levels: Array,
    members: Array,
    first: int,
    order: Array,
    sums: Array,
    found: Array,
) -> None:
    for trial in range(len(found)):
        for text in range(len(order)):
            order[text] = text
        key = resample_key(np.uint64(0), np.uint64(first + trial))
        for cell in range(len(cells) - 1 if first + trial else 0):
            shuffle(draw(key, np.uint64(cell)), order[cells[cell] : cells[cell + 1]])
        for level in range(len(levels) - 1):
            for text in members[levels[level] : levels[level + 1]]:
                row = residuals[order[text]]
                for word in range(len(sums)):
                    sums[word] += row[word]
            squares = np.float32(0)
            for word in range(len(sums)):
                squares, sums[word] = plus(squares, sums[word] * sums[word]), 0
            found[trial] += squares


def level_squares(residuals: Array, cells: Array, levels: Array, trials: range) -> Array:
    """Sums texts by words within each level, and adds up the squares of those sums.

    Trial 0 takes the levels as they are. The others shuffle them within `cells`, which ascend.
    """
    bounds = offsets_of(np.bincount(cells)), offsets_of(np.bincount(levels))
    scratch = np.empty(len(levels), np.uint32), np.zeros(residuals.shape[1], np.float32)
    found, members = np.zeros(len(trials)), np.argsort(levels, kind="stable")
    _sum_level_squares(residuals, *bounds, members, trials.start, *scratch, found)
    return found
