"""A column of numbers in a CSV or TSV file."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers import delimited
from gpuburst.readers.files import read_lines
from gpuburst.readers.options import Reading

HEAD_LINES = 2000  # these decide the separator, the header and the decimal mark
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "-", "?", ".")
NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
# What stands in a cell of data, not in a heading: a spreadsheet's error, or an infinity.
FAILED = re.compile(r"(?i)#[a-z/0]+[!?]|#{3,}|[+-]?inf(inity)?|[+-]?∞")
LOOSE_NUMBER = re.compile(r"(?<!\w)\d")
TOTAL_ROW = re.compile(r'(?i)[\t;|,\s"]*(grand )?(totals?|sum|mean|average):?"?\s*[\t;|,].*')
TAIL_CHARACTERS = 1 << 16  # held back until the file ends, as they may hold a total
THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"


class _Layout(NamedTuple):
    delimiter: str
    width: int
    skipped: int  # rows before the first value
    column: int
    has_decimal_comma: bool


def choose_column(
    path: Path, names: list[str], is_numeric: list[bool] | None, wanted: Any, remarks: Remarks
) -> int:
    """The column that `wanted` names or numbers, or else the only one that holds numbers."""
    if wanted is None:
        found = [i for i in range(len(names)) if is_numeric is None or is_numeric[i]]
        if len(found) != 1:
            which = listed([names[i] for i in found], 20)
            raise GpuburstError(
                f"{path} has several columns of numbers: {which}. Choose one with --column."
                if found
                else f"{path} has no column of numbers. Its columns are {listed(names, 20)}."
            )
        remarks["Read as the only column of numbers"] += [names[found[0]]] * (len(names) > 1)
        return found[0]
    wanted = str(wanted).strip()
    found = (
        [i for i, name in enumerate(names) if name == wanted]
        or [i for i, name in enumerate(names) if name.casefold() == wanted.casefold()]
        or [i for i in range(len(names)) if str(i + 1) == wanted]
    )
    if len(found) != 1:
        raise GpuburstError(
            f"{path} has {'several columns' if found else 'no column'} {wanted!r}. "
            f"Give --column the name or the number, from 1, of one of {listed(names, 20)}."
        )
    return found[0]


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(NUMBER, cell.replace("−", "-")))


def _find_layout(path: Path, lines: list[str], reading: Reading, remarks: Remarks) -> _Layout:
    delimiter, wanted = delimited.head(path, reading.encoding)[0], reading.column
    rows = [[cell.strip() for cell in row] for row in delimited.split(lines, delimiter)]
    width = delimited.usual_width(rows)[0]
    full = [number for number, row in enumerate(rows) if len(row) == width]
    columns = [[rows[number][column] for number in full] for column in range(width)]
    counts = [sum(map(_is_number, cells)) for cells in columns]
    known = [sum(cell.lower() not in MISSING for cell in cells) for cells in columns]
    is_numeric = [2 * count >= max(size, 1) for count, size in zip(counts, known, strict=True)]

    def has_numbers(row: list[str]) -> bool:
        return any(_is_number(cell) or FAILED.fullmatch(cell) for cell in compress(row, is_numeric))

    def merit(number: int) -> tuple[bool, int, bool, int]:
        words = [cell.casefold() for cell in rows[number] if cell.lower() not in MISSING]
        is_wordy = not any(map(LOOSE_NUMBER.search, compress(rows[number], is_numeric)))
        return str(wanted).casefold() in words, len(words), is_wordy, number

    first = next((number for number in full if has_numbers(rows[number])), None)
    above = full[:1] if first is None else [number for number in full if number < first]
    header = max((number for number in above if merit(number)[1]), key=merit, default=None)
    names = [(header is not None and rows[header][i]) or str(i + 1) for i in range(width)]
    column = choose_column(path, names, is_numeric, wanted, remarks)
    start = full[0] if header is None else header
    titles = (" ".join(row).strip() for row in rows[:start])
    remarks["Left out above the table"] += filter(None, titles)
    commas = [cell for cell in columns[column] if "," in cell and _is_number(cell)]
    has_decimal_comma = not all(re.fullmatch(THOUSANDS, cell) for cell in commas)
    remarks["Read with a decimal comma"] += [path.name] * has_decimal_comma
    return _Layout(delimiter, width, start + (header is not None), column, has_decimal_comma)


def _without_footer(text: str, remarks: Remarks) -> str:
    """Empty rows at the end are no gaps, and a total is no value."""
    lines = text.split("\n")
    while lines and (not lines[-1].strip("\t;|, ") or TOTAL_ROW.fullmatch(lines[-1])):
        if len(lines) > 1 and TOTAL_ROW.fullmatch(lines[-2]) and lines[-1].strip("\t;|, "):
            break  # the word labels rows of data
        remarks["Left out below the table"] += filter(None, [lines.pop().strip("\t;|, ")])
    return "".join(f"{line}\n" for line in lines)


def read_column(path: Path, reading: Reading, remarks: Remarks) -> Iterator[Array]:
    """The numbers in blocks, with NaN where one is missing."""
    layout, held, done = None, "", 0
    pieces = read_lines(path, reading.encoding, remarks)
    while (piece := next(pieces, None)) is not None or held:
        text = held + (piece or "")
        if piece is None:
            text = _without_footer(text, remarks)
        cut = len(text) if piece is None else text.rfind("\n", 0, -TAIL_CHARACTERS) + 1
        if piece is not None and (
            cut < TAIL_CHARACTERS or text.count('"', 0, cut) % 2
        ):  # or a quote is open
            cut = 0
        text, held = text[:cut], text[cut:]
        try:
            if layout is None and text.strip():
                stream = io.StringIO(text)
                lines = [stream.readline() for _ in range(HEAD_LINES)]
                layout = _find_layout(path, lines, reading, remarks)
                stream.seek(0)
                rows = delimited.split(stream, layout.delimiter)
                for _ in range(layout.skipped):
                    next(rows)
                text = stream.read()
            if layout and text:
                yield (values := _parse(path, text, layout, done))
                done += len(values)
        except (csv.Error, pa.ArrowInvalid) as error:
            raise GpuburstError(
                f"Cannot read {path} as a table ({error}). Give every row the same columns."
            ) from error


def _parse(path: Path, text: str, layout: _Layout, done: int) -> Array:
    names = list(map(str, range(layout.width)))
    name = names[layout.column]
    table = arrow_csv.read_csv(
        io.BytesIO(text.encode()),
        arrow_csv.ReadOptions(column_names=names, use_threads=False),
        # With one column, an empty line is how a spreadsheet saves a missing value.
        arrow_csv.ParseOptions(
            delimiter=layout.delimiter,
            newlines_in_values=True,
            ignore_empty_lines=layout.width > 1,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        ),
        arrow_csv.ConvertOptions(column_types={name: pa.string()}, include_columns=[name]),
    )
    written = pc.utf8_trim_whitespace(table[name])
    cells = pc.replace_substring(written, "−", "-")
    cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING)), "nan", cells)
    mark = "," if layout.has_decimal_comma else "."
    is_valid = pc.match_substring_regex(cells, f"^({NUMBER.replace('.,', mark)}|nan)$")
    if (wrong := pc.index(is_valid, False).as_py()) >= 0:
        raise GpuburstError(
            f"In {path}, value {done + wrong + 1:,} is {written[wrong].as_py()!r}. Write a number "
            f"such as 1234{mark}5, with no unit or thousands separator, or leave the cell empty."
        )
    return pc.cast(pc.replace_substring(cells, ",", "."), pa.float64()).to_numpy()
