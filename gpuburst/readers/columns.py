"""A column of numbers in a CSV or TSV file."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, filterfalse, takewhile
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
UNIT = re.compile(r"[(\[].*[)\]]|\D{0,3}[°%]\D?|\w{1,4}/[^\W\d]\w{0,2}")
SUMMARY_ROW = re.compile(
    r'(?i)[\t;|,\s"]*(?:grand )?(total|sum|mean|average|median|min|max|count|sd|std(?:ev)?)'
    r'(?:s|imum)?\.?:?"?\s*[\t;|,].*'
)
TAIL_CHARACTERS = 1 << 16  # held back until the file ends, as they may hold a total
THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"


class _Layout(NamedTuple):
    delimiter: str
    width: int
    skipped: int  # rows before the first value
    column: int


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


def _is_value(cell: str) -> bool:
    """Whether a cell holds data, such as a number or a date, and not a heading or a unit."""
    return bool(FAILED.fullmatch(cell) or (LOOSE_NUMBER.search(cell) and not UNIT.fullmatch(cell)))


def _known(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell.lower() not in MISSING]


def _mostly(test: Callable[[str], bool], columns: list[list[str]]) -> list[bool]:
    return [2 * sum(map(test, cells)) >= max(len(cells), 1) for cells in map(_known, columns)]


def _with_full_header(rows: delimited.Cells, width: int) -> delimited.Cells:
    """R writes no heading for its row names, and some programs end only data with a separator."""
    top = next(number for number, row in enumerate(rows) if len(row) == width)
    if top and len(above := rows[top - 1]) == width - 1 > 0 and any(map(_is_number, rows[top])):
        is_open = not any(row[-1] for row in rows if len(row) == width)
        return [*rows[: top - 1], [*above, ""] if is_open else ["", *above], *rows[top:]]
    return rows


def _find_layout(path: Path, lines: list[str], reading: Reading, remarks: Remarks) -> _Layout:
    delimiter, wanted = delimited.head(path, reading.encoding)[0], reading.column
    rows = [[cell.strip() for cell in row] for row in delimited.split(lines, delimiter)]
    width = delimited.usual_width(rows)[0]
    rows = _with_full_header(rows, width)
    full = [number for number, row in enumerate(rows) if len(row) == width]
    columns = [[rows[number][column] for number in full] for column in range(width)]
    is_numeric, has_values = _mostly(_is_number, columns), _mostly(_is_value, columns)
    places = [str(number) for number in range(width + 1)]

    def is_data(number: int) -> bool:
        """Headings may be numbers too: years, or those that pandas makes up."""
        row = rows[number]
        is_heading = (
            (has_values[0] and _known(row[:1]) and not _is_value(row[0]))
            or (width > 1 and row == ["", *places[: width - 1]])
            or (number == full[0] and str(wanted) in set(row) - set(places[1:]))
        )
        cells = compress(row, is_numeric)
        return not is_heading and any(_is_number(cell) or FAILED.fullmatch(cell) for cell in cells)

    def is_gap(number: int) -> bool:
        row = rows[number]
        return not _known(row) or (_is_value(row[0]) and not _known(compress(row, is_numeric)))

    def is_units(number: int) -> bool:
        """A row with no unit in it is a gap, unless it lacks the date that other rows have."""
        cells = _known(compress(rows[number], has_values))
        return (bool(cells) or has_values != is_numeric) and not any(map(_is_value, cells))

    def merit(number: int) -> tuple[bool, int, bool, int, int]:
        words = [cell.casefold() for cell in _known(rows[number])]
        is_wordy = not any(map(_is_value, compress(rows[number], is_numeric)))
        units = sum(bool(UNIT.fullmatch(word)) for word in words)
        return str(wanted).casefold() in words, len(words), is_wordy, -units, number

    first = next(filter(is_data, full), full[0] + 1)
    above = [number for number in full if number < first]
    header = max(filterfalse(is_gap, above), key=merit, default=None)
    names = [(header is not None and rows[header][i]) or places[i + 1] for i in range(width)]
    column = choose_column(path, names, is_numeric, wanted, remarks)
    start = full[0] if header is None else header
    remarks["Left out above the table"] += filter(None, (" ".join(r).strip() for r in rows[:start]))
    if header is None:
        remarks["Read with no header"] += [f"{path.name}, from {rows[start][column] or 'a gap'}"]
        return _Layout(delimiter, width, start, column)
    units = list(takewhile(is_units, above[above.index(header) + 1 :]))
    remarks["Left out below the header"] += [
        " ".join(rows[n]).strip() or "an empty row" for n in units
    ]
    return _Layout(delimiter, width, max([header, *units]) + 1, column)


def _without_footer(text: str, remarks: Remarks) -> str:
    """Empty rows at the end are no gaps, and a total or a mean is no value."""
    lines, footer = text.split("\n"), dict[str, str]()
    end = len(lines)
    while end:
        if row := lines[end - 1].strip("\t;|, "):
            if not (found := SUMMARY_ROW.fullmatch(lines[end - 1])):
                break
            if found[1].lower() in footer:  # such words label the rows of data
                return text.rstrip("\n") + "\n"
            footer[found[1].lower()] = row
        end -= 1
    remarks["Left out below the table"] += reversed(footer.values())
    return "".join(f"{line}\n" for line in lines[:end])


def read_column(path: Path, reading: Reading, remarks: Remarks) -> Iterator[Array]:
    """The numbers in blocks, with NaN where one is missing."""
    layout, mark, held, done = None, None, "", 0
    pieces = read_lines(path, reading.encoding, remarks)
    while (piece := next(pieces, None)) is not None or held:
        text = held + (piece or "")
        if piece is None:
            text = _without_footer(text, remarks)
        cut = len(text) if piece is None else text.rfind("\n", 0, -TAIL_CHARACTERS) + 1
        is_in_quotes = text.count('"', 0, cut) % 2
        if piece is not None and (cut < TAIL_CHARACTERS or is_in_quotes):
            cut = 0
        text, held = text[:cut], text[cut:]
        try:
            if layout is None and text.strip():
                stream = io.StringIO(text.lstrip("\n"))
                lines = [stream.readline() for _ in range(HEAD_LINES)]
                layout = _find_layout(path, lines, reading, remarks)
                stream.seek(0)
                rows = delimited.split(stream, layout.delimiter)
                for _ in range(layout.skipped):
                    next(rows)
                text = stream.read()
            if layout and text:
                cells = _cells(text, layout)
                if mark is None and (mark := _decimal_mark(cells)) == ",":
                    remarks["Read with a decimal comma"] += [path.name]
                yield _numbers(path, cells, mark or ".", done)
                done += len(cells)
        except (csv.Error, pa.ArrowInvalid) as error:
            raise GpuburstError(
                f"Cannot read {path} as a table ({error}). Give every row the same columns."
            ) from error


def _cells(text: str, layout: _Layout) -> pa.ChunkedArray:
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
    return pc.utf8_trim_whitespace(table[name])


def _decimal_mark(cells: pa.ChunkedArray) -> str | None:
    """The first number that leaves no doubt decides. Whole numbers may go on for long."""
    marked = cells.filter(pc.match_substring_regex(cells, r"[.,]\d"))
    clear = marked.filter(pc.invert(pc.match_substring_regex(marked, THOUSANDS)))
    if not len(clear):
        return None
    return "," if "," in (first := clear[0].as_py()) and _is_number(first) else "."


def _numbers(path: Path, written: pa.ChunkedArray, mark: str, done: int) -> Array:
    cells = pc.replace_substring(written, "−", "-")
    cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING)), "nan", cells)
    is_valid = pc.match_substring_regex(cells, f"^({NUMBER.replace('.,', mark)}|nan)$")
    if (wrong := pc.index(is_valid, False).as_py()) >= 0:
        raise GpuburstError(
            f"In {path}, value {done + wrong + 1:,} is {written[wrong].as_py()!r}. Write a number "
            f"such as 1234{mark}5, with no unit or thousands separator, or leave the cell empty."
        )
    return pc.cast(pc.replace_substring(cells, ",", "."), pa.float64()).to_numpy()
