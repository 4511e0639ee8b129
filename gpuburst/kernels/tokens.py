"""Numbers the chunks between white space, and counts words by text. These stay on the CPU."""

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import Number, cpu_kernel, inline

BREAK = 32  # what `folding` turns a byte into that ends a chunk
LINE_END, SLASH = 10, 47
MIXER = np.uint64(0x9E3779B97F4A7C15)
ALL = np.uint64(2**64 - 1)


@cpu_kernel
def find_chunks(
    data: Array, offsets: Array, folding: Array, folded: Array, edges: Array, firsts: Array
) -> None:
    """Write the start and the end of each chunk, and the number of each passage's first chunk."""
    count = np.uint64(0)
    for passage in range(len(offsets) - 1):
        was_inside = False
        for place in range(np.uint64(offsets[passage]), np.uint64(offsets[passage + 1])):
            folded[place] = byte = folding[data[place]]
            # With no branch, as word lengths cannot be predicted.
            edges[count] = place
            count += np.uint64((byte != BREAK) != was_inside)
            was_inside = byte != BREAK
        edges[count] = offsets[passage + 1]
        count += np.uint64(was_inside)
        firsts[passage + 1] = count >> np.uint64(1)


@inline
def _eight(words: Array, start: Number, left: Number) -> Number:
    """Up to eight bytes. `words` has an element that starts at each byte."""
    return words[np.uint64(start)] & (ALL >> np.uint64(64 - 8 * min(left, 8)))


@inline
def _slot(
    slots: Array, pool_words: Array, starts: Array, words: Array, start: Number, size: Number
) -> Number:
    """Where a chunk is in the table, or the free slot that is due to it."""
    head = _eight(words, start, size)
    mixed = head * MIXER
    for done in range(8, size, 8):
        mixed = (
            mixed ^ (mixed >> np.uint64(29)) ^ _eight(words, start + done, size - done)
        ) * MIXER
    mask = np.uint64(len(slots) - 1)
    slot = ((mixed ^ (mixed >> np.uint64(32))) * MIXER >> np.uint64(32)) & mask
    while slots[slot, 1]:
        is_same = slots[slot, 0] == head and slots[slot, 1] >> np.uint64(32) == np.uint64(size)
        if is_same and size > 8:
            known = starts[np.uint32(slots[slot, 1])]
            for done in range(8, size, 8):
                left = size - done
                is_same &= _eight(words, start + done, left) == _eight(
                    pool_words, known + done, left
                )
        if is_same:
            break
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def _entry(size: Number, number: Number) -> Number:
    return np.uint64(size) << np.uint64(32) | np.uint64(number)


@cpu_kernel
def number_chunks(
    folded: Array, words: Array, edges: Array, first: int, numbers: Array,
    slots: Array, pool: Array, pool_words: Array, starts: Array, known: int,
) -> tuple[int, int]:  # fmt: skip
    """Look up the chunks from `first` on. A new one becomes a line of `pool`.

    Returns the chunk at which `starts` was full or the work was done, and how many are known.
    """
    for chunk in range(first, len(numbers)):
        start = np.int64(edges[np.uint64(2 * chunk)])
        size = np.int64(edges[np.uint64(2 * chunk + 1)]) - start
        slot = _slot(slots, pool_words, starts, words, start, size)
        if not slots[slot, 1]:
            if known + 1 == len(starts):
                return chunk, known
            slots[slot, 0], slots[slot, 1] = _eight(words, start, size), _entry(size, known)
            for place in range(size):
                pool[starts[known] + place] = folded[start + place]
            pool[starts[known] + size] = LINE_END
            starts[known + 1] = starts[known] + size + 1
            known += 1
        numbers[np.uint64(chunk)] = np.uint32(slots[slot, 1])
    return len(numbers), known


@cpu_kernel
def enter_chunks(slots: Array, pool_words: Array, starts: Array, known: int) -> None:
    """Fill a new table."""
    for number in range(known):
        start, size = starts[number], starts[number + 1] - starts[number] - 1
        slot = _slot(slots, pool_words, starts, pool_words, start, size)
        slots[slot, 0], slots[slot, 1] = _eight(pool_words, start, size), _entry(size, number)


@cpu_kernel
def expand_chunks(
    numbers: Array, firsts: Array, bounds: Array, own: Array, tokens: Array, sizes: Array
) -> int:
    """Write the tokens of the chunks. Those of chunk i are `own[bounds[i] : bounds[i + 1]]`."""
    count = np.uint64(0)
    for passage in range(len(sizes)):
        before = count
        for chunk in range(np.uint64(firsts[passage]), np.uint64(firsts[passage + 1])):
            number = numbers[chunk]
            for place in range(bounds[number], bounds[number + np.uint32(1)]):
                tokens[count] = own[np.uint64(place)]
                count += np.uint64(1)
        sizes[passage] = count - before
    return int(count)


@cpu_kernel
def count_by_text(
    tokens: Array, bounds: Array, tally: Array, words: Array, counts: Array, ends: Array
) -> None:
    """List each text's distinct words with their counts. `tally` is zero before and after."""
    listed = np.uint64(0)
    for text in range(len(ends)):
        first = listed
        for place in range(np.uint64(bounds[text]), np.uint64(bounds[text + 1])):
            words[listed] = word = tokens[place]
            listed += np.uint64(tally[word] == 0)
            tally[word] += 1
        for entry in range(first, listed):
            counts[entry], tally[words[entry]] = tally[words[entry]], 0
        ends[text] = listed


@cpu_kernel
def drop_tags(data: Array, kept: Array) -> int:
    """Copy items such as `jury/nn` up to their last slash. `data` ends in white space."""
    size = start = slash = 0
    for byte in data:
        if byte <= BREAK:
            size = slash if start < slash < size - 1 else size
            start = size + 1
        slash = size if byte == SLASH else slash
        kept[size] = byte
        size += 1
    return size
