"""Texts as word counts, with their tokens at hand where they have any."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import listed
from gpuburst.kernels.occurrences import Ragged, positions_of
from gpuburst.readers.items import as_strings
from gpuburst.readers.tokens import Tokenizer
from gpuburst.store.corpus import Columns, Corpus, no_positions
from gpuburst.store.parts import with_sources


@dataclass(frozen=True, eq=False)
class Texts:
    name: str
    names: pa.Array
    vocabulary: pa.Array
    counts: csr_array  # words by texts
    lengths: Array
    summary: list[str]
    columns: Columns = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)
    tokenizer: Tokenizer | None = None
    input_names: list[str] = field(default_factory=list)  # where two inputs are the groups
    load_tokens: Callable[[], Array] | None = None
    load_original: Callable[[int], str] | None = None  # a text with its case and punctuation
    is_named: bool = True  # false if the names are only the rows' numbers

    @classmethod
    def of(cls, corpus: Corpus) -> "Texts":
        bounds = functools.cache(lambda: corpus.array("text_offsets").read())
        content = functools.cache(lambda: corpus.array("text_bytes").remembering())

        def original(text: int) -> str:
            return content().read(*bounds()[text : text + 2]).tobytes().decode()

        columns = corpus.columns
        if corpus.has_positions and not corpus.has_originals:  # a store of segments
            columns = with_sources(columns, corpus.name, corpus.strings("files"))
        return cls(
            *(corpus.name, corpus.names, corpus.vocabulary, corpus.counts, np.diff(corpus.offsets)),
            *(corpus.summary, columns, corpus.sources, corpus.tokenizer),
            load_tokens=(lambda: corpus.array("tokens").read()) if corpus.has_positions else None,
            load_original=original if corpus.has_originals else None,
        )

    @functools.cached_property
    def offsets(self) -> Array:
        return offsets_of(self.lengths)

    @functools.cached_property
    def tokens(self) -> Array:
        self.need_positions("This")
        assert self.load_tokens
        return self.load_tokens()

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        """The content, by which a checkpoint knows the texts wherever their files lie."""
        tokens = self.load_tokens and self.load_tokens()
        return self.names, self.vocabulary, self.counts, self.lengths, self.columns, tokens

    def need_positions(self, request: str) -> None:
        if self.load_tokens is None:
            raise no_positions(request)
        if self.offsets[-1] >= 2**32:
            raise GpuburstError(f"{request} takes up to 2³² tokens. Choose texts with --where.")

    def noting(self, lines: list[str], **changes: Any) -> "Texts":
        return replace(self, summary=self.summary + lines, **changes)

    def subset(self, is_kept: Array) -> "Texts":
        if is_kept.all():
            return self
        kept, original = np.flatnonzero(is_kept), self.load_original
        return replace(
            self,
            names=self.names.take(kept),
            counts=self.counts[:, kept],
            lengths=self.lengths[kept],
            columns=[(name, cells.take(kept)) for name, cells in self.columns],
            load_tokens=self.load_tokens
            and (lambda: self.tokens[np.repeat(is_kept, self.lengths)]),
            load_original=original and (lambda text: original(kept[text])),
        )

    def holds(self, word: str) -> bool:
        return self.vocabulary.index(word).as_py() >= 0

    def query(self, word: str) -> list[str]:
        """The tokens of a word or a phrase, as the vocabulary would hold them."""
        if self.tokenizer:
            return self.tokenizer.query(word, self.holds) or [word]
        return [word] if self.holds(word) else word.split() or [word]

    @functools.cached_property
    def totals(self) -> Array:
        """How often each word occurs."""
        return self.counts @ np.ones(len(self.lengths), self.counts.dtype)

    def frequent_words(self, min_count: int) -> Array:
        """Those that occur so often, or the commonest if none does."""
        return np.flatnonzero(self.totals >= np.clip(min_count, 1, int(self.totals.max())))

    def choose_words(self, named: list[Any], min_count: int) -> Array:
        """The words that are named, or else all that occur often enough, in ascending order."""
        totals = self.totals
        if not named:
            if totals.max(initial=0) < max(1, min_count):
                raise GpuburstError(f"No word occurs {min_count:,} times. Lower --min-count.")
            return self.frequent_words(min_count)
        spelled = as_strings([" ".join(self.query(str(word))) for word in named])
        words = pc.index_in(spelled, self.vocabulary).fill_null(-1).to_numpy()
        if absent := [
            repr(w) for w, row in zip(named, words, strict=True) if row < 0 or not totals[row]
        ]:
            hint = " For a phrase of N words, give --ngram N." * any(
                " " in word for word in spelled.to_pylist()
            )
            raise GpuburstError(
                f"The chosen texts of {self.name} do not hold {listed(absent)}.{hint}"
            )
        return np.unique(words).astype(np.int64)

    def positions(self, words: Array, order: Array) -> Ragged:
        """Where `words` occur when the texts of `order` are joined."""
        is_joined = np.bincount(order, minlength=len(self.lengths))
        bounds = np.column_stack([self.offsets[order], self.offsets[order + 1]])
        counts = (self.counts @ is_joined)[words]
        return positions_of(self.tokens, bounds, len(self.vocabulary), words, counts)
