"""Places in a genome, from a BED file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers.files import at_breaks, read_text

ROW = r"^\s*(?P<name>\S+)\s+(?P<start>[0-9]{1,18})\s+(?P<end>[0-9]{1,18})(?:\s|$)"
NO_ROW = r"(?i)^\s*(?:$|#|track\s|browser\s|\S+\s+(?:chrom)?start\s+(?:chrom)?end\b)"


def read(path: Path, remarks: Remarks) -> tuple[pa.Array, Array]:
    """The sequence of each row, and its start and end."""
    names, places, lines_before = [], [], 0
    for text in at_breaks(read_text(path, None, remarks)):
        lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values
        numbers = np.flatnonzero(pc.invert(pc.match_substring_regex(lines, NO_ROW)))
        name, *ends = pc.extract_regex(lines.take(numbers), ROW).flatten()
        rows = np.column_stack([end.cast(pa.int64()).fill_null(-1) for end in ends])
        for number in numbers[(rows[:, 0] < 0) | (rows[:, 0] > rows[:, 1])][:1]:
            raise GpuburstError(
                f"{path}, line {lines_before + number + 1}: {lines[number].as_py()[:60]!r} is not "
                "BED. Write a sequence's name, a start and an end no smaller, between tabs."
            )
        names.append(name)
        places.append(rows)
        lines_before += len(lines) - 1
    return pa.concat_arrays(names), np.concatenate(places)
