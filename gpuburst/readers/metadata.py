"""A table with one row for each text. Its key is the column that matches the files' names."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers.files import read_text
from gpuburst.readers.formats import BY_ENDING, split_ending
from gpuburst.readers.options import Reading

DELIMITERS = "\t,;| "
KEY_HEADING = re.compile(r"(?i)(file|text|doc(ument)?)?[ _-]?(name|id|path)?")
AMBIGUOUS = -1


class _Table(NamedTuple):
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
        self.texts: dict[str, int] = {}
        for names in [*spellings, *([name.lower() for name in names] for names in spellings)]:
            own: dict[str, int] = {}
            for text, name in enumerate(names):
                own[name] = AMBIGUOUS if name in own else text
            self.texts = own | self.texts  # a closer spelling wins

    def find(self, cell: str) -> int | None:
        """A cell may hold more of the path than the files' own names do."""
        cell = cell.replace("\\", "/")
        while cell:
            text = self.texts.get(cell, self.texts.get(cell.lower()))
            if text is not None:
                return text
            cell = cell.partition("/")[2]
        return None

    def match(self, rows: list[list[str]]) -> _Table:
        rows = [cleaned for row in rows if any(cleaned := list(map(_clean, row)))]
        texts = [
            [self.find(row[column]) if column < len(row) else None for row in rows]
            for column in range(max(map(len, rows), default=0))
        ]
        return _Table(rows, texts, [len(set(column) - {None}) for column in texts])


def _ways_to_split(reading: Reading, remarks: Remarks) -> Iterator[list[list[str]]]:
    if isinstance(frame := reading.metadata, pd.DataFrame):
        frame = frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index()
        cells = frame.convert_dtypes().astype("string").fillna("")
        yield [list(map(str, frame.columns)), *cells.to_numpy().tolist()]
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
        yield list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _find_header(table: _Table, key: int, source: str) -> int:
    """The fullest row above the first that names a text. Titles above it are sparser."""
    first = next(row for row, text in enumerate(table.texts[key]) if text is not None)
    if first == 0:
        raise GpuburstError(
            f"{source} has no header: its first row names the text {table.rows[0][key]!r}. "
            "Name its columns with --metadata-columns, as in file,genre."
        )
    width = len(table.rows[first])

    def merit(number: int) -> tuple[int, bool, bool]:
        row = table.rows[number]
        is_key = key < len(row) and bool(KEY_HEADING.fullmatch(row[key]))
        return sum(map(bool, row[1:width])), len(row) == width, is_key

    return max(range(first), key=merit)


def _check_key(table: _Table, header: list[str], source: str) -> int:
    """Among the columns that name the most texts, the one that is meant."""
    best = [i for i, count in enumerate(table.coverage) if count == max(table.coverage)]
    headed = [i for i in best if i < len(header) and KEY_HEADING.fullmatch(header[i])] or best
    if any(table.texts[column] != table.texts[headed[0]] for column in headed):
        raise GpuburstError(
            f"In {source}, columns {listed([column + 1 for column in headed])} all match the "
            "files' names, in different ways. Call the right one 'file', and no other 'id'."
        )
    return headed[0]


def read(files: Sequence[str], reading: Reading, remarks: Remarks) -> list[tuple[str, list[str]]]:
    """The named columns, each with a cell for each of `files`. A text with no row is blank."""
    source = "the metadata" if isinstance(reading.metadata, pd.DataFrame) else str(reading.metadata)
    tables = map(_Names(files).match, _ways_to_split(reading, remarks))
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
    key = _check_key(table, header, source)

    by_text: dict[int, list[str]] = {}
    for row, text in zip(table.rows[start:], table.texts[key][start:], strict=True):
        if text is None:
            remarks["Metadata rows with no file"].append("".join(row[key : key + 1]) or "(blank)")
        elif text == AMBIGUOUS:
            raise GpuburstError(f"In {source}, {row[key]!r} fits several files. Give its folder.")
        elif text in by_text:
            raise GpuburstError(f"{source} has two rows for {row[key]!r}. Remove one.")
        elif any(row[len(header) :]):
            raise GpuburstError(
                f"In {source}, the row for {row[key]!r} has more cells than the {len(header)} "
                f"columns ({listed(header)}). Put quotes around a cell that holds the separator."
            )
        else:
            by_text[text] = (row + [""] * len(header))[: len(header)]
    remarks["Files with no metadata row"] += [f for i, f in enumerate(files) if i not in by_text]
    cells = [by_text.get(text, [""] * len(header)) for text in range(len(files))]
    names = [name or f"column {number}" for number, name in enumerate(header, 1)]
    return [(name, [row[column] for row in cells]) for column, name in enumerate(names)]
