"""UCSC's 2bit format, in both versions and both byte orders, in blocks of bounded size."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gpuburst.core.arrays import Array, ceil_div, spans
from gpuburst.core.errors import GpuburstError, explaining_os_errors
from gpuburst.core.intervals import union
from gpuburst.readers.fasta import Block

BLOCK_BASES = 1 << 20
BYTE_ORDERS = {b"\x43\x27\x41\x1a": "<", b"\x1a\x41\x27\x43": ">"}  # by the file's signature


class _File:
    def __init__(self, stream: BinaryIO, path: Path) -> None:
        self.stream, self.path, self.size = stream, path, os.fstat(stream.fileno()).st_size
        self.order = BYTE_ORDERS.get(stream.read(4))
        if self.order is None or (version := self.number()) > 1:
            raise GpuburstError(
                f"{path} is not a 2bit file of version 0 or 1. If it is compressed, unpack it."
            )
        self.offset_bytes = 8 if version else 4

    def take(self, size: int) -> bytes:
        if not 0 <= size <= self.size - self.stream.tell():
            raise GpuburstError(f"{self.path} is truncated or damaged. Copy or download it again.")
        return self.stream.read(size)

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little" if self.order == "<" else "big")

    def blocks(self) -> Array:
        """A list of the gaps or of the masks."""
        if not (count := self.number()):
            return np.empty((0, 2), np.int64)
        starts, sizes = np.frombuffer(self.take(8 * count), f"{self.order}u4").reshape(2, -1)
        rows = np.array([starts, sizes], np.int64).cumsum(0).T
        edges = rows.ravel()
        return rows if (edges[1:] >= edges[:-1]).all() else union(rows)


def _inside(rows: Array, bases: range) -> Array:
    """Whether each of `bases` lies in one of the rows."""
    own = rows[rows[:, 1].searchsorted(bases.start) : rows[:, 0].searchsorted(bases.stop)]
    edges = np.concatenate([[bases.start], own.ravel(), [bases.stop]])
    edges = np.minimum(np.maximum(edges, bases.start), bases.stop)
    return (np.arange(len(edges) - 1) % 2 == 1).repeat(edges[1:] - edges[:-1])


def read(path: Path, report: Callable[[int], None]) -> Iterator[Block]:
    """`report` learns how many bytes of the file have been read. Short records share a block."""
    codes: list[Array] = []
    starts: list[int] = []
    names, size = bytearray(), 0
    for name, own in _pieces(path, report):
        if size >= BLOCK_BASES:
            yield Block(np.concatenate(codes), bytes(names), np.array(starts, np.int64))
            codes, names, starts, size = [], bytearray(), [], 0
        if name:
            names += name + b"\n"
            starts.append(size)
        codes.append(own)
        size += len(own)
    yield Block(np.concatenate(codes), bytes(names), np.array(starts, np.int64))


def _pieces(path: Path, report: Callable[[int], None]) -> Iterator[tuple[bytes, Array]]:
    """The codes of each record. Its name comes with the first of them."""
    from gpuburst.kernels.fasta import CODES, MASKED  # numba is slow to import

    pairs = np.arange(256)[:, None] >> np.array([6, 4, 2, 0]) & 3
    four_codes = CODES[list(b"TCAG")][pairs].view(np.uint32).ravel()
    with explaining_os_errors(f"read {path}"), path.open("rb") as stream:
        file = _File(stream, path)
        n_records, _ = file.number(), file.number()
        index = [
            (file.take(file.number(1)), file.number(file.offset_bytes)) for _ in range(n_records)
        ]
        if not index or any(name.split() != [name] for name, _ in index):
            raise GpuburstError(f"{path} needs records, each named without spaces. Make it again.")
        for name, offset in index:
            stream.seek(min(offset, file.size))
            length, gaps, masks, _ = file.number(), file.blocks(), file.blocks(), file.number()
            for bases in spans(0, length, BLOCK_BASES) or [range(0)]:
                packed = np.frombuffer(file.take(ceil_div(len(bases), 4)), np.uint8)
                codes = four_codes.take(packed).view(np.uint8)[: len(bases)]
                if len(gaps):
                    codes *= ~_inside(gaps, bases)
                if len(masks):
                    codes |= _inside(masks, bases) * np.uint8(MASKED)
                yield name * (bases.start == 0), codes
                report(stream.tell())
