"""Turns a table's columns into text with Arrow, a block of rows at a time and on every core."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

BLOCK_CELLS = 1 << 16
BLOCKS_IN_MEMORY = 64


def as_arrow(frame: pd.DataFrame) -> pa.Table:
    """NaN becomes a missing value, and a column of mixed things becomes text."""
    columns = (column.infer_objects() for _, column in frame.items())
    arrays = [pa.array(each.astype("str") if each.dtype == object else each) for each in columns]
    return pa.table(arrays, names=list(map(str, frame)))


def header_of(table: pa.Table) -> pa.RecordBatch:
    return pa.record_batch([[name] for name in table.column_names], names=table.column_names)


def is_number(cells: pa.Array) -> bool:
    return pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)


def as_text(cells: pa.Array) -> pa.Array:
    """Numbers get the fewest digits that read back exactly."""
    return cells.cast(pa.string())


def joined(*parts: Any, between: str = "") -> pa.Array:
    """Row by row. A row that lacks a part is missing."""
    return pc.binary_join_element_wise(*parts, between)


def utf8(cells: pa.Array) -> pa.Buffer:
    """All cells end to end."""
    offsets = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset :]
    return cells.buffers()[2][offsets[0] : offsets[len(cells)]]


def by_blocks(table: pa.Table, convert: Callable[[pa.RecordBatch], Any]) -> Iterator[Any]:
    blocks = table.to_batches(max(1, BLOCK_CELLS // table.num_columns))
    blocks = [block for block in blocks if len(block)]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for first in range(0, len(blocks), BLOCKS_IN_MEMORY):
            yield from pool.map(convert, blocks[first : first + BLOCKS_IN_MEMORY])
