"""A corpus: token numbers, a vocabulary, word-by-text counts, metadata and the texts themselves."""

import copy
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csc_array, csr_array

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, counted, listed
from gpuburst.readers import metadata
from gpuburst.readers.discovery import Files
from gpuburst.readers.formats import TEXT_FORMATS, split_ending
from gpuburst.readers.options import Reading
from gpuburst.readers.tokens import GIVEN_WORD, WORD, Tokenizer, Vocabulary
from gpuburst.store.base import Indicator, Store, StoreWriter
from gpuburst.store.matches import Matching, find_matches
from gpuburst.store.words import word_pattern

BATCH_BYTES = 16 << 20

Columns = list[tuple[str, pa.Array]]


class Corpus(Store):
    kind = "corpus"

    @cached_property
    def vocabulary(self) -> pa.Array:
        return self.strings("vocabulary")

    @cached_property
    def counts(self) -> csr_array:
        """How often each word occurs in each text."""
        arrays = tuple(self.array(f"counts_{x}").read() for x in ("data", "indices", "indptr"))
        return csr_array(arrays, shape=(len(self.vocabulary), len(self.offsets) - 1))

    @cached_property
    def columns(self) -> Columns:
        """The metadata's columns. Every cell is text, and is empty where nothing is known."""
        cells, n_texts = self.strings("metadata"), len(self.offsets) - 1
        names = self.attributes["metadata_columns"]
        return [(name, cells[i * n_texts : (i + 1) * n_texts]) for i, name in enumerate(names)]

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
        matching = Matching(**options)
        return find_matches(self, event, word_pattern(self, event, matching.both_strands), matching)

    def with_metadata(self, reading: Reading) -> "Corpus":
        """The same corpus with another table than the one that the store holds."""
        other, remarks = copy.copy(self), Remarks()
        other.columns = _read_metadata(self.strings("files").to_pylist(), reading, remarks)
        kept = [note for note in self.notes if "metadata" not in note.partition(":")[0].lower()]
        other.notes = kept + remarks.lines()
        other.sources = self.sources + reading.metadata_paths
        return other

    def describe(self) -> str:
        texts, tokens = counted(self.attributes["sequences"], "text"), counted(self.length, "token")
        return f"a corpus of {texts}, {tokens} and {counted(len(self.vocabulary), 'distinct word')}"

    def info(self) -> dict[str, Any]:
        commonest = np.argsort(-self.counts.sum(axis=1), kind="stable")[:10]
        return super().info() | {
            "vocabulary": len(self.vocabulary),
            "commonest_words": self.vocabulary.take(commonest).to_pylist(),
            "metadata": [name for name, _ in self.columns],
        }


class WordCounter:
    """Counts words by text, from runs of tokens that each lie in one text."""

    def __init__(self) -> None:
        self._parts: list[tuple[Array, Array, Array]] = []

    def add(self, tokens: Array, sizes: Array, texts: Array) -> None:
        shape = int(tokens.max(initial=0)) + 1, len(sizes)
        index = tokens.view(np.int32), offsets_of(sizes).astype(np.int32)
        counts = csc_array((np.ones(len(tokens), np.int32), *index), shape=shape).tocsr()
        counts.sum_duplicates()
        entries = counts.tocoo()
        self._parts.append((entries.data, entries.row, texts.astype(np.int32)[entries.col]))

    def total(self, n_words: int, lengths: Array) -> csr_array:
        data, words, texts = map(np.concatenate, zip(*self._parts, strict=True))
        self._parts.clear()
        data = data.astype(np.int64) if lengths.sum() >= 2**31 else data
        return coo_array((data, (words, texts)), shape=(n_words, len(lengths))).tocsr()


def _read_metadata(files: list[str], reading: Reading, remarks: Remarks) -> Columns:
    has_table = reading.metadata is not None
    table = metadata.read(files, reading, remarks) if has_table else []
    folders = [file.rpartition("/")[0] for file in files]
    if any(folders) and "folder" not in (name.lower() for name, _ in table):
        table.append(("folder", folders))
    return [(name, pa.array(cells, pa.large_string())) for name, cells in table]


def _names_of(files: list[str]) -> list[str]:
    """The files' names without their endings, unless that would make two of them alike."""
    names = [split_ending(file)[0] for file in files]
    return names if len(set(names)) == len(names) else files


def _passages(
    files: Files,
    reading: Reading,
    remarks: Remarks,
    texts: list[str],
    report: Callable[[int], None],
) -> Iterator[tuple[int, bytes]]:
    """Each passage with the number of its text. `texts` gains the file and label of each text."""
    done = 0
    for path, name in zip(files.paths, files.names, strict=True):
        name = name.encode(errors="surrogateescape").decode(errors="replace")
        previous = None
        for label, passage in TEXT_FORMATS[files.format].read(path, reading, remarks):
            if label != previous:
                texts.append(name + label)
                previous = label
            yield len(texts) - 1, passage.encode()
        if previous is None:
            texts.append(name)
        report(done := done + path.stat().st_size)


def _batches(passages: Iterable[tuple[int, bytes]]) -> Iterator[tuple[Array, list[bytes]]]:
    texts, batch, size = [], [], 0
    for text, passage in passages:
        texts.append(text)
        batch.append(passage)
        if (size := size + len(passage)) >= BATCH_BYTES:
            yield np.array(texts), batch
            texts, batch, size = [], [], 0
    if batch:
        yield np.array(texts), batch


def write_corpus(
    writer: StoreWriter,
    files: Files,
    reading: Reading,
    remarks: Remarks,
    report: Callable[[int], None],
) -> None:
    text_format = TEXT_FORMATS[files.format]
    if reading.layer not in text_format.layers:
        raise GpuburstError(
            f"{files.format} files have no {reading.layer} layer. "
            f"--layer can be {listed(text_format.layers)}."
        )
    pattern = reading.token_pattern or (GIVEN_WORD if text_format.is_tokenised else WORD)
    vocabulary = Vocabulary(Tokenizer(pattern, reading.keep_case, reading.tokenizer))
    stored_tokens = writer.array("tokens", np.uint32, compress=True)
    stored_text = writer.array("text_bytes", np.uint8, compress=True)
    counter = WordCounter()
    text_files: list[str] = []
    measures = []  # of each passage: its text, its tokens and its bytes
    for texts, passages in _batches(_passages(files, reading, remarks, text_files, report)):
        tokens, sizes = vocabulary.encode(passages)
        stored_tokens.append(tokens)
        stored_text.append(np.frombuffer(b"".join(passages), np.uint8))
        counter.add(tokens, sizes, texts)
        measures.append(np.array([texts, sizes, list(map(len, passages))]))
    if not vocabulary.numbers:
        raise GpuburstError(f"There are no words in {listed(files.names, 3)}.")

    texts, *passage_sizes = np.hstack(measures)
    lengths, byte_sizes = (
        np.bincount(texts, x, len(text_files)).astype(int) for x in passage_sizes
    )
    names = _names_of(text_files)
    remarks["Empty texts"] += [names[text] for text in np.flatnonzero(lengths == 0)]
    table = _read_metadata(text_files, reading, remarks)
    counts = counter.total(len(vocabulary.numbers), lengths)
    for part in ("data", "indices", "indptr"):
        writer.write(f"counts_{part}", getattr(counts, part))
    writer.write("text_offsets", offsets_of(byte_sizes))
    writer.write_strings("vocabulary", list(vocabulary.numbers))
    writer.write_strings("files", text_files)
    writer.write_strings("metadata", [cell for _, cells in table for cell in cells.to_pylist()])
    choices = {
        "format": files.format,
        "layer": reading.layer,
        "keep_case": reading.keep_case,
        "token_pattern": pattern,
        "tokenizer": repr(reading.tokenizer) if reading.tokenizer else None,
    }
    writer.finish(
        *(Corpus.kind, names, offsets_of(lengths)),
        metadata_columns=[name for name, _ in table],
        reading=choices,
        notes=remarks.lines(),
    )
