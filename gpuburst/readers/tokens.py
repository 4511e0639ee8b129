"""Splits texts into tokens."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import regex

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.readers.limits import LONGEST_TOKEN, MOST_MARKS

_ALONE = r"[[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}]&&[\p{L}\p{Nl}]]"
_RUN = rf"[[\p{{L}}\p{{Nd}}]--{_ALONE}][[\p{{L}}\p{{Nd}}\p{{M}}]--{_ALONE}]*"
# Persian, Sinhala and other scripts are spelled with zero-width joiners inside words.
WORD = rf"(?V1){_RUN}(?:['\u200c\u200d-]{_RUN})*|{_ALONE}\p{{M}}*"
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

    def query(self, text: str, is_known: Callable[[str], bool]) -> list[str]:
        """The tokens that a user means. What is known as it was typed is never split."""
        if is_known(plain := self.normalise(text.strip())):
            return [plain]
        if len(items := text.split()) > 1:
            return [token for item in items for token in self.query(item, is_known)]
        return self.tokens(text)

    def _split(self, text: str) -> list[str]:
        if self.function:
            found = self.function(text)
            tokens = list(found) if isinstance(found, Iterable) else [found]
            if isinstance(found, str) or not all(isinstance(token, str) for token in tokens):
                raise GpuburstError("tokenizer= must return a list of strings.")
            return [token for token in tokens if token]
        if self.compiled.groups:
            return [match[0] for match in self.compiled.finditer(text) if match[0]]
        return list(filter(None, self.compiled.findall(text)))

    @cached_property
    def splits_at_spaces(self) -> bool:
        """If no token holds a space, the pattern need only see each distinct chunk once."""
        return self.function is None and self.pattern in (WORD, GIVEN_WORD, ANY_ITEM)

    @cached_property
    def ascii_folding(self) -> Array:
        """Does the work of `tokens` on ASCII, which leaves fewer distinct chunks for it."""
        upper = "" if self.keep_case else string.ascii_uppercase
        breaks = string.punctuation.replace("'", "").replace("-", "") * (self.pattern == WORD)
        breaks += string.whitespace
        table = bytes.maketrans(
            (upper + breaks).encode(), upper.lower().encode() + b" " * len(breaks)
        )
        return np.frombuffer(table, np.uint8)

    def tokens_and_line_ends(self, lines: str) -> list[str]:
        """The usual line is one plain word, for which the pattern's classes are slow."""
        return replace(self, pattern=rf"(?V1)\n|(?<!.)[a-z0-9]++(?=\n)|{self.pattern}").tokens(
            lines
        )
