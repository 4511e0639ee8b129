"""Finds a text's tokens again in its original spelling."""

import unicodedata
from itertools import chain

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.readers.tokens import SPELLINGS, Tokenizer

JOINER = "\u034f"  # a mark, so a word runs on across it


def token_spans(text: str, tokenizer: Tokenizer) -> tuple[str, Array]:
    """The text in NFC, and the start and the end of each token in it."""
    folded = text = unicodedata.normalize("NFC", text)
    # The steps of `Tokenizer.normalise`, changed so that every character keeps its place.
    for written, plain in SPELLINGS.items():
        folded = folded.replace(written, plain or JOINER)
    if not tokenizer.keep_case:
        folded = folded.replace("İ", "I").lower()
    spans = chain.from_iterable(match.span() for match in tokenizer.compiled.finditer(folded))
    found = np.fromiter(spans, np.int64).reshape(-1, 2)
    return text, found[found[:, 0] < found[:, 1]]
