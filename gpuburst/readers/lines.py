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


def as_mask(flags: pa.Array) -> Array:
    return flags.to_numpy(zero_copy_only=False)


class Lines(NamedTuple):
    """Some lines of a file, without those that are blank."""

    text: pa.Array
    numbers: Array

    def where(self, is_kept: Array) -> "Lines":
        return Lines(self.text.filter(is_kept), self.numbers[is_kept])

    def starting(self, prefix: str) -> Array:
        return as_mask(pc.starts_with(self.text, prefix))

    def matching(self, pattern: str) -> Array:
        return as_mask(pc.match_substring_regex(self.text, pattern))

    def cells(self, *columns: int) -> tuple[Array, list[pa.Array]]:
        """How many cells each line has, and the columns, which are empty where a line is short."""
        lists = pc.split_pattern(self.text, "\t")
        offsets = lists.offsets.to_numpy()
        widths = np.diff(offsets)
        places = (pa.array(offsets[:-1] + column, mask=widths <= column) for column in columns)
        return widths, [lists.values.take(place).fill_null("") for place in places]


def read(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[Lines]:
    first = 1
    for piece in read_lines(path, encoding, remarks):
        text = pc.split_pattern(as_strings([piece]), "\n").values[:-1]
        text = pc.ascii_ltrim(pc.ascii_rtrim_whitespace(text), " ")
        yield Lines(text, np.arange(first, first + len(text))).where(
            pc.binary_length(text).to_numpy() > 0
        )
        first += len(text)


def column_number(wanted: Any, names: list[str]) -> int:
    """The index of the column that --column names, or numbers from 1."""
    wanted = str(wanted).strip().lower()
    if wanted in names:
        return names.index(wanted)
    if not (wanted.isdecimal() and 1 <= float(wanted) <= 1000):
        choices = f", or one of {', '.join(names)}" * bool(names)
        raise GpuburstError(f"--column is {wanted!r}. Give the column's number from 1{choices}.")
    return int(wanted) - 1
