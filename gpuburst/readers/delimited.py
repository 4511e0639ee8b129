"""Rows of a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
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

QUOTED = r'^ *"((?:[^"]|"")*)"$'
WITH_DECIMAL_COMMA = re.compile(r"[+-]?\d+(,\d+([eE][+-]?\d+)?)?\s*")

Cells: TypeAlias = list[list[str]]


def split(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    csv.field_size_limit(max(LONGEST_LINE, csv.field_size_limit()))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(io.StringIO(piece, newline="\n") for piece in pieces)


def usual_width(rows: Sequence[Sized]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    widths = Counter(len(row) for row in reversed(rows) if len(row))
    width, count = max(widths.items(), key=lambda pair: pair[1], default=(1, 0))
    return width, count / max(widths.total(), 1)


def as_table(rows: Cells) -> pa.Array:
    return pa.array(rows, pa.list_(pa.large_string()))


def _lines_of(piece: str) -> pa.Array:
    return pc.split_pattern(as_strings([piece]), "\n").values[:-1]


def _split_lines(piece: str, delimiter: str) -> tuple[pa.Array, bool]:
    """A row for each line, and whether its quotes stand only around whole cells."""
    rows = pc.split_pattern(_lines_of(piece), delimiter)
    if '"' not in piece:
        return rows, True
    is_marked = pc.starts_with(pc.ascii_ltrim(cells := rows.values, " "), '"')
    marked = cells.filter(is_marked)
    is_quoted = pc.match_substring_regex(marked, QUOTED)
    inner = pc.replace_substring(
        pc.utf8_slice_codeunits(pc.utf8_ltrim(marked, " "), 1, -1), '""', '"'
    )
    cells = pc.replace_with_mask(cells, is_marked, pc.if_else(is_quoted, inner, marked))
    return pa.ListArray.from_arrays(rows.offsets, cells), not is_quoted.false_count


def _first_rows(rows: Iterable[list[str]]) -> Cells:
    first, size = [], 0
    with suppress(csv.Error):
        for row in islice(rows, HEAD_ROWS):
            first.append(row)
            size += len(row) + len("".join(row))
            if size > HEAD_CHARACTERS and len(first) > 9:
                break
    return first


def _is_one_column(lines: list[str]) -> bool:
    """Sentences and numbers may hold commas that a spreadsheet did not quote."""
    heading, *others = [line.strip() for line in lines[:HEAD_ROWS]] or [""]
    return heading.lower() == "text" or (
        bool(heading)
        and not set(heading) & set(DELIMITERS)
        and all(map(WITH_DECIMAL_COMMA.fullmatch, filter(None, others)))
    )


def head(path: Path, encoding: str | None) -> tuple[str, Cells]:
    """The separator that gives most rows one width, and the first rows."""
    pieces = read_lines(path, encoding, Remarks())
    lines = list(islice(_lines(islice(pieces, 2)), HEAD_LINES))
    start = "".join(lines[:HEAD_ROWS])
    ways = [(x, _first_rows(split(lines, x))) for x in DELIMITERS if x in start or x == "\t"]
    if "\t" in start and '"' in start:  # many programs quote nothing
        ways.append(("\t", _first_rows(row.as_py() for row in _split_lines(start, "\t")[0])))

    def merit(way: tuple[str, Cells]) -> float:
        width, share = usual_width(way[1])
        # Commas in a single column of sentences give no steady width, or none to its heading.
        is_headed = any(len(row) >= max(2, width - 1) for row in way[1][: 1 + len(way[1]) // 2])
        return share * (width > 1 and share >= 0.4 and is_headed)

    best = max(ways, key=merit)
    return best if merit(best) and not _is_one_column(lines) else ways[0]


def _has_rows_as_lines(path: Path, encoding: str | None, tabs: int) -> bool:
    """Many programs write TSV with no quoting, so that a text may start with a lone quote."""
    is_below_title = False
    for piece in read_lines(path, encoding, Remarks()):
        lines = _lines_of(piece)
        counts = pc.count_substring(lines.filter(pc.not_equal(lines, "")), "\t").to_numpy()
        start = 0 if is_below_title or not len(counts) else (counts == tabs).argmax()
        if (counts[start:] != tabs).any():
            return False
        is_below_title = True
    return True


def read(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[pa.Array]:
    """All rows as lists of cells, in blocks of bounded size."""
    delimiter, first = head(path, encoding)
    tabs, pieces, done = usual_width(first)[0] - 1, read_lines(path, encoding, remarks), 0
    is_unquoted = delimiter == "\t" and tabs and _has_rows_as_lines(path, encoding, tabs)
    for piece in pieces:
        rows, is_simple = _split_lines(piece, delimiter)
        if not (is_simple or is_unquoted):
            yield from _read_quoted(path, chain([piece], pieces), delimiter, done)
            return
        done += len(rows)
        yield rows


def _read_quoted(
    path: Path, pieces: Iterator[str], delimiter: str, done: int
) -> Iterator[pa.Array]:
    """The slower way, for cells that hold separators or line ends. `done` lines lie above."""
    begun = 0

    def counted() -> Iterator[str]:
        nonlocal begun
        for piece in pieces:
            begun += 1
            yield piece

    rows = split(_lines(counted()), delimiter, strict=True)
    try:
        for _, block in groupby(rows, lambda row: (begun, rows.line_num // BLOCK_ROWS)):
            yield as_table(list(block))
    except csv.Error as error:
        raise GpuburstError(
            f"{path}, line {done + rows.line_num} or above: a quote is not closed where its cell "
            f'ends ({error}). Within a quoted cell, write " as "".'
        ) from error
