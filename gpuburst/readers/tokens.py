"""Splits texts into tokens, and gives each distinct token a number."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.core.errors import GpuburstError
from gpuburst.readers.limits import LONGEST_TOKEN, MOST_MARKS

_ALONE = r"[[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}]&&[\p{L}\p{Nl}]]"
_RUN = rf"[[\p{{L}}\p{{Nd}}]--{_ALONE}][[\p{{L}}\p{{Nd}}\p{{M}}]--{_ALONE}]*"
WORD = rf"(?V1){_RUN}(?:['-]{_RUN})*|{_ALONE}\p{{M}}*"
GIVEN_WORD = r"(?<!\S)(?=\S*?[\p{L}\p{Nd}])\S+"  # any item but punctuation
ANY_ITEM = r"\S+"
RULES = {WORD: "default", GIVEN_WORD: "as given, without punctuation"}  # for people
FLAGS = {"ASCII": "a", "IGNORECASE": "i", "MULTILINE": "m", "DOTALL": "s", "VERBOSE": "x"}
PILED_MARKS = regex.compile(rf"(?<!\p{{M}})\p{{M}}{{{MOST_MARKS + 1}}}")

# Typographic apostrophes and hyphens, and the invisible marks that word processors put in words.
SPELLINGS = {"\u2019": "'", "\u2010": "-", "\u2011": "-", "\u00ad": "", "\u2060": ""}


def pattern_text(pattern: Any) -> str:
    """A pattern as a store can record it: a compiled one gets its flags written in."""
    if isinstance(pattern, re.Pattern | regex.Pattern) and isinstance(pattern.pattern, str):
        module = re if isinstance(pattern, re.Pattern) else regex
        flags = "".join(x for name, x in FLAGS.items() if pattern.flags & getattr(module, name))
        flags += "V1" * bool(module is regex and pattern.flags & regex.V1)
        return f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
    if not isinstance(pattern, str):
        raise GpuburstError("--token-pattern takes a regular expression, as text or compiled.")
    return pattern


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
        if len(text) > MOST_MARKS and not text.isascii() and PILED_MARKS.search(text):
            raise GpuburstError(f"A letter has over {MOST_MARKS:,} combining marks. Remove them.")
        tokens = self._split(self.normalise(text))
        if (
            len(text) > LONGEST_TOKEN
            and len(token := max(tokens, key=len, default="")) > LONGEST_TOKEN
        ):
            raise GpuburstError(
                f"The token that starts {token[:30]!r} has over {LONGEST_TOKEN:,} characters, so "
                "it is no word. Remove it, or give --format if the file is not plain text."
            )
        return tokens

    def _split(self, text: str) -> list[str]:
        if self.function:
            found = self.function(text)
            tokens = list(found) if isinstance(found, Iterable) else [found]
            if isinstance(found, str) or not all(isinstance(token, str) for token in tokens):
                raise GpuburstError("tokenizer= must return a list of strings.")
            return [token for token in tokens if token]
        if self.compiled.groups:
            return [match[0] for match in self.compiled.finditer(text) if match[0]]
        return [token for token in self.compiled.findall(text) if token]

    @cached_property
    def splits_at_spaces(self) -> bool:
        """If no token holds a space, the pattern need only see each distinct chunk once."""
        return self.function is None and self.pattern in (WORD, GIVEN_WORD, ANY_ITEM)

    def chunks(self, passages: pa.Array) -> "Chunks":
        """The first step of numbering, which can run on any thread if `splits_at_spaces`."""
        if self.splits_at_spaces:
            _, offsets, data = passages.buffers()
            folded = pa.py_buffer(data.to_pybytes().translate(self.ascii_folding))
            passages = pa.LargeStringArray.from_buffers(len(passages), offsets, folded)
            lists = pc.ascii_split_whitespace(passages)
        else:
            tokens = list(map(self.tokens, passages.to_pylist()))
            lists = pa.array(tokens, pa.list_(pa.large_string()))
        encoded = lists.values.dictionary_encode()
        return Chunks(encoded.dictionary, encoded.indices.to_numpy(), lists.offsets.to_numpy())

    @cached_property
    def ascii_folding(self) -> bytes:
        """Does the work of `tokens` on ASCII, which leaves fewer distinct chunks for it."""
        upper = "" if self.keep_case else string.ascii_uppercase
        breaks = string.punctuation.replace("'", "").replace("-", "") * (self.pattern == WORD)
        return bytes.maketrans(
            (upper + breaks).encode(), upper.lower().encode() + b" " * len(breaks)
        )


class Chunks(NamedTuple):
    """Passages cut at white space."""

    distinct: pa.Array
    indices: Array
    offsets: Array  # of each passage in `indices`

    def expand(self, tokens: pa.Array) -> tuple[Array, Array]:
        """From the tokens of each distinct chunk: all tokens, and how many each passage has."""
        expanded = tokens.take(self.indices)
        return expanded.values.to_numpy(), np.diff(expanded.offsets.to_numpy()[self.offsets])


class Vocabulary:
    """Numbers tokens in the order of their first occurrence."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.numbers: dict[str, int] = {}

    def number(self, chunks: pa.Array) -> pa.Array:
        """For each chunk, the list of its tokens' numbers."""
        numbers, tokenizer, written = self.numbers, self.tokenizer, chunks.to_pylist()
        known = np.fromiter(map(numbers.get, written, repeat(-1)), np.int64, len(written))
        unknown = np.flatnonzero(known < 0)
        found = [
            [chunk]
            if not tokenizer.splits_at_spaces
            or (chunk.isascii() and chunk.isalnum() and len(chunk) <= LONGEST_TOKEN)
            else tokenizer.tokens(chunk)
            for chunk in map(written.__getitem__, unknown.tolist())
        ]
        sizes = np.ones(len(written), np.int64)
        sizes[unknown] = list(map(len, found))
        flat = np.repeat(known, sizes)
        flat[flat < 0] = [numbers.setdefault(x, len(numbers)) for x in chain.from_iterable(found)]
        return pa.LargeListArray.from_arrays(offsets_of(sizes), flat.astype(np.uint32))
