"""A table of any format, as blocks of named columns of text."""

import re
from collections.abc import Iterator
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers import delimited, records, sheets
from gpuburst.readers.delimited import HEAD_ROWS, Cells
from gpuburst.readers.files import open_bytes
from gpuburst.readers.items import as_strings
from gpuburst.readers.options import Reading

TITLE_ROWS = 10
NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,' \u00a0\u202f]*+([eE][-+]?\d+)?\s*")
KEY_HEADING = re.compile(r"(?i)(file|text|doc(ument)?)[ _-]?(name|id|path)?|name|id|path")
TEXT_HEADING = re.compile(
    r"(?i)(full|raw|body|review|tweet)?[ _-]?(text|content|body)|sentence|tweet|review|comment"
    r"|message|post|transcript|utterance|speech|lyrics|abstract|article"
)
WORD_HEADING = re.compile(r"(?i)(word([ _-]?form)?|token|term|type|lemma|feature|item|n-?gram)s?")


class Block(NamedTuple):
    names: list[str]
    cells: pa.Array  # column after column, as a matrix may have a million of them
    has_header: bool = True

    @property
    def height(self) -> int:
        return len(self.cells) // len(self.names)

    def column(self, index: int) -> pa.Array:
        return self.cells[index * self.height : (index + 1) * self.height]

    def rows(self, names: list[str]) -> Cells:
        """With the cells of `names`, which are empty for a column that this block lacks."""
        columns = {name: self.column(i).to_pylist() for i, name in enumerate(self.names)}
        blank = [""] * self.height
        return list(map(list, zip(*(columns.get(name, blank) for name in names), strict=True)))

    def sample(self, index: int) -> list[str]:
        """The first cells of a column that are not blank."""
        return list(filter(None, map(str.strip, self.column(index)[:HEAD_ROWS].to_pylist())))


def container_of(path: Path) -> str:
    with open_bytes(path) as stream:
        head = stream.read(256)
    if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return "sheets"
    if head.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
        return "parquet"
    is_json = re.match(rb'[\xef\xbb\xbf\xfe\xff\s]*(\[\s*)?\{\s*["}]', head.replace(b"\0", b""))
    return "json" if is_json or re.search(r"\.(nd)?jsonl?\b", path.name.lower()) else "delimited"


def _is_header(row: list[str], wanted: object) -> bool:
    """Whether a row holds a heading that tells what its column is for."""
    return not any(map(NUMBER.fullmatch, row[:2])) and any(
        cell.casefold() == str(wanted).casefold()
        or any(each.fullmatch(cell) for each in (TEXT_HEADING, WORD_HEADING, KEY_HEADING))
        for cell in row[:50]
    )


def _header(rows: Cells, wanted: object) -> tuple[int, list[str] | None, int]:
    """The index of the first row below any title, its cells if they are headings, and the width."""
    rows = [[cell.strip() for cell in row] for row in rows[: 3 * TITLE_ROWS]]
    width = delimited.usual_width([row for row in rows if any(row)])[0]
    # A title fills fewer cells than the header, in which an empty corner counts.
    filled = [any(row) + sum(map(bool, row[1:])) for row in rows]
    known = [
        i
        for i, row in enumerate(rows[:TITLE_ROWS])
        if filled[i] > max(filled[:i], default=max(filled) > 1) and _is_header(row, wanted)
    ]
    start = (known or [i for i, count in enumerate(filled) if 2 * count > max(filled)])[0]
    first, below = rows[start], rows[start + 1 :]
    if len(first) == width - 1 > 1 and all(row[-1] for row in below if len(row) == width):
        first = ["", *first]  # R gives no heading to the rows' names
    # A heading is no number, and does not come again in its column.
    is_data = any(map(NUMBER.fullmatch, first[:4])) or any(
        a == b != "" for row in below for a, b in zip(first[:4], row, strict=False)
    )
    if not known and first[0] and is_data:
        return start, None, width
    return start, first, len(first)


def _blocks(
    path: Path, batches: Iterator[Cells], wanted: object, remarks: Remarks
) -> Iterator[Block]:
    first = next((rows for rows in batches if any("".join(row).strip() for row in rows)), [])
    first += next(batches, []) if len(first) < HEAD_ROWS else []
    first = list(dropwhile(lambda row: not "".join(row).strip(), first))
    if not first:
        return
    start, header, width = _header(first, wanted)
    remarks["Left out above the table"] += filter(
        None, (" ".join(x).strip() for x in first[:start])
    )
    remarks["Read as a table with no header"] += [path.name] * (header is None)
    names, done = header or [str(number + 1) for number in range(width)], 0
    for rows in chain([first[start + bool(header) :]], batches):
        rows = [row for row in rows if row and (row[0].strip() or "".join(row).strip())]
        rows = rows[:-1] if rows[-1:] == [["```"]] else rows  # pasted from Markdown
        for index in np.flatnonzero(np.fromiter(map(len, rows), int, len(rows)) != width):
            row, place = rows[index], f"row {done + index + 1:,} of {path.name}"
            if "".join(row[width:]).strip():
                raise GpuburstError(
                    f"In {path}, row {done + index + 1:,} ({row[0][:30]!r}) has more cells than "
                    f"the {width:,} columns. Quote a cell that holds the separator."
                )
            if len(row) < width:
                remarks["Rows with cells missing at the end, read as empty"].append(place)
            rows[index] = (row + [""] * width)[:width]
        done += len(rows)
        cells = as_strings(list(chain.from_iterable(rows)))
        by_column = np.arange(len(cells)).reshape(-1, width).T.ravel()
        if rows:
            yield Block(names, cells.take(by_column), header is not None)


def read(path: Path, reading: Reading, remarks: Remarks) -> Iterator[Block]:
    container = container_of(path)
    if container == "delimited":
        rows = delimited.read(path, reading.encoding, remarks)
        yield from _blocks(path, rows, reading.column, remarks)
    elif container == "sheets":
        found = sheets.read(path)
        yield from _blocks(path, (rows for _, rows in islice(found, 1)), reading.column, remarks)
        remarks["Left out as sheets after the first"] += [name for name, _ in found]
    else:
        is_json = container == "json"
        for columns in (
            records.read_json(path, reading.encoding, remarks)
            if is_json
            else records.read_parquet(path)
        ):
            if columns:
                yield Block(list(columns), pa.concat_arrays(list(columns.values())))


def head(path: Path, reading: Reading) -> Block | None:
    """The first rows, which tell what the table holds. Faults in them are left for its reader."""
    if container_of(path) != "delimited":
        return next(read(path, reading, Remarks()), None)
    rows = delimited.head(path, reading.encoding)[1]
    width = delimited.usual_width(rows)[0]
    rows = [row[:width] for row in rows]
    try:
        return next(_blocks(path, iter([rows]), reading.column, Remarks()), None)
    except GpuburstError:
        return None
