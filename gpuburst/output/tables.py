"""Writes a table in the format that a file's ending names."""

from collections.abc import Callable
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from gpuburst.output.cells import as_arrow, as_text, by_blocks, header_of, is_number, joined, utf8
from gpuburst.output.xlsx import write_xlsx

FORMULA_START = r"^[=+\-@\t\r]"


def write_rows(table: pa.Table, file: BinaryIO, delimiter: str, quoting: str) -> None:
    options = csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style=quoting)
    csv.write_csv(table, file, options)


def _delimited_cells(column: pa.Array, delimiter: str) -> pa.Array:
    """An apostrophe disarms a would-be formula, and only a cell that needs quotes gets them."""
    cells = as_text(column).fill_null("")
    if is_number(column):
        return cells
    if pc.any(is_formula := pc.match_substring_regex(cells, FORMULA_START)).as_py():
        cells = pc.if_else(is_formula, joined("'", cells), cells)
    if pc.any(is_special := pc.match_substring_regex(cells, f'["\r\n;{delimiter}]')).as_py():
        cells = pc.if_else(
            is_special, joined('"', pc.replace_substring(cells, '"', '""'), '"'), cells
        )
    return cells


def write_delimited(frame: pd.DataFrame, file: BinaryIO, delimiter: str) -> None:
    def lines(block: pa.RecordBatch) -> pa.Buffer:
        *others, last = (_delimited_cells(column, delimiter) for column in block.columns)
        return utf8(joined(*others, joined(last, "\n"), between=delimiter))

    table = as_arrow(frame)
    file.write(lines(header_of(table)))
    file.writelines(by_blocks(table, lines))


TABLE_WRITERS: dict[str, Callable[[pd.DataFrame, BinaryIO], None]] = {
    ".tsv": lambda frame, file: write_delimited(frame, file, "\t"),
    ".csv": lambda frame, file: write_delimited(frame, file, ","),
    # Dictionaries would take over a third of the time, and most of these columns repeat little.
    ".parquet": lambda frame, file: frame.to_parquet(file, index=False, use_dictionary=False),
    ".xlsx": write_xlsx,
}
