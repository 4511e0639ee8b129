"""A table with one row for each text. Its key is the column that matches the files' names."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

import pandas as pd

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers.files import read_text
from gpuburst.readers.formats import BY_ENDING, split_ending
from gpuburst.readers.options import Reading

DELIMITERS = "\t,;| "
KEY_HEADING = re.compile(r"(?i)(file|text|doc(ument)?)[ _-]?(name|id|path)?|name|id|path")
AMBIGUOUS = -1


class _Table(NamedTuple):
    delimiter: str
    rows: list[list[str]]
    texts: list[list[int | None]]  # for each column, the text that each row's cell names
    coverage: list[int]  # for each column, how many texts it names


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).strip()


class _Names:
    """The ways in which a table may name each text."""

    def __init__(self, files: Sequence[str]) -> None:
        paths = list(map(_clean, files))
        bases = [path.rpartition("/")[2] for path in paths]
        stems = [split_ending(base)[0] for base in bases]
        inner = [
            path[: -len(base)] + stem for path, base, stem in zip(paths, bases, stems, strict=True)
        ]
        unpacked = [re.sub(r"\.(gz|xz|bz2|zst)$", "", base) for base in bases]
        labels = [path.rpartition("#")[2] for path in paths]
        spellings = [paths, inner, bases, stems, unpacked, labels]
        self.depths = [path.count("/") for path in paths]
        self.texts: dict[str, int] = {}
        for names in [*spellings, *([name.lower() for name in names] for names in spellings)]:
            own: dict[str, int] = {}
            for text, name in enumerate(names):
                own[name] = AMBIGUOUS if name in own else text
            self.texts = own | self.texts  # a closer spelling wins

    def find(self, cell: str) -> int | None:
        """A cell may hold more of the path than the files' own names do, but no other folder."""
        name = cell.replace("\\", "/")
        while name:
            text = self.texts.get(name, self.texts.get(name.lower()))
            if text is not None:
                lacks_folder = text != AMBIGUOUS and name.count("/") < self.depths[text]
                return None if lacks_folder and len(name) < len(cell) else text
            name = name.partition("/")[2]
        return None

    def match(self, delimiter: str, rows: list[list[str]]) -> _Table:
        rows = [cleaned for row in rows if any(cleaned := list(map(_clean, row)))]
        texts = [
            [self.find(row[column]) if column < len(row) else None for row in rows]
            for column in range(max(map(len, rows), default=0))
        ]
        return _Table(delimiter, rows, texts, [len(set(column) - {None}) for column in texts])


def _ways_to_split(reading: Reading, remarks: Remarks) -> Iterator[tuple[str, list[list[str]]]]:
    if isinstance(frame := reading.metadata, pd.DataFrame):
        frame = (
            frame
            if frame.index.equals(pd.RangeIndex(len(frame))) and not frame.index.name
            else frame.reset_index()
        )
        cells = frame.convert_dtypes().astype("string").fillna("")
        yield "", [list(map(str, frame.columns)), *cells.to_numpy().tolist()]
        return
    if not reading.metadata_paths:
        raise GpuburstError("metadata must be a path or a pandas DataFrame.")
    (path,) = reading.metadata_paths
    if path.suffix.lower() not in (".csv", ".tsv") and path.suffix.lower() in BY_ENDING:
        raise GpuburstError(f"Cannot read {path} as metadata. Save it as CSV or TSV.")
    # --encoding describes the texts; the table follows it only if it must.
    try:
        text = "".join(read_text(path, None, remarks))
    except GpuburstError:
        text = "".join(read_text(path, reading.encoding, remarks))
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    for delimiter in filter(text.__contains__, DELIMITERS):
        lines = io.StringIO(text.replace("\t", " ") if delimiter == " " else text)
        yield delimiter, list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _find_header(table: _Table, key: int, source: str) -> int:
    """The fullest row above the first that names a text. Titles above it are sparser."""
    first = next(row for row, text in enumerate(table.texts[key]) if text is not None)
    if first == 0:
        raise GpuburstError(
            f"{source} has no header: its first row names the text {table.rows[0][key]!r}. "
            "Name its columns with --metadata-columns, as in file,genre."
        )
    width = len(table.rows[first])

    def merit(number: int) -> tuple[bool, int, bool]:
        row = table.rows[number]
        has_key = len(row) > 1 and any(map(KEY_HEADING.fullmatch, row)) and any(row[1:])
        filled = [
            bool(cell) for cell, used in zip(row[1:], table.rows[first][1:], strict=False) if used
        ]
        return has_key, sum(filled), len(row) == width

    return max(range(first), key=merit)


def _choose_key(table: _Table, header: list[str], source: str) -> int:
    """Where names are numbers, row numbers and other columns can match files too."""
    rivals = [i for i, count in enumerate(table.coverage) if 2 * count >= max(table.coverage)]
    headings = {
        i: header[i].lower() for i, count in enumerate(table.coverage[: len(header)]) if count
    }
    named = [i for i, heading in headings.items() if KEY_HEADING.fullmatch(heading)]
    rivals = (
        [i for i in named if "file" in headings[i]] or [i for i in named if i in rivals] or rivals
    )
    key = max(rivals, key=table.coverage.__getitem__)
    for rival in rivals:
        pairs = zip(table.texts[key], table.texts[rival], strict=True)
        if any(None not in pair and pair[0] != pair[1] for pair in pairs):
            raise GpuburstError(
                f"In {source}, columns {key + 1} and {rival + 1} both match the files' names, in "
                "different ways. Head the right one, and no other, 'file'."
            )
    return key


def _check_row(row: list[str], header: list[str], delimiter: str, place: str) -> None:
    """A cell in the wrong column would put a text in the wrong group."""
    separators = 1 if delimiter == "\t" else len(header)  # a tab has no other use
    lines = (line for cell in row for line in cell.split("\n")[1:])
    if delimiter.strip(" ") and any(
        line.count(delimiter) >= min(separators, len(header) - 1) for line in lines
    ):
        problem = "has a quote that runs on over other rows. Close it, or remove it"
    elif any(row[len(header) :]):
        problem = "has more cells than there are columns. Quote a cell that holds the separator"
    elif delimiter == " " and 1 < len(row) < len(header):
        problem = "has fewer cells than there are columns. Separate cells by tabs or commas"
    else:
        return
    raise GpuburstError(f"{place} {problem}. The columns are {listed(header)}.")


def read(files: Sequence[str], reading: Reading, remarks: Remarks) -> list[tuple[str, list[str]]]:
    """The named columns, each with a cell for each of `files`. A text with no row is blank."""
    source = "the metadata" if isinstance(reading.metadata, pd.DataFrame) else str(reading.metadata)
    tables = starmap(_Names(files).match, _ways_to_split(reading, remarks))
    table = max(tables, key=lambda table: max(table.coverage, default=0), default=None)
    if table is None or not any(table.coverage):
        raise GpuburstError(
            f"No column of {source} matches the files' names ({listed(files, 3)}). "
            "It needs one that does, with or without their ending, and at least one more."
        )
    if header := reading.metadata_columns:
        start, header = (
            0,
            list(map(_clean, header.split(",") if isinstance(header, str) else header)),
        )
    else:
        start = _find_header(table, table.coverage.index(max(table.coverage)), source) + 1
        header = table.rows[start - 1]
        remarks["Left out above the metadata's header"] += [
            " ".join(row).strip() for row in table.rows[: start - 1]
        ]
    key = _choose_key(table, header, source)

    by_text: dict[int, list[str]] = {}
    for row, text in zip(table.rows[start:], table.texts[key][start:], strict=True):
        if text is not None or "\n" in "".join(row):
            _check_row(
                row,
                header,
                table.delimiter,
                f"In {source}, the row for {row[min(key, len(row) - 1)]!r}",
            )
        if text is None:
            remarks["Metadata rows with no file"].append("".join(row[key : key + 1]) or "(blank)")
        elif text == AMBIGUOUS:
            raise GpuburstError(f"In {source}, {row[key]!r} fits several files. Give its folder.")
        elif text in by_text:
            raise GpuburstError(f"{source} has two rows for {row[key]!r}. Remove one.")
        else:
            by_text[text] = (row + [""] * len(header))[: len(header)]
    remarks["Files with no metadata row"] += [f for i, f in enumerate(files) if i not in by_text]
    cells = [by_text.get(text, [""] * len(header)) for text in range(len(files))]
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    remarks["Metadata column that names the files"] += names[key : key + 1]
    return [(name, [row[column] for row in cells]) for column, name in enumerate(names)]
