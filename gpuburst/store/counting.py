"""From tokens to how often each word occurs in each text."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import scipy

from gpuburst.core.arrays import Array, offsets_of

TOKENS_AT_ONCE = 1 << 22


class WordCounter:
    """Counts words by text, from runs of tokens that each lie in one text. Texts come in order."""

    def __init__(self) -> None:
        self._parts: list[tuple[Array, Array, Array, Array]] = []

    def add(self, tokens: Array, sizes: Array, texts: Array) -> None:
        from gpuburst.kernels.tokens import count_by_text  # numba is slow to import

        texts, firsts = np.unique(texts, return_index=True)
        bounds = np.append(offsets_of(sizes)[firsts], len(tokens))
        tally = np.zeros(int(tokens.max(initial=0)) + 1, np.int32)
        words, counts = np.empty(len(tokens) + 1, np.uint32), np.empty(len(tokens), np.int32)
        ends = np.zeros(len(texts) + 1, np.int64)
        count_by_text(tokens, bounds, tally, words, counts, ends[1:])
        listed = counts[: ends[-1]].copy(), words[: ends[-1]].astype(np.int32)
        self._parts.append((*listed, np.diff(ends), texts))

    def total(self, n_words: int, lengths: Array) -> scipy.sparse.csr_array:
        data, words, sizes, texts = map(np.concatenate, zip(*self._parts, strict=True))
        self._parts.clear()
        dtype = np.int64 if lengths.sum() >= 2**31 else np.int32
        bounds = offsets_of(np.bincount(texts, sizes, len(lengths)).astype(np.int64))
        arrays = data.astype(dtype, copy=False), words, bounds.astype(dtype)
        counts = scipy.sparse.csc_array(arrays, shape=(n_words, len(lengths))).tocsr()
        counts.sum_duplicates()
        return counts


def count_words(tokens: Array, lengths: Array, n_words: int) -> scipy.sparse.csr_array:
    counter, offsets = WordCounter(), offsets_of(lengths)
    firsts = np.unique(offsets[:-1] // TOKENS_AT_ONCE, return_index=True)[1]
    for first, stop in pairwise([*firsts, len(lengths)]):
        own = tokens[offsets[first] : offsets[stop]]
        counter.add(own, lengths[first:stop], np.arange(first, stop))
    return counter.total(n_words, lengths)
