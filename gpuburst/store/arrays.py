"""One-dimensional zarr arrays whose every chunk is present and carries a checksum.

Reading and writing go straight to the chunk files. That is several times as fast as through zarr,
and a missing chunk is an error here, where zarr would give zeros. A store's attributes hold the
digest of each array's description, which lists its chunks' checksums. So a sound chunk that comes
from another place, or from another version of the store, is an error too.
"""

import copy
import functools
import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import google_crc32c
import numpy as np
import pyarrow as pa

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError

CHUNK_BYTES = 1 << 20
CRC_RESIDUE = 0x48674BC7  # the CRC-32C of any data that is followed by its own CRC-32C


@contextmanager
def explaining_damage(store: Path, part: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise GpuburstError(
            f"Cannot read {part} in the store {store}: {error.strerror}."
        ) from error
    except (OSError, ValueError, LookupError, TypeError) as error:
        state = "missing" if isinstance(error, FileNotFoundError) else f"altered ({error})"
        raise GpuburstError(
            f"The store {store} is damaged: {part} is {state}. "
            "If it was replaced while in use, start again. "
            "Else copy it again, or rebuild it with `gpuburst ingest --force`."
        ) from error


def digest(description: Any) -> str:
    """The same for equal JSON, however it is laid out."""
    canonical = json.dumps(json.loads(json.dumps(description)), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:32]


def write_node(path: Path, node_type: str, **description: Any) -> str:
    content = {"zarr_format": 3, "node_type": node_type, **description}
    (path / "zarr.json").write_text(json.dumps(content, indent=2))
    return digest(content)


class ArrayWriter:
    """Appends to a new array, and holds back less than a chunk."""

    def __init__(self, path: Path, dtype: Any, compress: bool) -> None:
        self.path, self.dtype, self.compress = path, np.dtype(dtype).newbyteorder("<"), compress
        self.length = 0
        self._checksums: list[int] = []
        self._chunk = np.empty(CHUNK_BYTES // self.dtype.itemsize, self.dtype)
        (path / "c").mkdir(parents=True)

    def append(self, values: Array) -> None:
        while len(values):
            index, filled = divmod(self.length, len(self._chunk))
            part, values = values[: len(self._chunk) - filled], values[len(self._chunk) - filled :]
            self._chunk[filled : filled + len(part)] = part
            self.length += len(part)
            if self.length % len(self._chunk) == 0:
                self._write(index)

    def close(self) -> str:
        """Write the rest, and return the digest of the array's description."""
        index, filled = divmod(self.length, len(self._chunk))
        self._chunk = self._chunk[: max(1, self.length)]
        if filled:
            self._chunk[filled:] = 0
            self._write(index)
        zstd = {"name": "zstd", "configuration": {"level": 1, "checksum": False}}
        return write_node(
            *(self.path, "array"),
            shape=[self.length],
            data_type=self.dtype.name,
            chunk_grid={"name": "regular", "configuration": {"chunk_shape": [len(self._chunk)]}},
            chunk_key_encoding={"name": "default", "configuration": {"separator": "/"}},
            fill_value=self.dtype.type().item(),
            codecs=[
                {"name": "bytes", "configuration": {"endian": "little"}},
                *[zstd] * self.compress,
                {"name": "crc32c"},
            ],
            attributes={"checksums": self._checksums},
        )

    def _write(self, index: int) -> None:
        zstd = pa.Codec("zstd", 1)
        data = zstd.compress(self._chunk, asbytes=True) if self.compress else self._chunk.tobytes()
        self._checksums.append(google_crc32c.value(data))
        with (self.path / "c" / str(index)).open("wb") as file:
            file.writelines([data, self._checksums[-1].to_bytes(4, "little")])


class StoredArray:
    def __init__(self, store: Path, name: str, expected_digest: str) -> None:
        self.store, self.name = store, name
        with explaining_damage(store, f"{name}/zarr.json"):
            description = json.loads((store / name / "zarr.json").read_bytes())
            if digest(description) != expected_digest:
                raise ValueError("its digest is wrong")
            (self.length,) = description["shape"]
            self._checksums = description["attributes"]["checksums"]
            self.dtype = np.dtype(description["data_type"]).newbyteorder("<")
            (self.chunk,) = description["chunk_grid"]["configuration"]["chunk_shape"]
            self._is_compressed = any(codec["name"] == "zstd" for codec in description["codecs"])

    def _read_chunk(self, index: int) -> Array:
        part = f"{self.name}/c/{index}"
        with explaining_damage(self.store, part):
            data = (self.store / part).read_bytes()
            if google_crc32c.value(data) != CRC_RESIDUE:
                raise ValueError("its checksum is wrong")
            if int.from_bytes(data[-4:], "little") != self._checksums[index]:
                raise ValueError("it belongs elsewhere")
            content = memoryview(data)[:-4]
            if self._is_compressed:
                content = pa.decompress(content, self.chunk * self.dtype.itemsize, "zstd")
            return np.frombuffer(content, self.dtype).reshape(self.chunk)

    def remembering(self) -> "StoredArray":
        """The same array, for many short reads in order: it keeps the chunk that it read last."""
        other = copy.copy(self)
        other._read_chunk = functools.lru_cache(1)(self._read_chunk)  # type: ignore[method-assign]
        return other

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[Array]:
        stop = self.length if stop is None else min(stop, self.length)
        for first in range(start - start % self.chunk, stop, self.chunk):
            yield self._read_chunk(first // self.chunk)[max(start - first, 0) : stop - first]

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        """The values from `start` to `stop`, with zeros past the end."""
        values = np.empty((self.length if stop is None else stop) - start, self.dtype)
        filled = 0
        for piece in self.pieces(start, stop):
            values[filled : filled + len(piece)] = piece
            filled += len(piece)
        values[filled:] = 0
        return values


def strings_to_arrays(strings: Iterable[str]) -> tuple[Array, Array]:
    """UTF-8 bytes and their offsets, as Arrow lays them out."""
    array = pa.array(strings, pa.large_string())
    offsets = np.frombuffer(array.buffers()[1], np.int64)[: len(array) + 1]
    return np.frombuffer(array.buffers()[2], np.uint8)[: offsets[-1]], offsets


def arrays_to_strings(data: Array, offsets: Array) -> pa.Array:
    buffers = pa.py_buffer(offsets), pa.py_buffer(data)
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers)
