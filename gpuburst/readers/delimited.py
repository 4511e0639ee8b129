"""Rows of a CSV or TSV file."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow.compute as pc

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers.files import read_lines
from gpuburst.readers.items import as_strings
from gpuburst.readers.limits import LONGEST_LINE

DELIMITERS = "\t;|,"
HEAD_ROWS = 200
HEAD_LINES = 50_000  # a cell may hold a novel
BLOCK_ROWS = 2000  # more would outlive young garbage, and set off full collections
HEAD_CHARACTERS = 1 << 18

Cells: TypeAlias = list[list[str]]


def split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    csv.field_size_limit(max(LONGEST_LINE, csv.field_size_limit()))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(piece, newline="\n") for piece in pieces)


def usual_width(rows: Cells) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    widths = Counter(len(row) for row in reversed(rows) if row)
    width, count = max(widths.items(), key=lambda pair: pair[1], default=(1, 0))
    return width, count / max(widths.total(), 1)


def _unquoted(cell: str) -> str:
    inner = cell[1:-1]
    is_quoted = cell[:1] == '"' == cell[1:][-1:] and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if is_quoted else cell


def _split_at_tabs(lines: list[str]) -> Cells:
    return [
        list(map(_unquoted, line.split("\t"))) if '"' in line else line.split("\t")
        for line in lines
    ]


def head(path: Path, encoding: str | None) -> tuple[str, Cells]:
    """The separator that gives most rows one width, and the first rows."""
    pieces = read_lines(path, encoding, Remarks())
    lines = list(islice(_lines(islice(pieces, 2)), HEAD_LINES))
    ways = [("\t", _split_at_tabs([line[:-1] for line in lines[:HEAD_ROWS]]))]
    for delimiter in DELIMITERS:
        rows, size = [], 0
        with suppress(csv.Error):
            for row in islice(split(lines, delimiter), HEAD_ROWS):
                rows.append(row)
                if (size := size + len(row) + sum(map(len, row))) > HEAD_CHARACTERS and len(
                    rows
                ) > 9:
                    break
        ways.append((delimiter, rows))

    def merit(way: tuple[str, Cells]) -> tuple[float, bool]:
        width, share = usual_width(way[1])
        # Commas in a single column of sentences give no steady width, or none to its heading.
        is_headed = any(len(row) >= max(2, width - 1) for row in way[1][: 1 + len(way[1]) // 2])
        is_alone = way[1][:1] and len(way[1][0]) == 1 and way[1][0][0].strip().lower() == "text"
        return share * (width > 1 and share >= 0.4 and is_headed and not is_alone), way is not ways[
            0
        ]

    best = max(ways, key=merit)
    return best if merit(best)[0] else ways[1]


def _has_rows_as_lines(path: Path, encoding: str | None, tabs: int) -> bool:
    """Many programs write TSV with no quoting, so that a text may start with a lone quote."""
    is_below_title = False
    for piece in read_lines(path, encoding, Remarks()):
        lines = pc.split_pattern(as_strings([piece]), "\n").values
        counts = pc.count_substring(lines.filter(pc.not_equal(lines, "")), "\t").to_numpy()
        start = 0 if is_below_title or not len(counts) else (counts == tabs).argmax()
        if (counts[start:] != tabs).any():
            return False
        is_below_title = True
    return True


def read(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[Cells]:
    """All rows, in blocks of bounded size."""
    delimiter, first = head(path, encoding)
    tabs, pieces = usual_width(first)[0] - 1, read_lines(path, encoding, remarks)
    if delimiter == "\t" and tabs and _has_rows_as_lines(path, encoding, tabs):
        for lines in (piece[:-1].split("\n") for piece in pieces):
            for start in range(0, len(lines), BLOCK_ROWS):
                yield _split_at_tabs(lines[start : start + BLOCK_ROWS])
        return
    begun = 0

    def counted() -> Iterator[str]:
        nonlocal begun
        for piece in pieces:
            begun += 1
            yield piece

    rows = split(_lines(counted()), delimiter, strict=True)
    try:
        for _, block in groupby(rows, lambda row: (begun, rows.line_num // BLOCK_ROWS)):
            yield list(block)
    except csv.Error as error:
        raise GpuburstError(
            f"{path}, line {rows.line_num} or above: a quote is not closed where its cell ends "
            f'({error}). Within a quoted cell, write " as "".'
        ) from error
