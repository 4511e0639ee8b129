"""Opens files, compressed or not, as bytes or as text."""

import codecs
import io
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, pairwise
from lzma import LZMAError
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import regex
from xopen import xopen

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers.limits import LONGEST_LINE, check_expansion

PIECE_BYTES = 4 << 20
SMALL_BYTES = 64 << 10
SAMPLE_BYTES = 32 << 20  # this much of a file decides its encoding
LONGEST_UNBROKEN = 4 << 20  # characters; only text without spaces gets this far
LAST_BREAK = regex.compile(r"(?r)[^\w'’\-\u2010\u2011\u00ad\u2060\u200c\u200d]")
COMPRESSED = (".gz", ".bgz", ".xz", ".bz2", ".zst")
COMPRESSED_HEADS = (
    b"\x1f\x8b",
    b"\xfd7zXZ",
    b"\x28\xb5\x2f\xfd",
    *(b"BZh%d" % n for n in range(10)),
)
BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
ENCODINGS = ("utf_16", "utf_8", "cp1252")  # the first that fits wins; UTF-16 needs its mark
MOST_CHAOS = 1.0  # charset-normalizer's measure; other alphabets read as Windows-1252 exceed it


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise GpuburstError(f"{path} is truncated. Copy or download it again.") from error
    except Exception as error:
        # Each decompressor has an error class of its own.
        if not isinstance(error, OSError | zlib.error | LZMAError) and not _is_codec_error(error):
            raise
        reason = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise GpuburstError(f"Cannot read {path}: {reason}.") from error


def _is_compressed(name: str, head: bytes) -> bool:
    return head.startswith(COMPRESSED_HEADS) or name.endswith(COMPRESSED)


def read_head(path: Path, size: int) -> bytes:
    """The first bytes, unpacked. For a short text, `open_bytes` would take most of the time."""
    try:
        with io.FileIO(name := str(path)) as file:
            head = file.read(size)
            if not _is_compressed(name, head) and (len(head) == size or not file.read(1)):
                return head
    except OSError:
        pass  # is explained below
    with open_bytes(path) as stream:
        return stream.read(size)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    with explaining_damage(path), io.BufferedReader(io.FileIO(path)) as file:
        head = file.peek(14)
        if not _is_compressed(str(path), head):
            yield file
            return
        if head[:4] == BGZIP_END[:4] and head[12:14] == b"BC":
            # Cut between two blocks, a bgzip file is still valid gzip. Only its last block tells.
            file.seek(max(0, path.stat().st_size - len(BGZIP_END)))
            if file.read() != BGZIP_END:
                raise EOFError
        with xopen(path, "rb", threads=0) as stream:
            yield stream


def read_blocks(path: Path) -> Iterator[bytes]:
    """The bytes of a file, unpacked. Only the last block is short."""
    if len(head := read_head(path, limit := min(SMALL_BYTES, PIECE_BYTES))) < limit:
        yield from [head] if head else []
        return
    with open_bytes(path) as stream:
        size = 0
        while block := stream.read(PIECE_BYTES):
            check_expansion(path, size := size + len(block))
            yield block
            if len(block) < PIECE_BYTES:
                return


def _is_codec_error(error: Exception) -> bool:
    return any(name in repr(type(error)).lower() for name in ("isal", "zlib_ng", "zstd"))


def _refuse_damaged_utf8(sample: bytes, path: Path) -> None:
    """Read as Windows-1252 for the sake of a stray byte, all its other accents would be garbled."""
    text = sample.decode(errors="replace")
    wrong = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) > 3 * wrong:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise GpuburstError(
            f"{path} is UTF-8, but for a character on line {line:,} that is cut or in another "
            "encoding. Mend it there. If the file is not UTF-8, give --encoding."
        )


def find_encoding(sample: bytes, path: Path) -> str:
    if sample.isascii():
        return "utf_8"
    with suppress(pa.ArrowInvalid):  # a hundred times as fast
        pa.array([sample], pa.large_binary()).cast(pa.large_string())
        return "utf_8"
    _refuse_damaged_utf8(sample, path)
    from charset_normalizer import from_bytes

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


def _sample(blocks: Iterator[bytes]) -> tuple[list[bytes], bytes]:
    """The first blocks, and their bytes up to where a character ends."""
    first = list(islice(blocks, max(1, SAMPLE_BYTES // PIECE_BYTES)))
    sample = b"".join(first)
    if len(sample) < SAMPLE_BYTES:
        return first, sample
    is_wide = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    decoder = codecs.getincrementaldecoder("utf-16" if is_wide else "utf-8")("replace")
    decoder.decode(sample[:2] + sample[-8 - len(sample) % 2 :])
    return first, sample[: len(sample) - len(decoder.getstate()[0])]


def read_text(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[str]:
    """The text of a file in pieces, with no byte-order mark and with plain line ends."""
    blocks = read_blocks(path)
    if not encoding:
        first, sample = _sample(blocks)
        blocks, encoding = chain(first, blocks), find_encoding(sample, path)
        del first, sample
        if encoding != "utf_8":
            remarks[f"Not UTF-8, and read as {encoding.replace('_', '-')}"].append(path.name)
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    for data, following in pairwise(chain([next(blocks, b"")], blocks, [b""])):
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


def at_breaks(pieces: Iterator[str]) -> Iterator[str]:
    """The same text, cut at line ends or else at spaces, so that no word is cut."""
    held = next(pieces, "")
    for piece in pieces:
        cut = held.rfind("\n") + 1 or held.rfind(" ") + 1
        if not cut and len(held) > LONGEST_UNBROKEN:
            cut = found.end() if (found := LAST_BREAK.search(held)) else len(held)
        yield held[:cut]
        held = held[cut:] + piece
    yield held


def read_lines(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[str]:
    """The text of a file in pieces of whole lines, each with its line end."""
    held: list[str] = []
    for piece in read_text(path, encoding, remarks):
        lines, end, rest = piece.rpartition("\n")
        if end:
            yield "".join([*held, lines, end])
            held = []
        held.append(rest)
        if sum(map(len, held)) > LONGEST_LINE:
            raise GpuburstError(f"{path} has a line of over {LONGEST_LINE:,} characters. Split it.")
    if any(held):
        yield "".join([*held, "\n"])
