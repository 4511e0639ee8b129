"""Writes the store of a corpus, from texts or from counts of words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import accumulate, compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import scipy

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.core.errors import GpuburstError
from gpuburst.core.threads import ahead
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers.discovery import Files
from gpuburst.readers.formats import COUNT_FORMATS, TEXT_FORMATS
from gpuburst.readers.items import Heading, Rows, as_strings
from gpuburst.readers.options import Reading
from gpuburst.readers.tokens import (
    ANY_ITEM,
    GIVEN_WORD,
    WORD,
    Tokenizer,
    pattern_text,
)
from gpuburst.readers.vocabulary import Vocabulary
from gpuburst.store.arrays import strings_to_arrays
from gpuburst.store.base import StoreWriter
from gpuburst.store.catalogue import Catalogue
from gpuburst.store.corpus import Columns, Corpus
from gpuburst.store.counting import WordCounter

BATCH_CHARACTERS = 2 << 20
WHOLE_FILE = Heading("", {})

Report = Callable[[int], None]


class _Batch(NamedTuple):
    texts: Array  # the number of each passage's text
    passages: list[str]


def seal_corpus(
    writer: StoreWriter,
    vocabulary: Any,
    counts: scipy.sparse.csr_array,
    lengths: Array,
    described: tuple[pa.Array, pa.Array, Columns, int],
    **attributes: Any,
) -> None:
    """Write all but the tokens and the texts. `described` is as `Catalogue.close` gives it."""
    names, files, columns, table_columns = described
    for part in ("data", "indices", "indptr"):
        writer.write(f"counts_{part}", getattr(counts, part))
    writer.write_strings("vocabulary", vocabulary)
    writer.write_strings("files", files)
    writer.write_strings("metadata", pa.concat_arrays([as_strings([]), *(x for _, x in columns)]))
    writer.finish(
        *(Corpus.kind, names, offsets_of(lengths)),
        metadata_columns=[name for name, _ in columns],
        table_columns=table_columns,
        **attributes,
    )


def _each_file(catalogue: Catalogue, report: Report) -> Iterator[Path]:
    for path, done in zip(catalogue.files.paths, accumulate(catalogue.files.sizes), strict=True):
        catalogue.next_file()
        yield path
        report(done)


def _batches(
    catalogue: Catalogue, reading: Reading, remarks: Remarks, report: Report
) -> Iterator[_Batch]:
    texts: list[int] = []
    passages: list[str] = []
    size = 0
    for path in _each_file(catalogue, report):
        for item in TEXT_FORMATS[catalogue.files.format].read(path, reading, remarks):
            if isinstance(item, Heading):
                catalogue.add(item)
            elif isinstance(item, Rows):
                texts += range(catalogue.count, catalogue.count + len(item.texts))
                catalogue.extend(item.labels, item.fields)
                passages += item.texts
                size += sum(map(len, item.texts)) + len(item.texts)
            else:
                if not catalogue.file_has_text:
                    catalogue.add(WHOLE_FILE)
                texts.append(catalogue.count - 1)
                passages.append(item)
                size += len(item) + 1
            if size >= BATCH_CHARACTERS:
                yield _Batch(np.array(texts), passages)
                texts, passages, size = [], [], 0
    if texts:
        yield _Batch(np.array(texts), passages)


def _from_texts(
    writer: StoreWriter, catalogue: Catalogue, batches: Iterator[_Batch], tokenizer: Tokenizer
) -> tuple[list[str], scipy.sparse.csr_array, Array]:
    vocabulary, counter = Vocabulary(tokenizer), WordCounter()
    stored_tokens = writer.array("tokens", np.uint32, compress=True)
    stored_text = writer.array("text_bytes", np.uint8, compress=True)

    def encode(batch: _Batch) -> tuple[Array, ...]:
        data, offsets = strings_to_arrays(batch.passages)
        return batch.texts, data, offsets, *vocabulary.encode(batch.passages, data, offsets)

    def store(encoded: tuple[Array, ...]) -> Array:
        texts, data, offsets, tokens, sizes = encoded
        stored_tokens.append(tokens)
        stored_text.append(data)
        counter.add(tokens, sizes, texts)
        return np.array([texts, sizes, np.diff(offsets)])

    # The kernels and zstd release the GIL. A user's function stays on the user's thread.
    measures = list(ahead(store, (map if tokenizer.function else ahead)(encode, batches)))
    if not (words := vocabulary.words):
        raise GpuburstError(f"There are no words in {listed(catalogue.files.names, 3)}.")
    texts, *sizes = np.hstack(measures)
    lengths, byte_sizes = (np.bincount(texts, x, catalogue.count).astype(int) for x in sizes)
    writer.write("text_offsets", offsets_of(byte_sizes))
    return words, counter.total(len(words), lengths), lengths


def _from_counts(
    catalogue: Catalogue, reading: Reading, remarks: Remarks, report: Report, tokenizer: Tokenizer
) -> tuple[list[str], scipy.sparse.csr_array, Array]:
    numbers: dict[str, int] = {}
    entries = []
    for path in _each_file(catalogue, report):
        labels, words, counts, fields = COUNT_FORMATS[catalogue.files.format](
            path, reading, remarks
        )
        plain = [tokenizer.normalise(word.strip()) for word in words]
        rows = np.array([numbers.setdefault(word, len(numbers)) for word in plain], np.int32)
        merged = {plain[i] for i in np.flatnonzero(np.bincount(rows)[rows] > 1)}
        remarks["Words whose spellings were summed"] += sorted(merged)
        is_blank = rows == numbers.get("", -1)
        remarks["Counts with no word, kept under an empty one, in"] += [path.name] * bool(
            is_blank[counts.row].any()
        )
        entries.append((counts.data, rows[counts.row], counts.col + catalogue.count))
        catalogue.extend(labels, fields if len(labels) == 1 else {"text": labels} | fields)
    data, rows, texts = map(np.concatenate, zip(*entries, strict=True))
    if not 0 < data.sum(dtype=float) < 2**53:
        raise GpuburstError(
            f"The counts in {listed(catalogue.files.names, 3)} are all 0, or too large."
        )
    data = data.astype(np.int32 if data.sum() < 2**31 else np.int64)
    total = scipy.sparse.coo_array(
        (data, (rows, texts.astype(np.int32))), shape=(len(numbers), catalogue.count)
    ).tocsr()
    remarks["A text's length is the sum of its counts, so no word should be filtered out of"] += (
        catalogue.files.names
    )
    is_used = np.diff(total.indptr) > 0
    return list(compress(numbers, is_used)), total[is_used], total.sum(axis=0)


def _tokenizer(format_name: str, reading: Reading) -> Tokenizer:
    """Also refuses the options that the format has no use for."""
    common = (
        "metadata",
        "metadata_columns",
        "include",
        "exclude",
        "format",
        "encoding",
        "keep_case",
    )
    if format_name in COUNT_FORMATS:
        own = ["column"] * (format_name != "matrix")
        reading.refuse_except((*common, *own), f"the input is a {format_name} of counts")
        return Tokenizer(ANY_ITEM, reading.keep_case)
    text_format = TEXT_FORMATS[format_name]
    allowed = (*common, "layer", "token_pattern", "tokenizer", *text_format.options)
    reading.refuse_except(allowed, f"the input is in the format {format_name}")
    if reading.layer not in text_format.layers:
        raise GpuburstError(
            f"{format_name} files have no {reading.layer} layer. "
            f"--layer can be {listed(text_format.layers)}."
        )
    if text_format.is_tokenised and reading.column is not None and reading.layer == "word":
        raise GpuburstError("--column says where a layer stands. Give --layer lemma or tag too.")
    usual = (
        ANY_ITEM if reading.layer != "word" else GIVEN_WORD if text_format.is_tokenised else WORD
    )
    return Tokenizer(
        pattern_text(reading.token_pattern or usual), reading.keep_case, reading.tokenizer
    )


def write_corpus(
    writer: StoreWriter, files: Files, reading: Reading, remarks: Remarks, report: Report
) -> None:
    tokenizer, catalogue = _tokenizer(files.format, reading), Catalogue(files)
    if files.format in COUNT_FORMATS:
        vocabulary, counts, lengths = _from_counts(catalogue, reading, remarks, report, tokenizer)
    else:
        batches = _batches(catalogue, reading, remarks, report)
        vocabulary, counts, lengths = _from_texts(writer, catalogue, batches, tokenizer)
    described = catalogue.close(reading, remarks)
    remarks["Empty texts"] += described[0].filter(lengths == 0).to_pylist()
    choices = {
        "format": files.format,
        "layer": reading.layer,
        "keep_case": reading.keep_case,
        "token_pattern": tokenizer.pattern,
        "tokenizer": repr(reading.tokenizer) if reading.tokenizer else None,
    }
    given = {
        "column": reading.column,
        "text_element": reading.text_element,
        "encoding": reading.encoding,
    }
    choices |= {name: str(value) for name, value in given.items() if value is not None}
    seal_corpus(
        writer, vocabulary, counts, lengths, described, reading=choices, notes=remarks.lines()
    )
