"""FASTA, plain or compressed, in blocks of bounded size."""

import codecs
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.readers.files import find_encoding, open_bytes

BLOCK_BYTES = 1 << 20
LONGEST_HEADER = 16 << 20
HEADERS_AT_ONCE = 1 << 16


class Block(NamedTuple):
    codes: Array  # one for each base, as in `kernels.fasta`
    names: list[str]  # of the records that start in this block
    starts: Array  # where they start in `codes`


def _bytes_of(path: Path, report: Callable[[int], None]) -> Iterator[bytes]:
    with open_bytes(path) as stream:
        blocks = iter(lambda: stream.read(BLOCK_BYTES), b"")
        first = next(blocks, b"")
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            decoder = codecs.getincrementaldecoder("utf-16")("replace")
            first = decoder.decode(first).encode()
            blocks = (decoder.decode(block).encode() for block in blocks)
        yield first.removeprefix(codecs.BOM_UTF8)
        for block in blocks:
            yield block
            report(os.lseek(stream.fileno(), 0, os.SEEK_CUR))
    yield b"\n"


def _names(data: bytes, headers: Array, path: Path, line: int) -> list[str]:
    fields = [data[start:end].split(None, 1) for start, end, _ in headers.tolist()]
    if not all(fields):
        line += data.count(b"\n", 0, headers[fields.index([]), 0])
        raise GpuburstError(f"{path}, line {line}: the record has no name. Add one after '>'.")
    names = b"\n".join(field[0] for field in fields)
    return names.decode(find_encoding(names, path)).split("\n") if fields else []


def _explain(character: str) -> str:
    if character == ">":
        return "'>' stands inside a line. If files were joined, put a line break between them"
    if character in "@+":
        return "this is FASTQ. Convert it to FASTA, for example with `seqkit fq2fa`"
    if character.upper() in "EFIJLOPQZ*":
        return f"{character!r} is not a base, so this looks like protein. Give DNA or RNA"
    return f"{character!r} is not a base. Remove it, or write N for an unknown base"


def read(path: Path, report: Callable[[int], None]) -> Iterator[Block]:
    """`report` learns how many bytes of the file have been read."""
    from gpuburst.kernels.fasta import CODES, decode_bases  # numba is slow to import

    headers = np.empty((HEADERS_AT_ONCE, 3), np.int64)
    data, line, line_start, has_record = b"", 1, 0, False
    for more in _bytes_of(path, report):
        data += more
        n_headers = HEADERS_AT_ONCE
        while n_headers == HEADERS_AT_ONCE:
            codes = np.empty(len(data), np.uint8)
            used, bases, n_headers, lines, line_start = decode_bases(
                np.frombuffer(data, np.uint8), line_start, CODES, codes, headers
            )
            starts = headers[:n_headers, 2].copy()
            if not has_record and (starts[0] if n_headers else bases):
                raise GpuburstError(f"{path} has no header. Start it with a line such as >chr1.")
            has_record |= n_headers > 0
            yield Block(codes[:bases], _names(data, headers[:n_headers], path, line), starts)
            data, line = data[used:], line + lines
        if data and (line_start != 0 or data[:1] not in b">;"):
            raise GpuburstError(f"{path}, line {line}: {_explain(chr(data[0]))}.")
        if len(data) > LONGEST_HEADER:
            raise GpuburstError(f"{path}, line {line}: the header is over 16 MiB. Shorten it.")
    if not has_record:
        raise GpuburstError(f"{path} holds no FASTA record.")
