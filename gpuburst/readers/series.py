"""Numeric series: a column of a CSV or TSV file, `.npy`, `.npz`, or a zarr array."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gpuburst.core.arrays import Array, spans
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers.columns import choose_column, read_column
from gpuburst.readers.options import Reading

BLOCK_VALUES = 1 << 22
LARGEST = 1e100


def is_zarr_array(path: Path) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads((path / "zarr.json").read_bytes())["node_type"] == "array"
    return (path / ".zarray").is_file()


def as_numbers(values: Array, source: object) -> Array:
    """The values as float64, in which NaN is a gap."""
    if values.dtype.kind not in "biuf":
        raise GpuburstError(f"{source} holds {values.dtype}, but a series needs real numbers.")
    values = np.asarray(values, np.float64)
    if (is_huge := np.abs(values) > LARGEST).any():
        raise GpuburstError(
            f"{source} holds {values[is_huge][0]:g}, which is infinite or too large to square. "
            "Rescale the series, or replace the value with NaN, for a gap."
        )
    return values


def read(path: Path, reading: Reading, remarks: Remarks) -> Iterator[Array]:
    """The series in blocks."""
    if path.suffix.lower() not in (".npy", ".npz") and not path.is_dir():
        yield from (as_numbers(block, path) for block in read_column(path, reading, remarks))
        return
    try:
        array, index = _open_array(path, reading.column, remarks)
        # A block is no smaller than a chunk, so that no chunk is read more than twice.
        size = max(BLOCK_VALUES, getattr(array, "chunks", (0,))[0])
        for block in spans(0, array.shape[0], size):
            yield as_numbers(np.asarray(array[(slice(block.start, block.stop), *index)]), path)
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile) as error:
        raise GpuburstError(
            f"Cannot read {path} as an array of numbers ({str(error).partition('. ')[0]}). "
            "Save it again."
        ) from error


def _open_array(path: Path, column: Any, remarks: Remarks) -> tuple[Any, tuple[int, ...]]:
    """The array, and the index of the series on its second axis if it has one."""
    if path.is_dir():
        import zarr

        array: Any = zarr.open_array(path, mode="r")
    else:
        array = np.load(path, mmap_mode="r")
    if isinstance(array, np.lib.npyio.NpzFile):
        with array as archive:
            name = archive.files[choose_column(path, archive.files, None, column, remarks)]
            array = np.asarray(archive[name])
        column = None if len(archive.files) > 1 or array.ndim == 1 else column
    elif names := array.dtype.names:
        numeric = [array.dtype[name].kind in "biuf" for name in names]
        array = array[:][names[choose_column(path, list(names), numeric, column, remarks)]]
        column = None
    if array.ndim == 2:
        numbers = [str(number + 1) for number in range(array.shape[1])]
        return array, (choose_column(path, numbers, None, column, remarks),)
    if array.ndim != 1:
        raise GpuburstError(f"{path} has the shape {array.shape}. A series needs one or two axes.")
    if column is not None:
        raise GpuburstError(f"--column does not apply: {path} holds one series.")
    return array, ()
