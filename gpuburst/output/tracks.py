"""Values along a genome, as bedGraph or bigWig."""

import importlib.util
from collections.abc import Iterable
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


def write_track(path: Path, names: pa.Array, lengths: Array, blocks: Iterable[Intervals]) -> None:
    names = as_field(names)
    if path.suffix.lower() in BIGWIG_ENDINGS:
        _write_bigwig(path, names.to_pylist(), lengths, blocks)
        return
    with path.open("wb") as file:
        for sequence, start, end, value in blocks:
            columns = [names.take(sequence), start, end, value.astype(np.float32)]
            write_rows(pa.table(columns, names=Intervals._fields), file, "\t", "none")


def _write_bigwig(
    path: Path, names: list[str], lengths: Array, blocks: Iterable[Intervals]
) -> None:
    import pyBigWig

    if lengths.max() > LONGEST_IN_BIGWIG:
        raise GpuburstError("bigWig holds no sequence of 2³² positions. Write a .bedgraph file.")
    covered = 0
    try:
        with pyBigWig.open(str(path), "w") as file:
            file.addHeader(list(zip(names, lengths.tolist(), strict=True)))
            for sequence, start, end, value in blocks:
                own = [names[number] for number in sequence.tolist()]
                file.addEntries(own, start.tolist(), ends=end.tolist(), values=value.tolist())
                covered += int((end - start).sum())
        # Closing writes the index and reports no failure, so the file is read back.
        with pyBigWig.open(str(path)) as file:
            if file.header()["nBasesCovered"] != covered:
                raise RuntimeError("it is incomplete")
    except RuntimeError as error:
        raise OSError(f"pyBigWig failed ({error}). Check that the disk has room") from error
