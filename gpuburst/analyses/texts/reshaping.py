"""New texts from old ones: n-grams, segments, and two inputs as one."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array, hstack

from gpuburst.analyses.texts.collection import Texts
from gpuburst.core.arrays import Array, offsets_of
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import listed
from gpuburst.readers.items import as_strings, joined
from gpuburst.readers.spans import Locator
from gpuburst.store.counting import count_words
from gpuburst.store.parts import cut, with_sources

LONGEST_NGRAM = 20


def ngrams(texts: Texts, n: int) -> Texts:
    """Each run of `n` tokens within a text is a token."""
    texts.need_positions("--ngram")
    tokens, vocabulary, lengths = (
        texts.tokens,
        texts.vocabulary,
        np.maximum(texts.lengths - n + 1, 0),
    )
    is_start = np.repeat(
        np.tile([True, False], len(lengths)),
        np.column_stack([lengths, texts.lengths - lengths]).ravel(),
    )
    numbers = tokens[is_start]
    for shift in range(1, n):
        pairs = numbers.astype(np.int64) << 32 | tokens[shift:][is_start[:-shift]]
        encoded = pa.array(pairs).dictionary_encode()
        numbers, pairs = encoded.indices.to_numpy().view(np.uint32), encoded.dictionary.to_numpy()
        parts = vocabulary.take(pairs >> 32), texts.vocabulary.take(pairs & 0xFFFFFFFF)
        vocabulary = joined(*parts, separator=" ")
    return texts.noting(
        [f"Words and tokens below are {n}-grams: {len(vocabulary):,} distinct ones."],
        vocabulary=vocabulary,
        counts=count_words(numbers, lengths, len(vocabulary)),
        lengths=lengths,
        load_tokens=lambda: numbers,
        load_original=None,
    )


def segments(texts: Texts, size: int) -> Texts:
    texts.need_positions("--segment")
    text, lengths, names, note = cut(texts.names, texts.lengths, size)
    starts = offsets_of(lengths)[:-1] - texts.offsets[text]

    @lru_cache(maxsize=1)
    def located(whole: int) -> tuple[str, Array]:
        assert texts.load_original
        assert texts.tokenizer
        return Locator(texts.tokenizer).spans(texts.load_original(whole))

    def original(piece: int) -> str:
        content, spans = located(text[piece])
        if len(spans) != texts.lengths[text[piece]] or not lengths[piece]:
            return ""
        return content[spans[starts[piece], 0] : spans[starts[piece] + lengths[piece] - 1, 1]]

    columns = [(name, cells.take(text)) for name, cells in texts.columns]
    return texts.noting(
        [note],
        names=names,
        counts=count_words(texts.tokens, lengths, len(texts.vocabulary)),
        lengths=lengths,
        columns=with_sources(columns, texts.name, pa.array(text)),
        load_tokens=lambda: texts.tokens,
        load_original=texts.load_original and original,
    )


def side_by_side(a: Texts, b: Texts) -> Texts:
    """The texts of both over one vocabulary, with blank cells where one lacks a column."""
    if a.tokenizer and b.tokenizer and a.tokenizer.keep_case != b.tokenizer.keep_case:
        raise GpuburstError(f"Only one of {a.name} and {b.name} keeps case. Ingest them alike.")
    encoded = pa.concat_arrays([a.vocabulary, b.vocabulary]).dictionary_encode()
    numbers = np.split(encoded.indices.to_numpy().view(np.uint32), [len(a.vocabulary)])
    blocks = []
    for texts, renumbered in zip((a, b), numbers, strict=True):
        own, shape = texts.counts.tocoo(), (len(encoded.dictionary), len(texts.lengths))
        blocks.append(
            coo_array((own.data, (renumbered.view(np.int32)[own.row], own.col)), shape=shape)
        )
    _refuse_shared_texts(a, b, blocks)

    def tokens() -> Array:
        return np.concatenate([numbers[0][a.tokens], numbers[1][b.tokens]])

    def original(text: int) -> str:
        own, number = (a, text) if text < len(a.lengths) else (b, text - len(a.lengths))
        assert own.load_original
        return own.load_original(number)

    def cells(texts: Texts, name: str) -> pa.Array:
        return dict(texts.columns).get(name, pa.repeat(as_strings([""])[0], len(texts.lengths)))

    columns, lengths = dict(a.columns + b.columns), np.concatenate([a.lengths, b.lengths])
    is_alike = a.tokenizer == b.tokenizer
    return Texts(
        name=f"{a.name} and {b.name}",
        names=pa.concat_arrays([a.names, b.names]),
        vocabulary=encoded.dictionary,
        counts=hstack(blocks, "csr", np.int64 if lengths.sum() >= 2**31 else np.int32),
        lengths=lengths,
        summary=a.summary + b.summary + ["The inputs were not tokenised alike."] * (not is_alike),
        columns=[(name, pa.concat_arrays([cells(a, name), cells(b, name)])) for name in columns],
        sources=a.sources + b.sources,
        tokenizer=a.tokenizer or b.tokenizer,
        load_tokens=tokens if a.load_tokens and b.load_tokens else None,
        load_original=original if a.load_original and b.load_original and is_alike else None,
    )


def _refuse_shared_texts(a: Texts, b: Texts, blocks: list[coo_array]) -> None:
    """A file is the same if its name and its counts are, which holds for copies and stores too."""
    if not (a.sources and b.sources):
        return
    salt = np.random.default_rng(0).integers(0, 2**63, blocks[0].shape[0])
    prints = [
        set(
            zip(
                (name.rpartition("/")[2] for name in texts.names.to_pylist()),
                (salt @ block.tocsr()).tolist(),
                strict=True,
            )
        )
        for texts, block in zip((a, b), blocks, strict=True)
    ]
    if shared := sorted(name for name, mark in prints[0] & prints[1] if mark):
        raise GpuburstError(
            f"Both inputs hold {listed(shared)}. A text can be in one group only: "
            "leave it out of the other, for example with --exclude."
        )
