"""Splits texts into tokens, and gives each distinct token a number."""

import string
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.core.errors import GpuburstError

_ALONE = r"[[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}]&&[\p{L}\p{Nl}]]"
_RUN = rf"[[\p{{L}}\p{{Nd}}]--{_ALONE}][[\p{{L}}\p{{Nd}}\p{{M}}]--{_ALONE}]*"
WORD = rf"(?V1){_RUN}(?:['-]{_RUN})*|{_ALONE}\p{{M}}*"
GIVEN_WORD = r"(?<!\S)(?=\S*?[\p{L}\p{Nd}])\S+"  # any item but punctuation

# Typographic apostrophes and hyphens, and the invisible marks that word processors put in words.
SPELLINGS = {"\u2019": "'", "\u2010": "-", "\u2011": "-", "\u00ad": "", "\u2060": ""}


@dataclass(frozen=True)
class Tokenizer:
    pattern: str = WORD
    keep_case: bool = False
    function: Callable[[str], Iterable[str]] | None = None

    @cached_property
    def compiled(self) -> regex.Pattern[str]:
        try:
            return regex.compile(self.pattern)
        except regex.error as error:
            raise GpuburstError(f"--token-pattern is not a regular expression: {error}.") from error

    def normalise(self, text: str) -> str:
        for written, plain in SPELLINGS.items():
            text = text.replace(written, plain)
        return unicodedata.normalize("NFC", text if self.keep_case else text.lower())

    def tokens(self, text: str) -> list[str]:
        text = self.normalise(text)
        if self.function:
            return [token for token in self.function(text) if token]
        if self.compiled.groups:
            return [match[0] for match in self.compiled.finditer(text) if match[0]]
        return [token for token in self.compiled.findall(text) if token]

    @cached_property
    def ascii_folding(self) -> bytes:
        """Does the work of `tokens` on ASCII, which leaves fewer distinct chunks for it."""
        upper = "" if self.keep_case else string.ascii_uppercase
        breaks = string.punctuation.replace("'", "").replace("-", "") * (self.pattern == WORD)
        return bytes.maketrans(
            (upper + breaks).encode(), upper.lower().encode() + b" " * len(breaks)
        )


class Vocabulary:
    """Numbers tokens in the order of their first occurrence."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.numbers: dict[str, int] = {}

    def encode(self, passages: Sequence[bytes]) -> tuple[Array, Array]:
        """The numbers of all tokens in UTF-8 passages, and how many tokens each passage has."""
        tokenizer, numbers = self.tokenizer, self.numbers
        if tokenizer.function is None and tokenizer.pattern in (WORD, GIVEN_WORD):
            # No token holds a space, so the pattern need only see each distinct chunk once.
            folded = [passage.translate(tokenizer.ascii_folding) for passage in passages]
            chunks = pc.ascii_split_whitespace(pa.array(folded, pa.large_string()))
            split: Callable[[str], list[str]] = tokenizer.tokens
        else:
            tokens = [tokenizer.tokens(passage.decode()) for passage in passages]
            chunks = pa.array(tokens, pa.list_(pa.large_string()))
            split = lambda token: [token]  # noqa: E731
        encoded = chunks.values.dictionary_encode()
        flat: list[int] = []
        sizes = []
        for chunk in encoded.dictionary.to_pylist():
            found = [chunk] if chunk in numbers else split(chunk)
            flat += [numbers.setdefault(token, len(numbers)) for token in found]
            sizes.append(len(found))
        by_chunk = pa.LargeListArray.from_arrays(offsets_of(sizes), np.array(flat, np.uint32))
        expanded = by_chunk.take(encoded.indices)
        ends = expanded.offsets.to_numpy()[chunks.offsets.to_numpy()]
        return expanded.values.to_numpy(), np.diff(ends)
