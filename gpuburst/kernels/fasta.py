"""Turns the bytes of a FASTA file into one code for each base, and those into bits."""

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.bits import popcount
from gpuburst.kernels.compiler import Number, cpu_kernel, inline

# A base's code is a sum of these bits. Any larger code is not a base.
STRONG, KETO, VALID, MASKED = 1, 2, 4, 8
SPACE, LINE_END, OTHER = 16, 17, 18
STRIDE = 64


def _codes_of_bytes() -> Array:
    table = np.full(256, OTHER, np.uint8)
    bases = {"A": VALID, "C": VALID | STRONG, "G": VALID | STRONG | KETO, "T": VALID | KETO}
    for letter, code in (bases | {"U": bases["T"]} | dict.fromkeys("NRYSWKMBDHVX", 0)).items():
        table[ord(letter)], table[ord(letter.lower())] = code, code | MASKED
    table[list(b"-.")] = 0
    table[list(b" \t\x1a")] = SPACE
    table[list(b"\r\n")] = LINE_END
    return table


CODES = _codes_of_bytes()


@inline
def decode_plain(data: Array, position: Number, codes: Array, bases: Number) -> Number:
    """Decode `STRIDE` bytes in a few vector instructions. Returns how many lead that are ACGTN."""
    plain = np.uint8(STRIDE)
    for index in range(STRIDE):
        byte = data[np.uint64(position + index)]
        upper = np.uint8(byte & 0xDF)
        a, c, g, t, n = upper == 65, upper == 67, upper == 71, upper == 84, upper == 78
        code = (c | g) * STRONG | (g | t) * KETO | (a | c | g | t) * VALID | byte >> 2 & MASKED
        codes[np.uint64(bases + index)] = code
        plain = min(plain, np.uint8(STRIDE if a | c | g | t | n else index))
    return np.int64(plain)


@inline
def copy_name(data: Array, start: Number, end: Number, names: Array, used: Number) -> Number:
    """Add a header's first word and a line feed to `names`. Returns the bytes now used there."""
    before = used
    for position in range(start, end):
        byte = data[np.uint64(position)]
        if byte > 32:
            names[np.uint64(used)] = byte
            used += 1
        elif used > before:
            break
    names[used] = 10
    return used + (used > before)


@cpu_kernel
def decode_bases(
    data: Array, line_start: int, table: Array, codes: Array, names: Array, starts: Array
) -> tuple[int, int, int, int, int, int]:
    """Decode up to a byte that does not belong, or a header that is cut off or has no name.

    Each record adds a line to `names`, and the number of bases before it to `starts`.
    `line_start` is the number of bases before the current line, and is negative if it began
    in an earlier block. Returns the bytes read, bases, records, bytes of names, lines and the new
    `line_start`.
    """
    position = bases = records = name_bytes = lines = 0
    while position < len(data):
        if position + STRIDE < len(data):
            plain = decode_plain(data, position, codes, bases)
            position, bases = position + plain, bases + plain
        byte = data[np.uint64(position)]
        code = table[byte]
        if code < SPACE:
            codes[np.uint64(bases)] = code
            bases += 1
        elif code == LINE_END:
            line_start = bases
            lines += byte == 10
        elif code == OTHER:
            is_header, is_comment = byte == 62, byte == 59
            if line_start != bases or not (is_header or is_comment):
                break
            end = position
            while end < len(data) and table[data[np.uint64(end)]] != LINE_END:
                end += 1
            if end == len(data):
                break
            if is_header:
                used = copy_name(data, position + 1, end, names, name_bytes)
                if used == name_bytes:
                    break
                starts[records] = bases
                records, name_bytes = records + 1, used
            position = end - 1
        position += 1
    return position, bases, records, name_bytes, lines, line_start - bases


@cpu_kernel
def hash_lines(text: Array, hashes: Array) -> None:
    """A hash of each line, in the manner of FNV-1a."""
    line, state = 0, np.uint64(0)
    for byte in text:
        state = (state ^ np.uint64(byte)) * np.uint64(0x100000001B3)
        if byte == 10:
            hashes[line] = state
            line, state = line + 1, np.uint64(0)


@cpu_kernel
def pack_codes(codes: Array, planes: Array, totals: Array) -> None:
    """Move each bit of the codes, which come eight to a word, to a row of `planes`.

    `totals` gains the numbers of A, C, G and T.
    """
    for bit in range(len(planes)):
        row = planes[bit].view(np.uint8)
        for index in range(len(codes)):
            spread = codes[np.uint64(index)] >> np.uint64(bit) & np.uint64(0x0101010101010101)
            row[np.uint64(index)] = spread * np.uint64(0x0102040810204080) >> np.uint64(56)
    a = c = g = t = 0
    for word in range(planes.shape[1]):
        strong, keto, valid = planes[0, word], planes[1, word], planes[2, word]
        a += popcount(valid & ~(strong | keto))
        c += popcount(strong & ~keto)
        g += popcount(strong & keto)
        t += popcount(keto & ~strong)
    for base, count in enumerate((a, c, g, t)):
        totals[base] += count
