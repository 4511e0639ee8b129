"""A table in which each row is a text. Its other columns are the metadata."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers import tables
from gpuburst.readers.columns import choose_column
from gpuburst.readers.contents import headed, is_numeric, is_prose
from gpuburst.readers.items import Items, Rows, numbered
from gpuburst.readers.limits import check_fields
from gpuburst.readers.options import Reading
from gpuburst.readers.tables import KEY_HEADING, TEXT_HEADING, Block


def _text_column(path: Path, block: Block, wanted: object, remarks: Remarks) -> int:
    if wanted is not None:
        return choose_column(path, block.names, None, wanted, remarks)
    prose = [i for i in range(len(block.names)) if is_prose(block, i)]
    named = [i for i in headed(block, TEXT_HEADING) if not is_numeric(block, i)]
    plain = [i for i in named if block.names[i].lower() == "text"]
    found = (
        [i for i in plain if i in prose]
        or [i for i in named if i in prose]
        or plain
        or named
        or prose
    )
    if len(found) != 1 and len(block.names) > 1:
        raise GpuburstError(
            f"It is not clear which column of {path} holds the texts. Give --column one of "
            f"{listed([block.names[i] for i in found] or block.names, 20)}."
        )
    (column,) = found or [0]
    if block.names[column] not in (noted := remarks["Read as the column of texts"]):
        noted.append(block.names[column])
    return column


def named_columns(block: Block, columns: list[int]) -> dict[str, pa.Array]:
    """Columns as metadata. One with no name of its own is numbered, or left out if it is empty."""
    check_fields(len(columns))
    fields: dict[str, pa.Array] = {}
    for index in columns:
        name, cells = block.names[index], pc.utf8_trim_whitespace(block.column(index))
        if name or pc.any(pc.not_equal(cells, "")).as_py():
            fields[name if name and name not in fields else f"column {index + 1}"] = cells
    return fields


def read(path: Path, reading: Reading, remarks: Remarks) -> Items:
    name, key, done = None, None, 0
    for block in tables.read(path, reading, remarks):
        check_fields(len(block.names))
        if name is None:
            column = _text_column(path, block, reading.column, remarks)
            name, names = block.names[column], block.names
            keys = (i for i in headed(block, KEY_HEADING) if i != column)
            key = next(
                (names[i] for i in keys if len(block.column(i).unique()) == block.height), None
            )
        elif block.names != names:  # JSON's keys can change from line to line
            column, names = block.names.index(name) if name in block.names else -1, block.names
        fields = named_columns(block, [i for i in range(len(names)) if i != column])
        labels = numbered(done + 1, block.height)
        if key in fields:
            labels = pc.if_else(pc.equal(fields[key], ""), labels, fields[key])
        texts = block.column(column).to_pylist() if column >= 0 else [""] * block.height
        yield Rows(texts, labels, fields)
        done += block.height
