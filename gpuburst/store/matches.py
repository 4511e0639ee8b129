"""From the places where an event fits to its indicator: inside stretches, and without overlap."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gpuburst.core.arrays import Array, ceil_div, spans
from gpuburst.store.base import Indicator, Store
from gpuburst.store.saved import saved_indicator

BLOCK_WORDS = 1 << 18


@dataclass(frozen=True)
class Matching:
    """The keywords of `Store.find`."""

    overlapping: bool = False  # count every match, not only the leftmost of those that overlap
    both_strands: bool = False
    run: Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]] = map  # or a parallel one
    memory: int = 32 << 20  # an indicator of up to so many bytes is kept, not matched again


class Pattern(NamedTuple):
    lengths: list[int]  # of its alternatives, longest first
    # From one word to another, a new row of bits for each alternative, with no regard to gaps.
    match: Callable[[int, int], Array]
    can_overlap: bool


class _Block(NamedTuple):
    matches: int
    overhang: int  # positions of the next block that its last match takes
    bits: Array | None


def find_matches(store: Store, event: str, pattern: Pattern, matching: Matching) -> Indicator:
    is_plain = not (matching.both_strands or (matching.overlapping and pattern.can_overlap))
    saved = saved_indicator(store, event) if is_plain else None
    if saved:
        return replace(saved, span=pattern.lengths[0])
    return match_anew(store, event, pattern, matching)


def match_anew(store: Store, name: str, pattern: Pattern, matching: Matching) -> Indicator:
    """Count the matches, and note what each block hands to the next, so any can be read alone."""
    from gpuburst.kernels import matches  # numba is slow to import

    stretches, lengths = np.ascontiguousarray(store.stretches), np.array(pattern.lengths)
    starts, ends = stretches.T.copy()
    is_thinned = pattern.can_overlap and not matching.overlapping
    is_kept = store.length <= 8 * matching.memory

    def match(first: int, stop: int, taken: int) -> tuple[Array, int]:
        own = stretches[ends.searchsorted(first * 64, "right") : starts.searchsorted(stop * 64)]
        if not len(own):
            return np.zeros(stop - first, np.uint64), 0
        rows = pattern.match(first, stop)
        for row, length in zip(rows, pattern.lengths, strict=True):
            matches.keep_inside(row, first * 64, own, length)
        bits = np.bitwise_or.reduce(rows) if len(rows) > 1 else rows[0]
        return bits, matches.choose_leftmost(rows, lengths, taken, bits) if is_thinned else 0

    def survey(words: range, taken: int = 0) -> _Block:
        bits, overhang = match(words.start, words.stop, taken)
        return _Block(matches.count_set(bits), overhang, bits if is_kept else None)

    # All blocks are matched at once as if nothing reached into them, and the few others again.
    size = BLOCK_WORDS
    pieces = spans(0, ceil_div(store.length, 64), size)
    blocks: list[_Block] = list(matching.run(survey, pieces))
    for index in range(1, len(blocks)):
        if blocks[index - 1].overhang:
            blocks[index] = survey(pieces[index], blocks[index - 1].overhang)

    def read_words(first: int, stop: int) -> Array:
        index = first // size
        if is_kept:
            parts = [
                block.bits[max(first - words.start, 0) : stop - words.start]
                for words, block in zip(pieces[index:], blocks[index:], strict=True)
                if words.start < stop and block.bits is not None
            ]
            padding = np.zeros(stop - first - sum(map(len, parts)), np.uint64)
            return np.concatenate([*parts, padding])
        origin = index * size if is_thinned else first
        taken = blocks[index - 1].overhang if 0 < index < len(blocks) else 0
        return match(origin, stop, taken)[0][first - origin :]

    return Indicator(name, sum(block.matches for block in blocks), read_words, pattern.lengths[0])
