"""Finds a text's tokens again in its original spelling."""

import re
import unicodedata
from itertools import chain, compress

import numpy as np

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.readers.items import as_strings
from gpuburst.readers.tokens import SPELLINGS, Tokenizer
from gpuburst.readers.vocabulary import Vocabulary

JOINER = "\u034f"  # a mark, so a word runs on across it
SHORT_TEXT = 5000  # characters
STRETCH = re.compile(r"(?s).{1,100}[^ \n]*")


class Locator:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, self._vocabulary = tokenizer, Vocabulary(tokenizer)

    def spans(self, text: str, wanted: Array | None = None) -> tuple[str, Array]:
        """The text in NFC, and the start and the end of each token, or at least the `wanted`."""
        text = unicodedata.normalize("NFC", text)
        if wanted is None or len(text) < SHORT_TEXT or not self.tokenizer.splits_at_spaces:
            return text, self._find(text)
        # Counting tokens is ten times as fast as locating them, and shows which stretches matter.
        stretches = STRETCH.findall(text)
        _, offsets, data = as_strings(stretches).buffers()
        arrays = (
            np.frombuffer(data, np.uint8),
            np.frombuffer(offsets, np.int64)[: len(stretches) + 1],
        )
        firsts = offsets_of(self._vocabulary.encode(stretches, *arrays)[1])
        is_needed = np.zeros(len(stretches), bool)
        is_needed[firsts.searchsorted(wanted[wanted < firsts[-1]], "right") - 1] = True
        found, sizes = self._find("".join(compress(stretches, is_needed))), np.diff(firsts)
        if len(found) != sizes[is_needed].sum():
            return text, self._find(text)
        skipped = np.cumsum(np.fromiter(map(len, stretches), int) * ~is_needed)
        spans, is_found = np.zeros((firsts[-1], 2), np.int64), np.repeat(is_needed, sizes)
        spans[is_found] = found + np.repeat(skipped, sizes * is_needed)[:, None]
        return text, spans

    def _find(self, text: str) -> Array:
        # The steps of `Tokenizer.normalise`, changed so that every character keeps its place.
        for written, plain in SPELLINGS.items():
            text = text.replace(written, plain or JOINER)
        if not self.tokenizer.keep_case:
            text = text.replace("İ", "I").lower()
        spans = chain.from_iterable(
            match.span() for match in self.tokenizer.compiled.finditer(text)
        )
        found = np.fromiter(spans, np.int64).reshape(-1, 2)
        return found[found[:, 0] < found[:, 1]]
