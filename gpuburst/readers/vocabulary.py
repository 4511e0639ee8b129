"""Gives each distinct token a number, in the order of first occurrence."""

from collections import defaultdict
from itertools import count

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.readers.tokens import Tokenizer

FIRST_SLOTS = 1 << 16
MOST_POOL_BYTES = 1 << 27  # text with no spaces has ever new chunks, so the table starts again
SPARE = 8  # bytes that a kernel may read past the end of a chunk
LINE_END = 2**32 - 1


def _with_room(array: Array, size: int) -> Array:
    return (
        array if len(array) >= size else np.pad(array, (0, max(size, 2 * len(array)) - len(array)))
    )


def _words(data: Array) -> Array:
    return np.ndarray(len(data) - SPARE + 1, "<u8", data, strides=(1,))


class _Chunks:
    """A hash table of the chunks between white space that have been seen."""

    def __init__(self) -> None:
        self.slots = np.zeros((FIRST_SLOTS, 2), np.uint64)
        self.starts = np.zeros(FIRST_SLOTS // 2, np.int64)
        self.pool, self.known = np.zeros(SPARE, np.uint8), 0

    def number(self, folded: Array, edges: Array) -> tuple[Array, str]:
        """The number of each chunk, and the new ones as lines."""
        from gpuburst.kernels import tokens as kernels  # numba is slow to import

        numbers, done, old = np.empty(len(edges) // 2, np.uint32), 0, self.starts[self.known]
        self.pool = pool = _with_room(self.pool, old + len(folded) + len(numbers) + SPARE)
        while True:
            table = self.slots, pool, _words(pool), self.starts, self.known
            done, self.known = kernels.number_chunks(
                folded, _words(folded), edges, done, numbers, *table
            )
            if done == len(numbers):
                return numbers, pool[old : self.starts[self.known]].tobytes().decode()
            self.slots = np.zeros((2 * len(self.slots), 2), np.uint64)
            self.starts = _with_room(self.starts, len(self.slots) // 2)
            kernels.enter_chunks(self.slots, _words(pool), self.starts, self.known)


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._start_table()

    def _start_table(self) -> None:
        self._chunks = _Chunks()
        self._bounds, self._own = np.zeros(1, np.uint32), np.zeros(0, np.uint32)

    @property
    def words(self) -> list[str]:
        return list(self._numbers)

    def _number(self, tokens: list[str]) -> Array:
        return np.fromiter(map(self._numbers.__getitem__, tokens), np.uint32, len(tokens))

    def encode(self, passages: list[str], data: Array, offsets: Array) -> tuple[Array, Array]:
        """The numbers of all tokens, and how many each passage has. `data` is their UTF-8."""
        if not self.tokenizer.splits_at_spaces:
            tokens = [self._number(self.tokenizer.tokens(passage)) for passage in passages]
            return np.concatenate(tokens), np.array(list(map(len, tokens)))
        from gpuburst.kernels import tokens as kernels  # numba is slow to import

        if self._chunks.starts[self._chunks.known] > MOST_POOL_BYTES:
            self._start_table()
        folded, firsts = np.empty(len(data) + SPARE, np.uint8), np.zeros(len(offsets), np.int64)
        edges = np.empty(len(data) + len(offsets), np.uint32)
        kernels.find_chunks(data, offsets, self.tokenizer.ascii_folding, folded, edges, firsts)
        old = self._chunks.known
        numbers, lines = self._chunks.number(folded, edges[: 2 * firsts[-1]])
        self._learn(old, lines)
        found, sizes = np.empty(len(data), np.uint32), np.empty(len(passages), np.int64)
        total = kernels.expand_chunks(numbers, firsts, self._bounds, self._own, found, sizes)
        return found[:total], sizes

    def _learn(self, old: int, lines: str) -> None:
        """Note the tokens of the new chunks, which the pattern sees once and all together."""
        self._numbers["\n"] = LINE_END
        numbers = self._number(self.tokenizer.tokens_and_line_ends(lines))
        del self._numbers["\n"]
        ends, first = np.flatnonzero(numbers == LINE_END), int(self._bounds[old])
        own = numbers[numbers != LINE_END]
        self._bounds = _with_room(self._bounds, old + len(ends) + 1)
        self._bounds[old + 1 : old + len(ends) + 1] = first + ends - np.arange(len(ends))
        self._own = _with_room(self._own, first + len(own))
        self._own[first : first + len(own)] = own
