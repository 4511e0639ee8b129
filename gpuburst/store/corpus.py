"""A corpus: token numbers, a vocabulary, word-by-text counts, metadata and the texts themselves."""

from __future__ import annotations

import copy
import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy  # loads `sparse` on first use, which DNA never comes to

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, counted, listed
from gpuburst.readers import metadata
from gpuburst.readers.items import as_strings
from gpuburst.readers.options import Reading
from gpuburst.readers.tokens import Tokenizer
from gpuburst.store.arrays import StoredArray
from gpuburst.store.base import Indicator, Store
from gpuburst.store.matches import Matching, find_matches
from gpuburst.store.words import word_pattern

SHOWN_VALUES = 4

Columns = list[tuple[str, pa.Array]]


def no_positions(request: str) -> GpuburstError:
    return GpuburstError(
        f"{request} needs the words' positions, and a count matrix or a word list holds none. "
        "Give the texts themselves, or lists of tokens."
    )


class Corpus(Store):
    kind = "corpus"

    @cached_property
    def vocabulary(self) -> pa.Array:
        return self.strings("vocabulary")

    @cached_property
    def counts(self) -> scipy.sparse.csr_array:
        """How often each word occurs in each text."""
        arrays = tuple(self.array(f"counts_{x}").read() for x in ("data", "indices", "indptr"))
        return scipy.sparse.csr_array(arrays, shape=(len(self.vocabulary), len(self.offsets) - 1))

    @cached_property
    def columns(self) -> Columns:
        """The metadata's columns. Every cell is text, and is empty where nothing is known."""
        cells, n_texts = self.strings("metadata"), len(self.offsets) - 1
        names = self.attributes["metadata_columns"]
        return [(name, cells[i * n_texts : (i + 1) * n_texts]) for i, name in enumerate(names)]

    @cached_property
    def table_columns(self) -> int:
        """How many of the first columns came from --metadata, and not from the files."""
        return self.attributes["table_columns"]

    @property
    def has_positions(self) -> bool:
        return "tokens" in self._arrays or "tokens" in self.attributes["arrays"]

    @property
    def has_originals(self) -> bool:
        """Whether the texts are kept with their case and punctuation."""
        return "text_bytes" in self.attributes["arrays"]

    def array(self, name: str) -> StoredArray:
        if name == "tokens":
            self.need_positions("This")
        return super().array(name)

    def need_positions(self, request: str) -> None:
        if not self.has_positions:
            raise no_positions(request)

    @property
    def metadata(self) -> pd.DataFrame:
        """A copy of the metadata, with one row for each text."""
        index = pd.Index(self.names.to_pandas(), name="text")
        series = [pd.Series(cells.to_pylist(), index, name=name) for name, cells in self.columns]
        return pd.concat(series, axis=1) if series else pd.DataFrame(index=index)

    @property
    def stretches(self) -> Array:
        return np.column_stack([self.offsets[:-1], self.offsets[1:]])

    @property
    def tokenizer(self) -> Tokenizer:
        reading = self.attributes["reading"]
        return Tokenizer(reading["token_pattern"], reading["keep_case"])

    def number_of(self, word: str) -> int:
        number: int = pc.index(self.vocabulary, self.tokenizer.normalise(word.strip())).as_py()
        if number < 0:
            tokens = self.tokenizer.tokens(word)
            hint = f" It is read as {listed(tokens)}: give one word." if len(tokens) > 1 else ""
            raise GpuburstError(f"The word {word!r} does not occur in {self.name}.{hint}")
        return number

    def find(self, event: str, **options: Any) -> Indicator:
        self.need_positions("An event")
        matching = Matching(**options)
        return find_matches(self, event, word_pattern(self, event, matching.both_strands), matching)

    def with_metadata(self, reading: Reading) -> Corpus:
        """The same corpus with another table than the one that the store holds."""
        other, remarks = copy.copy(self), Remarks()
        files = self.strings("files")
        own = self.columns[self.table_columns :]
        other.columns, other.table_columns = read_metadata(files, own, reading, remarks)
        kept = [note for note in self.notes if "metadata" not in note.partition(":")[0].lower()]
        other.notes = kept + remarks.lines()
        other.sources = self.sources + reading.metadata_paths
        return other

    def describe(self) -> str:
        texts, tokens = counted(self.attributes["sequences"], "text"), counted(self.length, "token")
        kind, words = "a corpus" if self.has_positions else "counts", len(self.vocabulary)
        return f"{kind} of {texts}, {tokens} and {counted(words, 'distinct word')}"

    def info(self) -> dict[str, Any]:
        commonest = np.argsort(-self.counts.sum(axis=1), kind="stable")[:10]
        lengths = np.diff(self.offsets)
        first = self.array("tokens").read(0, min(self.length, 20)) if self.has_positions else None
        return super().info() | {
            "vocabulary": len(self.vocabulary),
            "text_lengths": {
                "shortest": int(lengths.min()),
                "median": int(np.median(lengths)),
                "longest": int(lengths.max()),
            },
            **({} if first is None else {"first_tokens": self.vocabulary.take(first).to_pylist()}),
            "commonest_words": self.vocabulary.take(commonest).to_pylist(),
            "metadata": [name for name, _ in self.columns],
            "metadata_values": {name: _outline(cells) for name, cells in self.columns},
        }


def _outline(cells: pa.Array) -> str:
    """A column's commonest values, each with its number of texts."""
    values, counts = cells.value_counts().flatten()
    order = np.argsort(-counts.to_numpy(), kind="stable")[:SHOWN_VALUES]
    shown = [
        (re.sub(r"(?s)(?<=^.{29}).{2,}", "…", values[i].as_py()), counts[i].as_py()) for i in order
    ]
    outline = "; ".join(f"{value or '(blank)'} ({count:,})" for value, count in shown)
    return outline + f" and {len(values) - len(shown):,} more" * (len(values) > len(shown))


def read_metadata(
    files: pa.Array, own: Columns, reading: Reading, remarks: Remarks
) -> tuple[Columns, int]:
    """The columns of --metadata and then those of the files, and how many the first are."""
    if reading.metadata is None:
        return own, 0
    encoded = files.dictionary_encode()  # the segments of a text share its row
    table = metadata.read(encoded.dictionary.to_pylist(), reading, remarks)
    given = {name.lower() for name, _ in table}
    remarks["Fields of the files that the metadata replaces"] += [
        x for x, _ in own if x.lower() in given
    ]
    kept = [(name, cells) for name, cells in own if name.lower() not in given]
    return [(name, as_strings(cells).take(encoded.indices)) for name, cells in table] + kept, len(
        table
    )
