"""Opens files, compressed or not, as bytes or as text."""

import codecs
import io
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from lzma import LZMAError
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes
from xopen import xopen

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks

PIECE_BYTES = 4 << 20
SAMPLE_BYTES = 32 << 20  # this much of a file decides its encoding
LONGEST_UNBROKEN = 4 << 20  # characters; only text without spaces gets this far
BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
ENCODINGS = ("utf_16", "utf_8", "cp1252")  # the first that fits wins; UTF-16 needs its mark
MOST_CHAOS = 1.0  # charset-normalizer's measure; other alphabets read as Windows-1252 exceed it


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        _check_bgzip_end(path)
        with xopen(path, "rb", threads=0) as stream:
            yield stream
    except EOFError as error:
        raise GpuburstError(f"{path} is truncated. Copy or download it again.") from error
    except Exception as error:
        # Each decompressor has an error class of its own.
        if not isinstance(error, OSError | zlib.error | LZMAError) and not _is_codec_error(error):
            raise
        reason = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise GpuburstError(f"Cannot read {path}: {reason}.") from error


def _check_bgzip_end(path: Path) -> None:
    """Cut between two blocks, a bgzip file is still valid gzip. Only its last block tells."""
    with path.open("rb") as file:
        head = file.read(14)
        if head[:4] == BGZIP_END[:4] and head[12:] == b"BC":
            file.seek(max(0, path.stat().st_size - len(BGZIP_END)))
            if file.read() != BGZIP_END:
                raise EOFError


def _is_codec_error(error: Exception) -> bool:
    return any(name in repr(type(error)).lower() for name in ("isal", "zlib_ng", "zstd"))


def find_encoding(sample: bytes, path: Path) -> str:
    fitting = from_bytes(
        sample, cp_isolation=list(ENCODINGS), threshold=math.inf, preemptive_behaviour=False
    )
    match = min(fitting, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos > MOST_CHAOS):
        raise GpuburstError(
            f"{path} is not UTF-8, UTF-16 or Windows-1252. "
            "Name its encoding with --encoding, or save it as UTF-8."
        )
    return match.encoding


def read_text(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[str]:
    """The text of a file in pieces, with no byte-order mark and with plain line ends."""
    with open_bytes(path) as stream:
        data = stream.read(SAMPLE_BYTES)
        if not encoding:
            if len(data) == SAMPLE_BYTES:  # end the sample where a character ends
                data += stream.readline(PIECE_BYTES)
                data += stream.read(len(data) % 2 if data[:2] == codecs.BOM_UTF16_LE else 0)
            encoding = find_encoding(data, path)
            if encoding != "utf_8":
                remarks[f"Not UTF-8, and read as {encoding.replace('_', '-')}"].append(path.name)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
        while True:
            following = stream.read(PIECE_BYTES)
            try:
                text = decoder.decode(data, final=not following)
            except UnicodeError as error:
                raise GpuburstError(
                    f"{path} is not all {encoding} ({error}). Name its encoding with --encoding."
                ) from error
            if "\0" in text:
                raise GpuburstError(
                    f"{path} holds NUL bytes, so it is not text, or is UTF-16 without a byte-order "
                    "mark. Leave it out with --exclude, or give --encoding utf-16-le."
                )
            yield text.replace("\ufeff", "")
            if not following:
                return
            data = following


def at_breaks(pieces: Iterator[str]) -> Iterator[str]:
    """The same text, cut at line ends or else at spaces, so that no word is cut."""
    held = next(pieces, "")
    for piece in pieces:
        cut = held.rfind("\n") + 1 or held.rfind(" ") + 1
        if not cut and len(held) > LONGEST_UNBROKEN:
            cut = len(held)
        yield held[:cut]
        held = held[cut:] + piece
    yield held
