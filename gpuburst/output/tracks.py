"""Values along a genome, as bedGraph or bigWig."""

import importlib.util
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.output.bed import as_field
from gpuburst.output.tables import write_rows

BIGWIG_ENDINGS = (".bw", ".bigwig")
TRACK_ENDINGS = (".bedgraph", ".bg", *BIGWIG_ENDINGS)
LONGEST_IN_BIGWIG = 2**32 - 1
MOST_IN_BIGWIG = 100_000  # sequences with values; the time grows with the square of their number


class Intervals(NamedTuple):
    """In order, and without overlap."""

    sequence: Array  # the number of each one's sequence
    start: Array
    end: Array
    value: Array


def check_writable(path: Path) -> None:
    if path.suffix.lower() in BIGWIG_ENDINGS and not importlib.util.find_spec("pyBigWig"):
        raise GpuburstError(
            f"{path} needs pyBigWig, which the package's bigwig extra brings. "
            "Install it, or end the name in .bedgraph."
        )


def write_track(
    path: Path, names: pa.Array, lengths: Array, has_values: Array, blocks: Iterable[Intervals]
) -> None:
    """`names`, `lengths` and `has_values` describe each sequence."""
    names = as_field(names)
    if path.suffix.lower() in BIGWIG_ENDINGS:
        _write_bigwig(path, names.to_pylist(), lengths, has_values, blocks)
        return
    with path.open("wb") as file:
        for sequence, start, end, value in blocks:
            columns = [names.take(sequence), start, end, value.astype(np.float32)]
            write_rows(pa.table(columns, names=Intervals._fields), file, "\t", "none")


def _write_bigwig(
    path: Path, names: list[str], lengths: Array, has_values: Array, blocks: Iterable[Intervals]
) -> None:
    import pyBigWig

    if lengths.max() > LONGEST_IN_BIGWIG:
        raise GpuburstError("bigWig holds no sequence of 2³² positions. Write a .bedgraph file.")
    if has_values.sum() > MOST_IN_BIGWIG:
        raise GpuburstError(
            f"The track has values in {has_values.sum():,} sequences, and bigWig is written for at "
            f"most {MOST_IN_BIGWIG:,}. Write a .bedgraph file."
        )
    order, covered = np.argsort(~has_values, kind="stable").tolist(), 0
    try:
        with pyBigWig.open(str(path), "w") as file:
            file.addHeader([(names[number], int(lengths[number])) for number in order])
            for sequence, start, end, value in blocks:
                # pyBigWig walks through all names for each one it is given, so give few.
                is_new = (np.diff(sequence, prepend=-1) != 0) | (
                    np.diff(end - start, prepend=0) != 0
                )
                for first, stop in pairwise([*np.flatnonzero(is_new).tolist(), len(start)]):
                    file.addEntries(
                        names[sequence[first]],
                        start[first:stop].tolist(),
                        values=value[first:stop].tolist(),
                        span=int(end[first] - start[first]),
                    )
                covered += int((end - start).sum())
        # Closing writes the index and reports no failure, so the file is read back.
        with pyBigWig.open(str(path)) as file:
            if file.header()["nBasesCovered"] != covered:
                raise RuntimeError("it is incomplete")
    except RuntimeError as error:
        raise OSError(f"pyBigWig failed ({error}). Check that the disk has room") from error
