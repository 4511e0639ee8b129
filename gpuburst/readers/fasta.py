"""FASTA, plain or compressed, in blocks of bounded size."""

import codecs
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.readers.files import open_bytes

BLOCK_BYTES = 1 << 20
LONGEST_HEADER = 16 << 20


class Block(NamedTuple):
    codes: Array  # one for each base, as in `kernels.fasta`
    names: bytes  # a line for each record that starts in this block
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

    data, line, line_start, has_record = b"", 1, 0, False
    for more in _bytes_of(path, report):
        data += more
        codes, names = np.empty((2, len(data)), np.uint8)
        starts = np.empty(len(data) // 3 + 1, np.int64)  # a header takes three bytes or more
        used, bases, records, name_bytes, lines, line_start = decode_bases(
            np.frombuffer(data, np.uint8), line_start, CODES, codes, names, starts
        )
        if not has_record and (starts[0] if records else bases):
            raise GpuburstError(f"{path} has no header. Start it with a line such as >chr1.")
        has_record |= records > 0
        yield Block(codes[:bases], names[:name_bytes].tobytes(), starts[:records])
        data, line = data[used:], line + lines
        if data and (line_start != 0 or data[:1] not in b">;"):
            raise GpuburstError(f"{path}, line {line}: {_explain(chr(data[0]))}.")
        if re.match(rb">[\0- ]*[\r\n]", data):
            raise GpuburstError(f"{path}, line {line}: the record has no name. Add one after '>'.")
        if len(data) > LONGEST_HEADER:
            raise GpuburstError(f"{path}, line {line}: the header is over 16 MiB. Shorten it.")
    if not has_record:
        raise GpuburstError(f"{path} holds no FASTA record.")
