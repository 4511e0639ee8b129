"""A numeric series. Missing values are gaps."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gpuburst.core.arrays import Array, offsets_of, spans
from gpuburst.core.errors import GpuburstError
from gpuburst.core.intervals import size_of
from gpuburst.core.wording import Remarks, counted, listed
from gpuburst.readers import series
from gpuburst.readers.discovery import Files
from gpuburst.readers.formats import split_ending
from gpuburst.readers.options import Reading
from gpuburst.store.base import Indicator, Store, StoreWriter
from gpuburst.store.flags import on_host


class Series(Store):
    kind = "series"

    @cached_property
    def stretches(self) -> Array:
        return self.array("stretches").read().reshape(-1, 2)

    def read(self, start: int, stop: int) -> Array:
        return self.array("values").read(start, stop)

    def find(self, event: str, **options: Any) -> Indicator:
        raise GpuburstError(
            f"{self.name} is a numeric series, so it has no events. "
            "`gpuburst windows` takes it without --event."
        )

    def describe(self) -> str:
        missing = self.length - size_of(self.stretches)
        return f"a series of {counted(self.length, 'value')}, {missing:,} of them missing"

    def info(self) -> dict[str, Any]:
        return super().info() | {"gaps": self.length - size_of(self.stretches)}


class SeriesInMemory(Series):
    """A user's own array from NumPy, CuPy, Dask or zarr, which is read in blocks and not copied."""

    def __init__(self, values: Any) -> None:
        name = getattr(values, "name", None) if hasattr(values, "iloc") else None
        values = getattr(values, "values", values)  # pandas would slice by label
        self._values = values if hasattr(values, "shape") else np.asarray(values)
        shape = self._values.shape
        if len(shape) != 1 or not shape[0] > 0:
            raise GpuburstError(f"A series needs one dimension of known length, not {shape}.")
        attributes = {"sequences": 1, "arrays": {}, "reading": {"format": "array"}, "notes": []}
        super().__init__(Path("array"), attributes | {"length": int(shape[0])})
        self.name = self.name if name is None else str(name)
        self.names, self.offsets = pa.array([self.name]), np.array([0, self.length])
        self.sources = []
        blocks = spans(0, self.length, series.BLOCK_VALUES)
        self.stretches = _known_runs(self.read(block.start, block.stop) for block in blocks)[0]

    def read(self, start: int, stop: int) -> Array:
        return series.as_numbers(on_host(self._values[start:stop]), "The array")


def _known_runs(blocks: Iterable[Array]) -> tuple[Array, int]:
    """The start and the end of each run of values that are not NaN, and the length of all."""
    edges, length = [np.empty(0, np.int64)], 0
    for block in blocks:
        changes = np.diff(~np.isnan(block), prepend=False, append=False)
        edges.append(length + np.flatnonzero(changes))
        length += len(block)
    # A run that goes on in the next block has an edge twice.
    places, counts = np.unique(np.concatenate(edges), return_counts=True)
    return places[counts == 1].reshape(-1, 2), length


def write_series(
    writer: StoreWriter,
    files: Files,
    reading: Reading,
    remarks: Remarks,
    report: Callable[[int], None],
) -> None:
    stored = writer.array("values", np.float64)

    def written(path: Path) -> Iterable[Array]:
        for block in series.read(path, reading, remarks):
            stored.append(block)
            yield block

    stretches, lengths, done = [], [], 0
    for path in files.paths:
        before = stored.length
        runs, length = _known_runs(written(path))
        stretches.append(before + runs.ravel())
        lengths.append(length)
        report(done := done + path.stat().st_size)
    if not any(map(len, stretches)):
        raise GpuburstError(f"There are no numbers in {listed(files.names, 3)}.")
    writer.write("stretches", np.concatenate(stretches))
    stems = [split_ending(name)[0] for name in files.names]
    names = stems if len(set(stems)) == len(stems) else files.names
    choices = {"format": files.format, "column": reading.column and str(reading.column)}
    writer.finish(Series.kind, names, offsets_of(lengths), reading=choices, notes=remarks.lines())
