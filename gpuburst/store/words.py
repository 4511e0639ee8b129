"""Events in a corpus: a word, a phrase such as `mr darcy`, or a set of them such as `he+she`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.compute as pc

from gpuburst.core.arrays import Array, spans
from gpuburst.core.errors import GpuburstError
from gpuburst.core.events import AbsentEventError
from gpuburst.store.matches import Pattern

if TYPE_CHECKING:
    from gpuburst.store.corpus import Corpus

WORDS_AT_ONCE = 1 << 15


def _phrases(corpus: "Corpus", event: str) -> set[tuple[int, ...]]:
    """The numbers of the words in each alternative. A word that exists as typed is never split."""

    def number_of(word: str) -> int:
        return pc.index(corpus.vocabulary, word).as_py()

    def numbers_in(text: str) -> Iterator[int]:
        for token in corpus.tokenizer.query(text, lambda word: number_of(word) >= 0):
            if (number := number_of(token)) < 0:
                raise AbsentEventError(f"The word {token!r} does not occur in {corpus.name}.")
            yield number

    is_known = number_of(corpus.tokenizer.normalise(event.strip())) >= 0
    phrases = {tuple(numbers_in(text)) for text in ([event] if is_known else event.split("+"))}
    if () in phrases:
        raise GpuburstError(
            f"The event {event!r} lacks a word, as {corpus.name} was read. "
            "Write one such as she, he+she or 'mr darcy'."
        )
    return phrases


def word_pattern(corpus: "Corpus", event: str, both_strands: bool) -> Pattern:
    if both_strands:
        raise GpuburstError(f"--both-strands does not apply: {corpus.name} is not DNA.")
    phrases = _phrases(corpus, event)
    lengths = sorted(set(map(len, phrases)), reverse=True)

    def match(first: int, stop: int) -> Array:
        rows = np.zeros((len(lengths), stop - first), np.uint64)
        for words in spans(first, stop, WORDS_AT_ONCE):
            tokens = corpus.array("tokens").read(words.start * 64, words.stop * 64 + lengths[0] - 1)
            for phrase in phrases:
                fits = tokens[: len(words) * 64] == phrase[0]
                for place in range(1, len(phrase)):
                    fits &= tokens[place : place + len(fits)] == phrase[place]
                row = rows[lengths.index(len(phrase)), words.start - first : words.stop - first]
                row |= np.packbits(fits, bitorder="little").view("<u8")
        return rows

    return Pattern(lengths, match, lengths[0] > 1)
