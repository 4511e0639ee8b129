"""A table with one row for each text. Its key is the column that matches the files' names."""

import csv
import io
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, repeat, starmap, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers import sheets
from gpuburst.readers.delimited import DELIMITERS, split
from gpuburst.readers.files import read_text
from gpuburst.readers.formats import ANY_TABLE, BY_ENDING, split_ending, without_endings
from gpuburst.readers.items import as_strings
from gpuburst.readers.limits import check_fields, check_tree
from gpuburst.readers.options import Reading
from gpuburst.readers.tables import KEY_HEADING, container_of
from gpuburst.readers.tables import read as read_table

KEY_COLUMNS = 200  # the key is among the first so many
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
        paths = as_strings(list(map(_clean, files)))
        bases = pc.replace_substring_regex(paths, "(?s)^.*/", "")
        spellings = [
            *(paths, without_endings(paths), bases, without_endings(bases)),
            pc.replace_substring_regex(bases, r"\.(gz|xz|bz2|zst)$", ""),
            pc.replace_substring_regex(paths, "^[^#]*#", ""),
        ]
        self.depths = pc.count_substring(paths, "/").to_numpy()
        self.texts: dict[str, int] = {}
        spellings += map(pc.utf8_lower, list(spellings))
        for number, names in enumerate(spellings):
            if not any(map(names.equals, spellings[:number])):
                encoded = names.dictionary_encode()
                codes = encoded.indices.to_numpy()
                texts = np.unique(codes, return_index=True)[1]
                texts[np.bincount(codes) > 1] = AMBIGUOUS
                own = dict(zip(encoded.dictionary.to_pylist(), texts.tolist(), strict=True))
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
        texts = []
        for cells in islice(zip_longest(*rows, fillvalue=""), KEY_COLUMNS):
            found = {cell: self.find(cell) for cell in set(cells)}
            texts.append(list(map(found.get, cells)))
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
    if BY_ENDING.get(split_ending(path.name)[1], ANY_TABLE) != ANY_TABLE:
        raise GpuburstError(f"Cannot read {path} as metadata. Save it as CSV, TSV or xlsx.")
    if (container := container_of(path)) == "sheets":
        yield from (("", rows) for _, rows in sheets.read(path))
        return
    if container != "delimited":
        blocks = list(read_table(path, Reading(), remarks))
        names = list(dict.fromkeys(name for block in blocks for name in block.names))
        yield "", [names, *(row for block in blocks for row in block.rows(names))]
        return
    # --encoding describes the texts; the table follows it only if it must.
    try:
        text = "".join(read_text(path, None, remarks))
    except GpuburstError:
        text = "".join(read_text(path, reading.encoding, remarks))
    check_tree(path, len(text))
    for delimiter in filter(text.__contains__, DELIMITERS + " "):
        lines = io.StringIO(text.replace("\t", " ") if delimiter == " " else text)
        with suppress(csv.Error):  # a stray quote, or the wrong separator
            yield delimiter, list(split(lines, delimiter))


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
    table = None
    for other in starmap(_Names(files).match, _ways_to_split(reading, remarks)):
        if table is None or max(other.coverage, default=0) > max(table.coverage, default=0):
            table = other
        if len(files) in table.coverage:
            break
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
    check_fields(len(header))
    key = _choose_key(table, header, source)

    by_text: dict[int, list[str]] = {}
    for row, text in zip(table.rows[start:], table.texts[key][start:], strict=True):
        if "\n" in "".join(row) or (text is not None and len(row) != len(header)):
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
    cells = list(map(by_text.get, range(len(files)), repeat([""] * len(header))))
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    remarks["Metadata column that names the files"] += names[key : key + 1]
    columns = zip(names, header, map(list, zip(*cells, strict=True)), strict=True)
    return [(name, column) for name, heading, column in columns if heading or any(column)]
