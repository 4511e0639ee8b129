"""Splits under each null, stacked into one sample so that a test takes many at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.word_tests.base import Sample
from gpuburst.core.arrays import Array
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels import nulls
from gpuburst.kernels.occurrences import Ragged
from gpuburst.kernels.random import draw

NULLS = ("texts", "gaps", "words", "lengths")
SHORTENING = 10  # of group A's texts, under `lengths`


class Words(NamedTuple):
    """Some words of the cut corpus: all that a task needs to know of it."""

    positions: Ragged
    keys: Array

    def select(self, rows: Array) -> "Words":
        return Words(self.positions.select(rows), self.keys[rows])


@dataclass(frozen=True, eq=False, kw_only=True)
class SplitTexts(Texts):
    """Texts in which each word of each split is a word of its own."""

    places: Ragged  # of those words, before any text was shortened
    keys: Array

    def positions(self, words: Array, order: Array) -> Ragged:
        return nulls.rejoined(self.places.select(words), self.lengths[-1], self.lengths, order)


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

    def keys(self, stream: int, numbers: range) -> Array:
        """Random streams that depend on the seed, the null, their use and their number alone."""
        key = np.array([self.seed], np.uint64)
        for counters in [NULLS.index(self.name)], [stream], numbers:
            key = draw(key, np.array(counters, np.uint64))
        return key

    def sample(self, engine: Engine, words: Words, splits: range) -> Splits:
        """Group A is the first half of the texts. A row that lost every occurrence is left out."""
        in_a, tokens = np.arange(self.n_texts) < self.n_texts // 2, self.n_texts * self.length
        lengths = np.full(self.n_texts, self.length)
        if self.name == "lengths":
            lengths[in_a] = max(1, self.length // SHORTENING)
        keys = draw(words.keys[:, None], self.keys(0, splits))
        if self.name == "gaps":
            places = nulls.with_shuffled_gaps(words.positions, keys, tokens)
        elif self.name == "words":
            places = nulls.scattered(words.positions, keys, tokens)
        else:
            dealt = nulls.deal(self.keys(1, splits), self.n_texts)
            places = nulls.moved_with_texts(words.positions, dealt, self.length)
        counts, nameless = nulls.counts_by_text(places, self.length, lengths), pa.nulls(0)
        vocabulary = pa.array(keys.ravel()).cast(pa.large_string())
        texts = SplitTexts(
            self.name, nameless, vocabulary, counts, lengths, [], places=places, keys=~keys.ravel()
        )
        present = np.flatnonzero(np.diff(counts.indptr))
        return Splits(counts, present, lengths, in_a, engine, texts, in_a)
