"""The gaps between occurrences when texts are joined in random orders. It stays on the CPU.

An order changes only the gaps that cross from one text to another: one for each visit, which is
the run of a word's occurrences in one text.
"""

import numpy as np

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.kernels.compiler import cpu_kernel
from gpuburst.kernels.occurrences import Ragged, gaps_between
from gpuburst.kernels.random import shuffle


@cpu_kernel
def _find_visits(
    positions: Ragged, offsets: Array, index: Array, shift: int, texts: Array, visits: Array
) -> int:
    """A visit is its word, the entry of its first occurrence, and its first and last place.

    `index` gives the text of every 2**shift-th position, which shortens the search.
    """
    found = 0
    for word in range(len(positions.starts) - 1):
        entry, stop = positions.starts[word], positions.starts[word + 1]
        while entry < stop:
            near = positions.values[entry] >> shift
            text, size = index[near], index[near + 1] - index[near] + 1
            while size > 1:
                text += (offsets[text + (size >> 1)] <= positions.values[entry]) * (size >> 1)
                size -= size >> 1
            texts[found], visits[found, 0], visits[found, 1] = text, word, entry
            visits[found, 2] = positions.values[entry] - offsets[text]
            while entry < stop and positions.values[np.uint64(entry)] < offsets[text + 1]:
                entry += 1
            visits[found, 3] = positions.values[entry - 1] - offsets[text]
            found += 1
    return found


@cpu_kernel
def _sort_visits(texts: Array, visits: Array, cursors: Array, by_text: Array) -> None:
    for visit in range(len(texts)):
        for field in range(4):
            by_text[cursors[texts[visit]], field] = visits[visit, field]
        cursors[texts[visit]] += 1


@cpu_kernel
def _join(
    starts: Array,
    visits: Array,
    lengths: Array,
    keys: Array,
    order: Array,
    seen: Array,
    gaps: Array,
) -> None:
    """`seen` holds each word's last position so far, and the entry of its first."""
    for row in range(len(keys)):
        for text in range(len(order)):
            order[text] = text
        shuffle(keys[row], order)
        seen[:] = -1
        position = 0
        for text in order:
            for visit in range(np.uint64(starts[text]), np.uint64(starts[text + 1])):
                word, entry = visits[visit, 0], visits[visit, 1]
                gaps[row, entry] = position + visits[visit, 2] - seen[word, 0]
                seen[word, 1] = entry if seen[word, 0] < 0 else seen[word, 1]
                seen[word, 0] = position + visits[visit, 3]
            position += lengths[text]
        for word in range(len(seen)):
            if seen[word, 0] >= 0:  # its first gap wraps around
                gaps[row, seen[word, 1]] += position - 1 - seen[word, 0]


class Joining:
    """Some words' positions in texts of these lengths."""

    def __init__(self, positions: Ragged, lengths: Array) -> None:
        offsets, most = offsets_of(lengths), int(np.minimum(positions.sizes, len(lengths)).sum())
        texts, visits = np.empty(most, np.uint32), np.empty((most, 4), np.uint32)
        shift = int(offsets[-1] // len(lengths) // 4).bit_length()
        index = (
            offsets[:-1].searchsorted(np.arange((offsets[-1] >> shift) + 2) << shift, "right") - 1
        )
        texts = texts[: _find_visits(positions, offsets, index, shift, texts, visits)]
        self._starts = offsets_of(np.bincount(texts, minlength=len(lengths)))
        self._visits = np.empty((len(texts), 4), np.uint32)
        _sort_visits(texts, visits, self._starts.copy(), self._visits)
        self._gaps, self._lengths = gaps_between(positions, int(offsets[-1])), np.diff(offsets)

    def gaps(self, keys: Array) -> Ragged:
        """A row for each word in the order that each key draws, key by key."""
        sizes, gaps = self._gaps.sizes, np.tile(self._gaps.values, (len(keys), 1))
        scratch = np.empty(len(self._lengths), np.uint32), np.empty((len(sizes), 2), np.int64)
        _join(self._starts, self._visits, self._lengths, keys, *scratch, gaps)
        return Ragged(offsets_of(np.tile(sizes, len(keys))), gaps.ravel())
