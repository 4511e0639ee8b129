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
    rows, other = first.take(row, 0), second.take(earliest[row] + place, 0)
    np.maximum(rows[:, 0], other[:, 0], out=rows[:, 0])
    np.minimum(rows[:, 1], other[:, 1], out=rows[:, 1])
    return rows.compress(rows[:, 0] < rows[:, 1], 0)


def difference(first: Array, second: Array) -> Array:
    return intersection(first, np.r_[0, second.ravel(), np.iinfo(np.int64).max].reshape(-1, 2))


def cut_at(rows: Array, points: Array) -> Array:
    """The same positions, with a boundary at each of some points, which are in order."""
    bounds = np.column_stack(
        [points.searchsorted(rows[:, 0], "right"), points.searchsorted(rows[:, 1])]
    )
    sizes = np.diff(bounds.ravel(), prepend=0, append=len(points))
    is_inside = np.repeat(np.arange(len(sizes)) % 2 == 1, sizes)
    is_inside[1:] &= points[1:] != points[:-1]
    edges = np.concatenate([rows.ravel(), np.repeat(points[is_inside], 2)])
    edges.sort(kind="stable")  # merges the two sorted parts
    return edges.reshape(-1, 2)


def lengths_of(rows: Array) -> Array:
    return rows[:, 1] - rows[:, 0]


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
