"""Texts from Python objects: lists of tokens, and count matrices."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, issparse

from gpuburst.analyses.texts.collection import Texts
from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import counted, listed
from gpuburst.engine.devices import device_of
from gpuburst.readers.items import as_strings
from gpuburst.store.counting import count_words


def _is_prose(item: Any) -> bool:
    """Whether a string is a text, given where the name of a file was due."""
    return (
        isinstance(item, str)
        and " " in item
        and not os.path.exists(item)
        and ("\n" in item or len(item) > 255 or not re.search(r"[/\\*~]|\.\w+$", item))
    )


def is_in_memory(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and (
            isinstance(source[0], list | tuple | np.ndarray) or _is_prose(source[0])
        )
    return isinstance(source, Mapping) or hasattr(source, "shape")


def as_column(values: Any, texts: Texts, option: str) -> pa.Array:
    """One value for each text, as text. A Series whose index holds their names is aligned."""
    n_texts = len(texts.lengths)
    if np.ndim(values) != 1 or len(values) != n_texts:
        raise GpuburstError(f"{option} needs one value for each of the {n_texts:,} texts.")
    if isinstance(values, pd.Series) and texts.is_named and values.index.is_unique:
        places = pc.index_in(texts.names, as_strings(list(map(str, values.index))))
        if not places.null_count and len(places.unique()) == n_texts:
            values = values.iloc[places.to_numpy()]
    return as_strings(pd.Series(values).convert_dtypes().astype("string").fillna("").tolist())


def from_memory(
    source: Any, *, vocabulary: Any = None, lengths: Any = None, metadata: Any = None, **others: Any
) -> Texts:
    """A matrix has one row for each text, as scikit-learn's `CountVectorizer` gives it."""
    for name in others:
        raise GpuburstError(f"{name}= does not apply to tokens or counts in memory.")
    names = None
    if isinstance(source, Mapping | pd.Series):
        names, source = zip(*source.items(), strict=True) if len(source) else ((), ())
    elif isinstance(source, pd.DataFrame):
        if labels := [x for x, kind in source.dtypes.items() if kind.kind not in "biuf"]:
            raise GpuburstError(
                f"Each column of a DataFrame must count a word, unlike {listed(labels)}. "
                "Move labels to metadata=, or save texts as CSV or Parquet and give that file."
            )
        names, vocabulary = source.index, source.columns if vocabulary is None else vocabulary
        source = source.to_numpy(float, na_value=np.nan)
    firsts = (text[0] for text in source if isinstance(text, str) or len(text))
    if hasattr(source, "shape") or not isinstance(next(firsts, ""), str):
        texts = _from_matrix(source, vocabulary, lengths)
    elif vocabulary is not None or lengths is not None:
        raise GpuburstError("vocabulary= and lengths= go with a count matrix, not with tokens.")
    else:
        texts = _from_tokens(source)
    if names is not None:
        texts = replace(texts, names=as_strings(list(map(str, names))), is_named=True)
    if metadata is None:
        return texts
    if not isinstance(metadata, pd.DataFrame):
        raise GpuburstError("In memory, metadata is a DataFrame with its rows in the texts' order.")
    return replace(
        texts, columns=[(str(n), as_column(c, texts, "metadata")) for n, c in metadata.items()]
    )


def _texts(name: str, vocabulary: pa.Array, counts: csr_array, lengths: Array) -> Texts:
    names = pa.array(np.arange(len(lengths))).cast(pa.large_string())
    line = f"In memory: {counted(len(lengths), 'text')} and {counted(lengths.sum(), 'token')}."
    return Texts(name, names, vocabulary, counts, lengths, [line], is_named=False)


def _from_tokens(source: Any) -> Texts:
    try:
        lists = pa.array(source, pa.large_list(pa.large_string()))
    except (pa.ArrowException, TypeError):
        lists = None
    if (
        lists is None
        or lists.null_count
        or lists.values.null_count
        or not len(lists)
        or any(isinstance(text, str) for text in source)
    ):
        raise GpuburstError(
            "Each text must be a list of tokens, as from text.split(), and each token a string. "
            "A string on its own must name a file or a folder that exists."
        )
    encoded, lengths = lists.values.dictionary_encode(), np.diff(lists.offsets.to_numpy())
    if not len(encoded):
        raise GpuburstError("The lists hold no tokens.")
    tokens = encoded.indices.to_numpy().view(np.uint32)
    counts = count_words(tokens, lengths, len(encoded.dictionary))
    return replace(
        _texts("the tokens", encoded.dictionary, counts, lengths), load_tokens=lambda: tokens
    )


def _whole_numbers(values: Any, what: str) -> Array:
    values = np.asarray(values)
    is_whole = values.dtype.kind in "biu" or (
        values.dtype.kind == "f" and (np.rint(values) == values).all()
    )
    if not is_whole or not 0 <= values.min(initial=0) <= values.max(initial=0) < 2**53:
        raise GpuburstError(
            f"{what} must hold counts: whole numbers of at least 0, and not tf-idf or frequencies."
        )
    return values.astype(np.int64, copy=False)


def _from_matrix(source: Any, vocabulary: Any, lengths: Any) -> Texts:
    if not issparse(source):
        with (device := device_of(source)):
            try:
                source = _whole_numbers(device.get(source), "The matrix")
            except ValueError:
                raise GpuburstError("The rows of the matrix differ in length.") from None
    if source.ndim != 2:
        raise GpuburstError("A count matrix has a row for each text and a column for each word.")
    counts = csr_array(source.T, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    counts.data = _whole_numbers(counts.data, "The matrix")
    (n_words, n_texts), sums = counts.shape, counts.sum(axis=0)
    counts.data = counts.data.astype(np.int32 if sums.sum() < 2**31 else np.int64)

    if isinstance(vocabulary, Mapping):  # as CountVectorizer's `vocabulary_`
        vocabulary = sorted(vocabulary, key=vocabulary.__getitem__)
    words = list(map(str, range(n_words) if vocabulary is None else vocabulary))
    if len(words) != n_words:
        raise GpuburstError(
            f"The matrix has {n_words:,} columns, but the vocabulary has {len(words):,} words. "
            "Texts are rows and words are columns."
        )
    if len(set(words)) < n_words:
        raise GpuburstError(f"The vocabulary holds {Counter(words).most_common(1)[0][0]!r} twice.")
    if lengths is None:
        note = "A text's length is the sum of its row. If words were filtered out, give lengths=."
        return _texts("the matrix", as_strings(words), counts, sums).noting([note])
    lengths = _whole_numbers(lengths, "lengths")
    if lengths.shape != (n_texts,) or (counts.data > lengths[counts.indices]).any():
        raise GpuburstError(f"lengths needs {n_texts:,} values, none below a count of its text.")
    return _texts("the matrix", as_strings(words), counts, lengths)
