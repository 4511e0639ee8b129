"""A table of any format, as blocks of named columns of text."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers import delimited, records, sheets
from gpuburst.readers.delimited import HEAD_ROWS, Cells
from gpuburst.readers.files import read_head
from gpuburst.readers.items import as_strings
from gpuburst.readers.options import Reading

TITLE_ROWS = 10
TITLE_COLUMNS = 200  # so many tell a header from a title
BLOCK_CELLS = 1 << 22
NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,' \u00a0\u202f]*+([eE][-+]?\d+)?\s*")
KEY_HEADING = re.compile(r"(?i)(file|text|doc(ument)?)[ _-]?(name|id|path)?|name|id|path")
TEXT_HEADING = re.compile(
    r"(?i)(full|raw|body|review|tweet)?[ _-]?(text|content|body)|sentence|tweet|review|comment"
    r"|message|post|transcript|utterance|speech|lyrics|abstract|article"
)
WORD_HEADING = re.compile(r"(?i)(word([ _-]?form)?|token|term|type|lemma|feature|item|n-?gram)s?")


class Block(NamedTuple):
    names: list[str]
    cells: pa.Array  # all in one array, as a matrix may have a million columns
    has_header: bool = True
    is_by_row: bool = True  # or else column after column

    @property
    def height(self) -> int:
        return len(self.cells) // len(self.names)

    def column(self, index: int) -> pa.Array:
        if self.is_by_row:
            return self.cells.take(np.arange(index, len(self.cells), len(self.names)))
        return self.cells[index * self.height : (index + 1) * self.height]

    def locate(self, places: Array) -> tuple[Array, Array]:
        """The rows and the columns of some of `cells`."""
        if self.is_by_row:
            return np.divmod(places, len(self.names))
        return np.divmod(places, self.height)[::-1]

    def rows(self, names: list[str]) -> Cells:
        """With the cells of `names`, which are empty for a column that this block lacks."""
        columns = {name: self.column(i).to_pylist() for i, name in enumerate(self.names)}
        blank = [""] * self.height
        return list(map(list, zip(*(columns.get(name, blank) for name in names), strict=True)))

    def sample(self, index: int) -> list[str]:
        """The first cells of a column that are not blank."""
        return list(filter(None, map(str.strip, self.column(index)[:HEAD_ROWS].to_pylist())))


def container_of(path: Path) -> str:
    head = read_head(path, 256)
    if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return "sheets"
    if head.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
        return "parquet"
    is_json = re.match(rb'[\xef\xbb\xbf\xfe\xff\s]*(\[\s*)?\{\s*["}]', head.replace(b"\0", b""))
    return "json" if is_json or re.search(r"\.(nd)?jsonl?\b", path.name.lower()) else "delimited"


def is_header(row: list[str], wanted: object) -> bool:
    """Whether a row holds a heading that tells what its column is for."""
    return not any(map(NUMBER.fullmatch, row[:2])) and any(
        cell.casefold() == str(wanted).casefold()
        or any(each.fullmatch(cell) for each in (TEXT_HEADING, WORD_HEADING, KEY_HEADING))
        for cell in row[:50]
    )


def _header(table: pa.Array, wanted: object) -> tuple[int, list[str] | None, int]:
    """The index of the first row below any title, its cells if they are headings, and the width."""
    table = table[: 3 * TITLE_ROWS]
    rows = [[x.strip() for x in row.values[:TITLE_COLUMNS].to_pylist()] for row in table]
    width = delimited.usual_width(list(table))[0]
    # A title fills fewer cells than the header, in which an empty corner counts.
    filled = [any(row) + sum(map(bool, row[1:])) for row in rows]
    known = [
        i
        for i, row in enumerate(rows[:TITLE_ROWS])
        if filled[i] > max(filled[:i], default=max(filled) > 1) and is_header(row, wanted)
    ]
    start = (known or [i for i, count in enumerate(filled) if 2 * count > max(filled)])[0]
    first, below = [cell.strip() for cell in table[start].as_py()], rows[start + 1 :]
    lasts = (row[-1].as_py().strip() for row in table[start + 1 :] if len(row) == width)
    if len(first) == width - 1 > 1 and all(lasts):
        first = ["", *first]  # R gives no heading to the rows' names
    # A heading is no number, and does not come again in its column.
    is_data = any(map(NUMBER.fullmatch, first[:4])) or any(
        a == b != "" for row in below for a, b in zip(first[:4], row, strict=False)
    )
    if not known and first[0] and is_data:
        return start, None, width
    return start, first, len(first)


def _without_blanks(rows: pa.Array) -> pa.Array:
    """Few rows start with an empty cell, and only those are looked at whole."""
    if not (is_filled := np.diff(rows.offsets) > 0).all():
        rows = rows.filter(is_filled)
    starts = pc.utf8_trim_whitespace(rows.values.take(rows.offsets[:-1]))
    is_blank = pc.equal(starts, "").to_numpy(False)
    if is_blank.any():
        whole = pc.binary_join(rows.filter(is_blank), as_strings([""])[0])
        is_blank[is_blank.copy()] = pc.equal(pc.utf8_trim_whitespace(whole), "")
        rows = rows.filter(~is_blank)
    is_fenced = len(rows) and len(rows[-1]) == 1 and rows[-1][0].as_py() == "```"
    return rows[:-1] if is_fenced else rows  # pasted from Markdown


def _cells(path: Path, rows: pa.Array, width: int, done: int, remarks: Remarks) -> pa.Array:
    """`width` cells for each row. `done` rows lie above."""
    offsets = rows.offsets.to_numpy()
    if ((lengths := np.diff(offsets)) == width).all():
        return rows.flatten()
    for index in np.flatnonzero(lengths > width).tolist():
        if "".join(rows[index].values[width:].to_pylist()).strip():
            raise GpuburstError(
                f"In {path}, row {done + index + 1:,} ({rows[index][0].as_py()[:30]!r}) has more "
                f"cells than the {width:,} columns. Quote a cell that holds the separator."
            )
    remarks["Rows with cells missing at the end, read as empty"] += [
        f"row {done + index + 1:,} of {path.name}" for index in np.flatnonzero(lengths < width)
    ]
    places = offsets[:-1, None] + np.arange(width)
    is_missing = places >= offsets[1:, None]
    return rows.values.take(pa.array(places.ravel(), mask=is_missing.ravel())).fill_null("")


def _blocks(
    path: Path, tables: Iterator[pa.Array], wanted: object, remarks: Remarks
) -> Iterator[Block]:
    tables = filter(len, map(_without_blanks, tables))
    if (first := next(tables, None)) is None:
        return
    if len(first) < HEAD_ROWS:
        first = pa.concat_arrays([first, *islice(tables, 1)])
    start, header, width = _header(first, wanted)
    remarks["Left out above the table"] += [" ".join(x).strip() for x in first[:start].to_pylist()]
    remarks["Read as a table with no header"] += [path.name] * (header is None)
    names, done = header or [str(number + 1) for number in range(width)], 0
    height = max(BLOCK_CELLS // width, 1)
    for table in chain([first[start + bool(header) :]], tables):
        for rows in (table[top : top + height] for top in range(0, len(table), height)):
            yield Block(names, _cells(path, rows, width, done, remarks), header is not None)
            done += len(rows)


def read(path: Path, reading: Reading, remarks: Remarks) -> Iterator[Block]:
    container = container_of(path)
    if container == "delimited":
        rows = delimited.read(path, reading.encoding, remarks)
        yield from _blocks(path, rows, reading.column, remarks)
    elif container == "sheets":
        found = sheets.read(path)
        tables = (delimited.as_table(rows) for _, rows in islice(found, 1))
        yield from _blocks(path, tables, reading.column, remarks)
        remarks["Left out as sheets after the first"] += [name for name, _ in found]
    else:
        is_json = container == "json"
        for columns in (
            records.read_json(path, reading.encoding, remarks)
            if is_json
            else records.read_parquet(path)
        ):
            if columns:
                yield Block(
                    list(columns), pa.concat_arrays(list(columns.values())), is_by_row=False
                )


def head(path: Path, reading: Reading) -> Block | None:
    """The first rows, which tell what the table holds. Faults in them are left for its reader."""
    if container_of(path) != "delimited":
        return next(read(path, reading, Remarks()), None)
    rows = delimited.head(path, reading.encoding)[1]
    width = delimited.usual_width(rows)[0]
    table = delimited.as_table([row[:width] for row in rows])
    try:
        return next(_blocks(path, iter([table]), reading.column, Remarks()), None)
    except GpuburstError:
        return None
