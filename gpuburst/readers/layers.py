"""Words, lemmas or tags of annotated text. Every layer has its tokens at the same positions."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers.items import as_strings

NO_TAG = "_"
SPACE = r"[\s\v\x85\pZ]+"
UNKNOWN = ("", "_", "<unknown>")


def _on_distinct(function: Callable[[pa.Array], pa.Array], cells: pa.Array) -> pa.Array:
    encoded = cells.dictionary_encode()
    return function(encoded.dictionary).take(encoded.indices)


def _as_items(cells: pa.Array) -> pa.Array:
    """White space parts tokens, so within one it becomes `_`."""
    if not _holds_space(cells) or not _holds_space(cells := pc.utf8_trim_whitespace(cells)):
        return cells
    return _on_distinct(lambda each: pc.replace_substring_regex(each, SPACE, "_"), cells)


def _holds_space(cells: pa.Array) -> bool:
    bounds = cells.buffers()[1]
    ends = np.frombuffer(bounds, np.int64)[[cells.offset, cells.offset + len(cells)]]
    whole = pa.LargeStringArray.from_buffers(1, pa.py_buffer(ends), cells.buffers()[2])
    return pc.match_substring_regex(whole, SPACE)[0].as_py()


class Layer:
    """Turns the annotations of one file into passages."""

    def __init__(self, name: str, path: Path, remarks: Remarks) -> None:
        self.name, self.path, self.remarks = name, path, remarks
        self._words = self._missing = 0

    def _tokens(self, words: pa.Array, values: pa.Array) -> pa.Array:
        """Punctuation stays among words, for concordances, and is empty in the other layers."""
        if self.name == "word":
            return _as_items(words)
        is_word = _on_distinct(lambda x: pc.match_substring_regex(x, r"[\pL\p{Nd}]"), words)
        is_missing = pc.is_in(pc.utf8_trim_whitespace(values), as_strings(UNKNOWN))
        self._words += is_word.true_count
        self._missing += pc.and_(is_word, is_missing).true_count
        values = pc.if_else(is_missing, words if self.name == "lemma" else NO_TAG, values)
        return _as_items(pc.if_else(is_word, values, ""))

    def passages(self, words: pa.Array, values: pa.Array, cuts: Array | list[int]) -> list[str]:
        """The tokens before the first cut, between cuts, and after the last."""
        bounds = pa.array([0, *cuts, len(words)], pa.int64())
        lists = pa.LargeListArray.from_arrays(bounds, self._tokens(words, values))
        return [f"{text}\n" for text in pc.binary_join(lists, as_strings([" "])[0]).to_pylist()]

    def close(self) -> None:
        if self._missing == self._words > 0:
            raise GpuburstError(f"No word of {self.path} has a {self.name}. Drop --layer.")
        if self._missing:
            instead = "the word" if self.name == "lemma" else NO_TAG
            heading = f"Files in which {instead} stands for a missing {self.name}"
            self.remarks[heading].append(f"{self.path.name} ({self._missing:,} times)")
