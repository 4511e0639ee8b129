"""What corpora and genomes share: a versioned zarr group of joined sequences."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from gpuburst.core.arrays import Array, ceil_div, spans
from gpuburst.core.errors import GpuburstError
from gpuburst.core.intervals import lengths_of
from gpuburst.store.arrays import (
    CHUNK_BYTES,
    ArrayWriter,
    StoredArray,
    arrays_to_strings,
    digest,
    explaining_damage,
    strings_to_arrays,
    write_node,
)

FORMAT_VERSION = 1
CHUNK_POSITIONS = CHUNK_BYTES * 8


class StoreWriter:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._arrays: dict[str, ArrayWriter] = {}
        self.attributes: dict[str, Any] = {"format_version": FORMAT_VERSION, "arrays": {}}
        path.mkdir()

    def array(self, name: str, dtype: Any, compress: bool = False) -> ArrayWriter:
        self._arrays[name] = ArrayWriter(self.path / name, dtype, compress)
        return self._arrays[name]

    def write(self, name: str, values: Array) -> None:
        self.array(name, values.dtype).append(values)

    def write_strings(self, name: str, strings: Iterable[str]) -> None:
        data, offsets = strings_to_arrays(strings)
        self.write(f"{name}_bytes", data)
        self.write(f"{name}_offsets", offsets)

    def finish(self, kind: str, names: Sequence[str], offsets: Array, **attributes: Any) -> None:
        self.write_strings("names", names)
        self.write("offsets", offsets)
        self.seal(kind=kind, sequences=len(names), length=int(offsets[-1]), **attributes)

    def seal(self, **attributes: Any) -> None:
        """Make all that was written so far readable."""
        for name, array in self._arrays.items():
            self.attributes["arrays"][name] = array.close()
        self._arrays = {}
        self.attributes |= attributes
        self.attributes["digest"] = _own_digest(self.attributes)
        write_node(self.path, "group", attributes={"gpuburst": self.attributes})


def _own_digest(attributes: dict[str, Any]) -> str:
    """It covers the arrays' digests, and so stands for all that the store holds."""
    return digest(attributes | {"digest": None})


def read_attributes(path: Path) -> dict[str, Any]:
    with explaining_damage(path, "zarr.json"):
        group = json.loads((path / "zarr.json").read_bytes())
        if "attributes" not in group or "gpuburst" not in group["attributes"]:
            raise GpuburstError(f"{path} is zarr data, but not a store from `gpuburst ingest`.")
        attributes = group["attributes"]["gpuburst"]
        if attributes["format_version"] != FORMAT_VERSION:
            raise GpuburstError(
                f"{path} has store format version {attributes['format_version']}, and this release "
                f"reads version {FORMAT_VERSION}. Upgrade gpuburst."
            )
        if attributes.get("digest") != _own_digest(attributes):
            raise ValueError("its digest is wrong")
        return attributes


@dataclass(frozen=True)
class Indicator:
    """Where an event occurs in a store."""

    name: str
    count: int
    read_words: Callable[[int, int], Array]  # its bits from one word to another; zero past the end
    span: int = 1  # the positions in its longest match


class Store(ABC):
    """A corpus or a genome on disk. Get one from `gb.open` or `gb.ingest`."""

    kind: ClassVar[str]

    def __init__(self, path: Path, attributes: dict[str, Any]) -> None:
        self.path, self.attributes = path, attributes
        self.name = path.name.removesuffix(".zarr")
        self.length: int = attributes["length"]
        self.notes: list[str] = list(attributes["notes"])
        self.sources = [path]  # what no output may overwrite
        self.temporary_folder: object = None  # is removed when the last reference goes
        self._arrays: dict[str, StoredArray] = {}

    def array(self, name: str) -> StoredArray:
        if name not in self._arrays:
            with explaining_damage(self.path, "zarr.json"):
                self._arrays[name] = StoredArray(self.path, name, self.attributes["arrays"][name])
        return self._arrays[name]

    def strings(self, name: str) -> pa.Array:
        parts = self.array(f"{name}_bytes").read(), self.array(f"{name}_offsets").read()
        return arrays_to_strings(*parts)

    @cached_property
    def names(self) -> pa.Array:
        """The names of the sequences or texts."""
        return self.strings("names")

    @cached_property
    def offsets(self) -> Array:
        """Where each sequence starts among all positions, and where the last one ends."""
        return self.array("offsets").read()

    @property
    @abstractmethod
    def stretches(self) -> Array:
        """The start and the end of each run of positions with no gap and no boundary."""

    @cached_property
    def stretch_lengths(self) -> Array:
        return lengths_of(self.stretches)

    @abstractmethod
    def find(self, event: str, **options: Any) -> Indicator:
        """Where matches start. `options` are the fields of `matches.Matching`."""

    @abstractmethod
    def describe(self) -> str: ...

    def indicator(self, event: str, **options: Any) -> Any:
        """A Dask array that is true where `event` starts, over all sequences joined.

        `overlapping=True` keeps every match, and `both_strands=True` adds the reverse complement.
        """
        import dask.array as da

        read_words = self.find(event, **options).read_words

        def read(block_info: dict[None, Any]) -> Array:
            ((start, stop),) = block_info[None]["array-location"]
            packed = read_words(start // 64, ceil_div(stop, 64)).view(np.uint8)
            return np.unpackbits(packed, count=stop - start, bitorder="little").view(bool)

        sizes = tuple(map(len, spans(0, self.length, CHUNK_POSITIONS))) or (0,)
        return da.map_blocks(read, chunks=(sizes,), meta=np.empty(0, bool), dtype=bool)

    def info(self) -> dict[str, Any]:
        """What was read, as plain values."""
        return {
            "kind": self.kind,
            "sequences": self.attributes["sequences"],
            "length": self.length,
            "first_names": self.names[:5].to_pylist(),
            "format_version": FORMAT_VERSION,
            "reading": self.attributes["reading"],
            "notes": self.notes,
        }

    def verify(self) -> None:
        """Read every chunk, and raise `GpuburstError` at one that is missing or damaged."""
        for name in self.attributes["arrays"]:
            for _ in self.array(name).pieces():
                pass

    @property
    def summary(self) -> list[str]:
        return [f"{self.name}: {self.describe()}.", *self.notes]

    def __repr__(self) -> str:
        return "\n".join(self.summary)
