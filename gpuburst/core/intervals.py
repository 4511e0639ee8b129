"""Sets of positions, each an array of rows (start, end) that are half-open, apart and in order."""

import numpy as np

from gpuburst.core.arrays import Array, enumerate_runs


def union(rows: Array) -> Array:
    """The set that rows in any order cover. Rows that overlap or touch become one."""
    rows = rows[rows[:, 0] < rows[:, 1]]
    starts, ends = np.sort(rows[:, 0]), np.sort(rows[:, 1])
    apart = np.flatnonzero(starts[1:] > ends[:-1])
    return np.column_stack([np.r_[starts[:1], starts[apart + 1]], np.r_[ends[apart], ends[-1:]]])


def intersection(first: Array, second: Array) -> Array:
    """Rows that only touch stay apart, so a boundary between sequences survives."""
    earliest = second[:, 1].searchsorted(first[:, 0], "right")
    sizes = second[:, 0].searchsorted(first[:, 1]) - earliest
    row, place = enumerate_runs(np.maximum(sizes, 0))
    one, other = first[row], second[earliest[row] + place]
    rows = np.column_stack([np.maximum(one, other)[:, 0], np.minimum(one, other)[:, 1]])
    return rows[rows[:, 0] < rows[:, 1]]


def difference(first: Array, second: Array) -> Array:
    return intersection(first, np.r_[0, second.ravel(), np.iinfo(np.int64).max].reshape(-1, 2))


def size_of(rows: Array) -> int:
    return int(rows[:, 1].sum() - rows[:, 0].sum())


class BitRuns:
    """Collects the runs of set bits in a packed array, which arrives in pieces."""

    def __init__(self) -> None:
        self._edges = [np.empty(0, np.int64)]
        self._words = 0
        self._last = np.zeros(1, np.uint64)

    def append(self, words: Array) -> None:
        previous = np.concatenate([self._last, words[:-1]])
        changes = words ^ (words << 1 | previous >> 63)
        changed = np.flatnonzero(changes)
        places = np.flatnonzero(np.unpackbits(changes[changed].view(np.uint8), bitorder="little"))
        self._edges.append((self._words + changed[places >> 6]) * 64 + (places & 63))
        self._words, self._last = self._words + len(words), words[-1:].copy()

    def rows(self) -> Array:
        still_open = np.repeat(self._words * 64, int(self._last[0] >> 63))
        return np.concatenate([*self._edges, still_open]).reshape(-1, 2)
