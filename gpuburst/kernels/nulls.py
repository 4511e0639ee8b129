"""Lays words out anew under a null hypothesis. These loops stay on the CPU.

The texts have one length, so a position tells its text. Each function makes a row for every word
in every split, word by word.
"""

import numpy as np
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.kernels.compiler import cpu_kernel
from gpuburst.kernels.occurrences import Ragged, gaps_between
from gpuburst.kernels.pooling import Matrix
from gpuburst.kernels.random import below, draw, shuffle


def _rows_like(positions: Ragged, splits: int) -> Ragged:
    starts = offsets_of(np.repeat(positions.sizes, splits))
    return Ragged(starts, np.empty(starts[-1], np.uint32))


@cpu_kernel
def _place_texts(in_a: Array, keys: Array, order: Array, places: Array) -> None:
    for split in range(len(keys)):
        for text in range(len(order)):
            order[text] = text
        shuffle(keys[split], order)
        next_a, next_b = 0, len(order) // 2
        for text in order:
            joins = in_a[split, text]
            places[split, text] = next_b + joins * (next_a - next_b)
            next_a, next_b = next_a + joins, next_b + 1 - joins


def places_of_texts(in_a: Array, keys: Array) -> Array:
    """For each split, where each text goes: A's to the first half, each half in random order."""
    places = np.empty(in_a.shape, np.uint32)
    _place_texts(np.ascontiguousarray(in_a), keys, np.empty(in_a.shape[1], np.uint32), places)
    return places


@cpu_kernel
def _deal_counts(source: Matrix, places: Array, target: Matrix) -> None:
    for row in range(len(target[0]) - 1):
        word, place = row // len(places), places[row % len(places)]
        own, first = slice(source[0][word], source[0][word + 1]), target[0][row]
        texts, counts = source[1][own], source[2][own]
        new_texts, new_counts = target[1][first:], target[2][first:]
        for entry in range(len(texts)):
            new_texts[entry], new_counts[entry] = place[np.uint32(texts[entry])], counts[entry]


def dealt_counts(counts: csr_array, places: Array) -> csr_array:
    starts = offsets_of(np.repeat(np.diff(counts.indptr), len(places))).astype(np.int32)
    texts, values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int32)
    _deal_counts((counts.indptr, counts.indices, counts.data), places, (starts, texts, values))
    return csr_array((values, texts, starts), (len(starts) - 1, counts.shape[1]))


@cpu_kernel
def _move(positions: Ragged, copies: int, places: Array, length: int, rows: Ragged) -> None:
    for row in range(len(rows.starts) - 1):
        word, place = row // copies, places[row % len(places)]
        own = positions.values[positions.starts[word] : positions.starts[word + 1]]
        moved = rows.values[rows.starts[row] :]
        for entry in range(len(own)):
            text = np.uint32(own[entry] // np.uint32(length))
            moved[entry] = own[entry] + (np.int64(place[text]) - text) * length


def moved_with_texts(positions: Ragged, places: Array, length: int) -> Ragged:
    rows = _rows_like(positions, len(places))
    _move(positions, len(places), places, length, rows)
    return rows


@cpu_kernel
def _shuffle_gaps(gaps: Ragged, keys: Array, tokens: int, rows: Ragged) -> None:
    for row in range(keys.size):
        word, key = row // keys.shape[1], keys.flat[row]
        own = rows.values[rows.starts[row] : rows.starts[row + 1]]
        for entry in range(len(own)):
            own[entry] = gaps.values[np.uint64(gaps.starts[word] + entry)]
        shuffle(key, own)
        position = np.int64(below(draw(key, np.uint64(0)), tokens))
        for entry in range(len(own)):
            position += own[entry]
            own[entry] = position - tokens if position >= tokens else position


def with_shuffled_gaps(positions: Ragged, keys: Array, places: Array, length: int) -> Ragged:
    """The gaps go round the texts from a uniform start. `keys` is words by splits.

    A long gap empties neighbouring texts together, so the texts then move to their `places`.
    """
    rows, tokens = _rows_like(positions, len(places)), places.shape[1] * length
    _shuffle_gaps(gaps_between(positions, tokens), keys, tokens, rows)
    _move(rows, 1, places, length, rows)
    return rows


@cpu_kernel
def _scatter(keys: Array, tokens: int, taken: Array, rows: Ragged) -> None:
    """Floyd's sampling without replacement. `taken` has a bit for each token."""
    for row in range(len(keys)):
        own = rows.values[rows.starts[row] : rows.starts[row + 1]]
        for entry in range(len(own)):
            last = tokens - len(own) + entry
            position = np.int64(below(draw(keys[row], np.uint64(entry)), last + 1))
            if taken[position >> 3] >> (position & 7) & 1:
                position = np.int64(last)
            taken[position >> 3] |= 1 << (position & 7)
            own[entry] = position
        for position in own:
            taken[position >> 3] = 0


def scattered(positions: Ragged, keys: Array, tokens: int) -> Ragged:
    """As many occurrences, at uniform and distinct places. `keys` is words by splits."""
    rows = _rows_like(positions, keys.shape[1])
    _scatter(keys.ravel(), tokens, np.zeros(tokens // 8 + 1, np.uint8), rows)
    return rows


@cpu_kernel
def _count(rows: Ragged, length: int, lengths: Array, tally: Array, matrix: Matrix) -> None:
    starts, texts, counts = matrix
    filled = 0
    for row in range(len(starts) - 1):
        for position in rows.values[rows.starts[row] : rows.starts[row + 1]]:
            text = np.uint32(position // np.uint32(length))
            is_kept = position - text * length < lengths[text]
            texts[np.uint64(filled)] = text
            filled += is_kept & (tally[text] == 0)
            tally[text] += is_kept
        for entry in range(starts[row], filled):
            text = np.uint32(texts[np.uint64(entry)])
            counts[np.uint64(entry)], tally[text] = tally[text], 0
        starts[row + 1] = filled


def counts_by_text(rows: Ragged, length: int, lengths: Array) -> csr_array:
    """Rows by texts, when each text of `length` is cut to its own of `lengths`."""
    starts = np.zeros(len(rows.starts), np.int32)
    texts, counts = np.empty((2, len(rows.values)), np.int32)
    _count(rows, length, lengths, np.zeros(len(lengths), np.int32), (starts, texts, counts))
    shape = len(starts) - 1, len(lengths)
    return csr_array((counts[: starts[-1]], texts[: starts[-1]], starts), shape)


@cpu_kernel
def _rejoin(rows: Ragged, length: int, lengths: Array, offsets: Array, joined: Ragged) -> None:
    filled = 0
    for row in range(len(rows.starts) - 1):
        for position in rows.values[rows.starts[row] : rows.starts[row + 1]]:
            text = np.uint32(position // np.uint32(length))
            joined.values[np.uint64(filled)] = offsets[text] + position - text * length
            filled += position - text * length < lengths[text]
        joined.starts[row + 1] = filled


def rejoined(rows: Ragged, length: int, lengths: Array, order: Array) -> Ragged:
    """The positions, ascending, when the texts of `order` are cut to `lengths` and joined."""
    kept, offsets = np.zeros((2, len(lengths)), np.int64)
    kept[order], offsets[order] = lengths[order], offsets_of(lengths[order])[:-1]
    joined = Ragged(np.zeros_like(rows.starts), np.empty_like(rows.values))
    _rejoin(rows, length, kept, offsets, joined)
    keys = np.repeat(np.arange(len(joined.sizes)) << 32, joined.sizes)
    keys |= joined.values[: len(keys)]
    keys.sort()
    return Ragged(joined.starts, keys.astype(np.uint32))
