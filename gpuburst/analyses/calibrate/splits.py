"""Splits under each null, stacked into one sample so that a test takes many at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.word_tests.base import Sample
from gpuburst.core.arrays import Array
from gpuburst.engine.devices import Cpu
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels import nulls
from gpuburst.kernels.design import Design
from gpuburst.kernels.occurrences import Ragged
from gpuburst.kernels.random import draw
from gpuburst.kernels.weights import Permutation

NULLS = ("texts", "gaps", "words", "lengths")
SHORTENING = 10  # of group A's texts, under `lengths`
ROUND = 64  # splits that share their resamples of texts, as the words of one comparison do
LAYING_OUT, DEALING, ORDERING, RESAMPLING = range(4)  # the uses of random numbers


class Words(NamedTuple):
    """Some words of the cut corpus: all that a task needs to know of it."""

    positions: Ragged
    keys: Array

    def select(self, rows: Array) -> "Words":
        return Words(self.positions.select(rows), self.keys[rows])


@dataclass(frozen=True, eq=False, kw_only=True)
class SplitTexts(Texts):
    """Texts in which each word of each split is a word of its own."""

    lay_out: Callable[[], Ragged]  # those words' positions, before any text is shortened
    keys: Array

    def positions(self, words: Array, order: Array) -> Ragged:
        return nulls.rejoined(self.lay_out().select(words), self.lengths[-1], self.lengths, order)


@dataclass(frozen=True)
class Splits(Sample):
    texts: SplitTexts

    def keys(self, seed: int) -> Array:
        return self.texts.keys[self.words]


@dataclass(frozen=True)
class Null:
    name: str
    n_texts: int
    length: int
    seed: int

    def _keys(self, use: int, numbers: range) -> Array:
        """Random streams that depend on the seed, the null, their use and their number alone."""
        key = np.array([self.seed], np.uint64)
        for counters in [NULLS.index(self.name)], [use], numbers:
            key = draw(key, np.array(counters, np.uint64))
        return key

    def resampling_seed(self, split: int) -> int:
        return int(self._keys(RESAMPLING, range(split // ROUND, split // ROUND + 1))[0])

    @property
    def design(self) -> Design:
        return Design.of_texts(np.arange(self.n_texts) < self.n_texts // 2)

    @property
    def deals(self) -> Permutation:
        """Its nth resample is the nth split's choice of texts for group A."""
        return self.design.permutations(int(self._keys(DEALING, range(1))[0]))

    def count(self, words: Words) -> csr_array:
        """Words by texts, before any split."""
        return nulls.counts_by_text(
            words.positions, self.length, np.full(self.n_texts, self.length)
        )

    def sample(self, engine: Engine, words: Words, splits: range) -> Splits:
        """Group A is the first half of the texts. A row that lost every occurrence is left out."""
        design, lengths = self.design, np.full(self.n_texts, self.length)
        keys = draw(words.keys[:, None], self._keys(LAYING_OUT, splits))
        if self.name == "words":
            method = partial(nulls.scattered, words.positions, keys, self.n_texts * self.length)
        else:
            chosen = np.vstack([each.T for each in self.deals.matrices(Cpu(), splits)])
            places = nulls.places_of_texts(chosen, self._keys(ORDERING, splits))
            method = partial(nulls.moved_with_texts, words.positions, places, self.length)
        if self.name == "gaps":
            method = partial(nulls.with_shuffled_gaps, words.positions, keys, places, self.length)
        lay_out = cache(method)
        if self.name == "lengths":
            lengths[design.in_a] = max(1, self.length // SHORTENING)
        if self.name == "texts":
            counts = nulls.dealt_counts(self.count(words), places)
        else:
            counts = nulls.counts_by_text(lay_out(), self.length, lengths)
        nameless = pa.nulls(0)
        texts = SplitTexts(
            self.name, nameless, nameless, counts, lengths, [], lay_out=lay_out, keys=~keys.ravel()
        )
        present = np.flatnonzero(np.diff(counts.indptr))
        return Splits(counts, present, lengths, design, engine, texts)
