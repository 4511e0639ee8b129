"""Where words occur, and the gaps between. These loops stay on the CPU."""

from typing import NamedTuple

import numpy as np

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.kernels.compiler import cpu_kernel


class Ragged(NamedTuple):
    """A run of uint32 values for each word."""

    starts: Array
    values: Array

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts)

    def select(self, rows: Array) -> "Ragged":
        starts = offsets_of(self.starts[rows + 1] - self.starts[rows])
        chosen = Ragged(starts, np.empty(starts[-1], np.uint32))
        _copy_rows(self, rows, chosen)
        return chosen


@cpu_kernel
def _copy_rows(source: Ragged, rows: Array, target: Ragged) -> None:
    for index in range(len(rows)):
        run = source.values[source.starts[rows[index]] : source.starts[rows[index] + 1]]
        place = target.values[target.starts[index] :]
        for entry in range(len(run)):
            place[entry] = run[entry]


@cpu_kernel
def _place_tokens(tokens: Array, bounds: Array, cursors: Array, positions: Array) -> None:
    position = 0
    for text in range(len(bounds)):
        for word in tokens[bounds[text, 0] : bounds[text, 1]]:
            cursor = cursors[word]
            if cursor >= 0:
                positions[np.uint64(cursor)] = position
                cursors[word] = cursor + 1
            position += 1


def positions_of(tokens: Array, bounds: Array, n_words: int, words: Array, counts: Array) -> Ragged:
    """Where `words` occur, `counts` times each, when the texts within `bounds` are joined."""
    starts = offsets_of(counts)
    cursors = np.full(n_words, -1)
    cursors[words] = starts[:-1]
    positions = np.empty(starts[-1], np.uint32)
    _place_tokens(tokens, bounds, cursors, positions)
    return Ragged(starts, positions)


def gaps_between(positions: Ragged, length: int) -> Ragged:
    """The gap before each occurrence. The first wraps around, so a word's gaps sum to `length`."""
    starts, values = positions
    gaps = np.empty_like(values)
    np.subtract(values[1:], values[:-1], out=gaps[1:])
    firsts, lasts = starts[:-1][positions.sizes > 0], starts[1:][positions.sizes > 0] - 1
    gaps[firsts] = length - (values[lasts] - values[firsts])
    return Ragged(starts, gaps)


@cpu_kernel
def _find_thresholds(
    positions: Ragged, offsets: Array, length: int, allowed: float, scratch: Array, found: Array
) -> None:
    for word in range(len(found)):
        own = positions.values[positions.starts[word] : positions.starts[word + 1]]
        stretches = scratch[: min(len(own), length) + 1]  # how many hold each count
        stretches[:] = 0
        entered = left = 0
        while left < len(own):
            text = np.searchsorted(offsets, own[left], side="right") - 1
            start, end = offsets[text], offsets[text + 1]
            while start + length <= end and left < len(own) and own[left] < end:
                while entered < len(own) and own[entered] < start + length:
                    entered += 1
                change = min(end - length, own[left]) + 1
                if entered < len(own):
                    change = min(change, own[entered] - length + 1)
                stretches[entered - left] += change - start
                start = change
                left += own[left] < start
            while left < len(own) and own[left] < end:
                left += 1
            entered = left
        count, beyond = len(stretches), 0
        while count > 1 and beyond + stretches[count - 1] <= allowed:
            count -= 1
            beyond += stretches[count]
        found[word] = count


def stretch_thresholds(positions: Ragged, offsets: Array, length: int, alpha: float) -> Array:
    """The smallest count that at most `alpha` of all stretches of `length` within texts reach."""
    allowed = alpha * np.maximum(np.diff(offsets) - length + 1, 0).sum()
    found = np.empty(len(positions.sizes), np.int64)
    _find_thresholds(positions, offsets, length, allowed, np.empty(length + 1, np.int64), found)
    return found
