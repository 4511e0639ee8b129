"""A part of a corpus: the texts that --where keeps, in the pieces that --segment cuts."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpuburst.core.arrays import Array, as_list, enumerate_runs, offsets_of
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import counted
from gpuburst.readers.items import joined
from gpuburst.readers.limits import MOST_SEGMENTS
from gpuburst.readers.options import Reading
from gpuburst.store.base import StoreWriter
from gpuburst.store.conditions import meeting
from gpuburst.store.corpus import Columns, Corpus
from gpuburst.store.corpus_writing import seal_corpus
from gpuburst.store.counting import count_words

SOURCE_TEXT = "source-text"  # the column that says which text a segment was cut from


class Segments(NamedTuple):
    texts: Array  # the text that each was cut from
    lengths: Array
    names: pa.Array
    note: str


def cut(names: pa.Array, lengths: Array, size: int) -> Segments:
    """Pieces of `size` tokens. A rest of under half that joins the piece before it."""
    pieces = np.maximum((lengths + size // 2) // size, 1)
    if pieces.sum() > max(MOST_SEGMENTS, len(pieces)):
        raise GpuburstError(
            f"--segment {size} gives {pieces.sum():,} pieces, and the limit is {MOST_SEGMENTS:,}. "
            "Make them longer."
        )
    text, piece = enumerate_runs(pieces)
    return Segments(
        text,
        np.where(piece == pieces[text] - 1, lengths[text] - piece * size, size),
        joined(names.take(text), pa.array(piece + 1).cast(pa.large_string()), separator=":"),
        f"Cut into {counted(len(text), 'segment')} of about {size:,} tokens, which count as texts.",
    )


def with_sources(columns: Columns, corpus: str, sources: pa.Array) -> Columns:
    """Adds the column of the segments' texts, unless there is one. Two corpora share no value."""
    if SOURCE_TEXT in dict(columns):
        return columns
    numbers = sources.dictionary_encode().indices.cast(pa.large_string())
    return [(SOURCE_TEXT, joined(f"{corpus} ", numbers)), *columns]


def kept_note(is_kept: Array) -> str:
    return f"--where keeps {is_kept.sum():,} of {len(is_kept):,} texts."


def _copy_texts(writer: StoreWriter, corpus: Corpus, is_kept: Array) -> None:
    bounds, stored = corpus.array("text_offsets").read(), writer.array("text_bytes", np.uint8, True)
    start = 0
    for piece in corpus.array("text_bytes").pieces():
        first, last = bounds.searchsorted([start, start + len(piece) - 1], "right") - 1
        sizes = np.diff(bounds[first : last + 2].clip(start, start + len(piece)))
        stored.append(piece[np.repeat(is_kept[first : last + 1], sizes)])
        start += len(piece)
    writer.write("text_offsets", offsets_of(np.diff(bounds)[is_kept]))


def write_part(writer: StoreWriter, corpus: Corpus, reading: Reading) -> None:
    lengths, notes = np.diff(corpus.offsets), list(corpus.notes)
    is_kept = np.ones(len(lengths), bool)
    if conditions := as_list(reading.where):
        is_kept = meeting(corpus, conditions)
        notes.append(kept_note(is_kept))
    texts = np.flatnonzero(is_kept)
    counts, names = corpus.counts[:, texts], corpus.names.take(texts)
    is_used = np.diff(counts.indptr) > 0
    if not is_used.any():
        raise GpuburstError("The texts that --where keeps have no words. Choose others.")
    counts, every_length, lengths = counts[is_used], lengths, lengths[texts]
    if corpus.has_positions:
        numbers = (np.cumsum(is_used) - 1).astype(np.uint32)
        tokens = numbers[corpus.array("tokens").read()[np.repeat(is_kept, every_length)]]
        writer.array("tokens", np.uint32, compress=True).append(tokens)
    if reading.segment:
        corpus.need_positions("--segment")
        pieces, lengths, names, note = cut(names, lengths, int(reading.segment))
        texts, counts = texts[pieces], count_words(tokens, lengths, is_used.sum())
        notes.append(note)
    elif corpus.has_originals:
        _copy_texts(writer, corpus, is_kept)
    columns = [(name, cells.take(texts)) for name, cells in corpus.columns]
    described = names, corpus.strings("files").take(texts), columns, corpus.table_columns
    vocabulary, choices = corpus.vocabulary.filter(is_used), corpus.attributes["reading"]
    seal_corpus(writer, vocabulary, counts, lengths, described, reading=choices, notes=notes)
