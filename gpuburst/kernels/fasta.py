"""Turns the bytes of a FASTA file into one code for each base."""

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import cpu_kernel

# A base's code is a sum of these bits. Any larger code is not a base.
STRONG, KETO, VALID, MASKED = 1, 2, 4, 8
SPACE, LINE_END, OTHER = 16, 17, 18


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


@cpu_kernel
def decode_bases(
    data: Array, line_start: int, table: Array, codes: Array, headers: Array
) -> tuple[int, int, int, int, int]:
    """Decode up to a byte that does not belong, a header that is cut off, or a full `headers`.

    A row of `headers` is where the line starts and ends in `data`, and the bases before it.
    `line_start` is the number of bases before the current line, and is negative if it began
    in an earlier block. Returns the bytes read, bases, headers, lines and the new `line_start`.
    """
    position = bases = n_headers = lines = 0
    while position < len(data):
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
            if line_start != bases or not (is_header or is_comment) or n_headers == len(headers):
                break
            end = position
            while end < len(data) and table[data[np.uint64(end)]] != LINE_END:
                end += 1
            if end == len(data):
                break
            headers[n_headers, 0], headers[n_headers, 1] = position + 1, end
            headers[n_headers, 2] = bases
            n_headers += is_header
            position = end - 1
        position += 1
    return position, bases, n_headers, lines, line_start - bases
