"""Files with a token on each line and tabs between its annotations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers.files import read_lines
from gpuburst.readers.items import as_strings

TAB, LINE_END = 9, 10


def as_mask(flags: pa.Array) -> Array:
    return flags.to_numpy(zero_copy_only=False)


class Lines(NamedTuple):
    """Some lines of a piece of a file. Their cells stay in its bytes until they are asked for."""

    data: Array
    separators: Array  # where each tab and line end is, from one before the first line
    firsts: Array  # the separator before each line
    widths: Array
    numbers: Array

    def where(self, is_kept: Array) -> "Lines":
        return Lines(self.data, self.separators, *(array[is_kept] for array in self[2:]))

    def _between(self, before: Array, after: Array) -> pa.Array:
        """What lies between separators, as every second string of an array over the bytes."""
        if not len(before):
            return as_strings([])
        ends = self.separators[after]
        offsets = np.column_stack([np.minimum(self.separators[before] + 1, ends), ends]).ravel()
        buffers = pa.py_buffer(offsets), pa.py_buffer(self.data)
        strings = pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)
        return strings.take(np.arange(0, len(offsets), 2))

    @property
    def text(self) -> pa.Array:
        return self._between(self.firsts, self.firsts + self.widths)

    def column(self, index: int) -> pa.Array:
        """It is empty where a line is short."""
        return self._between(
            *(self.firsts + np.minimum(x, self.widths) for x in (index, index + 1))
        )

    def starting(self, character: str) -> Array:
        return self.data[self.separators[self.firsts] + 1] == ord(character)

    def matching(self, pattern: str) -> Array:
        return as_mask(pc.match_substring_regex(self.text, pattern))


def _split(piece: str, first: int) -> Lines:
    data = np.frombuffer(b"\n" + piece.encode(), np.uint8)
    separators = np.flatnonzero(data - np.uint8(TAB) <= LINE_END - TAB)
    ends = np.flatnonzero(data[separators] == LINE_END)
    return Lines(
        data, separators, ends[:-1], np.diff(ends), np.arange(first, first + len(ends) - 1)
    )


def read(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[Lines]:
    """The lines that are not blank, with no padding."""
    first = 1
    for piece in read_lines(path, encoding, remarks):
        lines = _split(piece, first)
        last = lines.data[lines.separators[lines.firsts + lines.widths] - 1]
        if lines.starting(" ").any() or ((last == TAB) | (last == ord(" "))).any():
            lines = _split(
                "\n".join([x.lstrip(" ").rstrip(" \t") for x in piece.split("\n")]), first
            )
        first += len(lines.numbers)
        yield lines.where(~lines.starting("\n"))


def column_number(wanted: Any, names: list[str]) -> int:
    """The index of the column that --column names, or numbers from 1."""
    wanted = str(wanted).strip().lower()
    if wanted in names:
        return names.index(wanted)
    if not (wanted.isdecimal() and 1 <= float(wanted) <= 1000):
        choices = f", or one of {', '.join(names)}" * bool(names)
        raise GpuburstError(f"--column is {wanted!r}. Give the column's number from 1{choices}.")
    return int(wanted) - 1
