"""A user's own indicator: an array of 0s and 1s from NumPy, CuPy, Dask or zarr."""

import numbers
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from gpuburst.core.arrays import Array, ceil_div, spans
from gpuburst.core.errors import GpuburstError
from gpuburst.core.intervals import BitRuns, intersection, size_of
from gpuburst.core.wording import counted
from gpuburst.store.base import Indicator, Store
from gpuburst.store.matches import Matching, Pattern, match_anew

BLOCK_POSITIONS = 1 << 23


def is_array(value: Any) -> bool:
    """Whether `value` holds numbers itself, or only names inputs or events."""
    if (
        getattr(getattr(value, "dtype", None), "kind", "") in ("O", "U", "T")
        and np.ndim(value) == 1
    ):
        value = list(value[:1])  # words or paths may come as a column of a table
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], numbers.Real | np.bool_)
    return hasattr(value, "shape") and hasattr(value, "dtype")


def on_host(block: Any) -> Array:
    block = block.compute() if hasattr(block, "compute") else block
    block = block.get() if hasattr(block, "__cuda_array_interface__") else block
    if hasattr(getattr(block, "dtype", None), "numpy_dtype"):  # pandas' types that allow NA
        return np.asarray(block.to_numpy(float, na_value=np.nan))
    if np.ma.isMaskedArray(block):
        return np.ma.filled(block.astype(float), np.nan)
    return np.asarray(block)


def _packed(block: Array) -> Array:
    """A row of bits for the ones, and one for the values that are no gaps."""
    kind, size = block.dtype.kind, ceil_div(len(block), 8)
    packed = np.zeros((2, ceil_div(size, 8) * 8), np.uint8)
    if kind == "b" or (kind in "iu" and block.min() >= 0 and block.max() <= 1):
        packed[0, :size] = np.packbits(block.astype(bool, copy=False), bitorder="little")
        packed[1, :size] = 255
        packed[1, size - 1] >>= -len(block) % 8
    elif kind == "f":
        for row, flags in zip(packed, (block == 1, block == 0), strict=True):
            row[:size] = np.packbits(flags, bitorder="little")
        packed[1] |= packed[0]
    gaps = np.count_nonzero(np.isnan(block)) if kind == "f" else 0
    if np.bitwise_count(packed[1].view("<u8")).sum() + gaps < len(block):
        raise GpuburstError("An indicator may hold only 0 and 1, and NaN for a gap.")
    return packed.view("<u8")


class Flags(Store):
    """One sequence, packed in memory. NaN and masked values are gaps."""

    kind = "indicator"

    def __init__(self, values: Any) -> None:
        values = np.asarray(values) if isinstance(values, list | tuple) else values
        if len(values.shape) != 1 or not values.shape[0] > 0:
            raise GpuburstError(
                f"An indicator needs one dimension of known length, not the shape {values.shape}."
            )
        attributes = {"sequences": 1, "arrays": {}, "reading": {"format": "array"}, "notes": []}
        super().__init__(Path("array"), attributes | {"length": int(values.shape[0])})
        self.names, self.offsets = pa.array([self.name]), np.array([0, self.length])
        self.sources = []
        self._bits, runs = np.zeros(ceil_div(self.length, 64), np.uint64), BitRuns()
        # A block is no smaller than a chunk, so that no chunk is computed more than twice.
        chunk = int(np.max(getattr(values, "chunks", None) or 0))
        for words in spans(0, len(self._bits), ceil_div(max(BLOCK_POSITIONS, chunk), 64)):
            ones, known = _packed(on_host(values[words.start * 64 : words.stop * 64]))
            self._bits[words.start : words.stop] = ones
            runs.append(known)
        self._stretches = runs.rows()

    @property
    def stretches(self) -> Array:
        return self._stretches

    def find(self, event: str, **options: Any) -> Indicator:
        """The ones, which `event` only names."""
        if event in ("0", "False"):
            raise GpuburstError("An indicator's event is its ones. Invert it to count its zeros.")
        return self.find_in(self, event, **options)

    def find_in(self, store: Store, name: str, **options: Any) -> Indicator:
        """The ones as an event in another store, which has a position for each value."""
        if store.length != self.length:
            raise GpuburstError(
                f"The indicator has {self.length:,} values, but needs one for each of the "
                f"{store.length:,} positions of {store.name}, gaps included."
            )
        if size_of(intersection(store.stretches, self.stretches)) < size_of(store.stretches):
            raise GpuburstError(f"The indicator has gaps where {store.name} has none. Fill them.")
        matching = replace(Matching(**options), memory=0)
        if matching.both_strands:
            raise GpuburstError("--both-strands does not apply: an indicator has no strands.")

        def match(first: int, stop: int) -> Array:
            words = self._bits[first:stop]
            return np.pad(words, (0, stop - first - len(words)))[None]

        return match_anew(store, name, Pattern([1], match, False), matching)

    def describe(self) -> str:
        gaps = self.length - size_of(self.stretches)
        return f"an indicator of {counted(self.length, 'position')}, {gaps:,} in gaps"
