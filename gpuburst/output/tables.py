"""Writes a table in the format that a file's ending names."""

from collections.abc import Callable
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

FORMULA_START = r"^([=+\-@\t\r])"


def write_rows(table: pa.Table, file: BinaryIO, delimiter: str, quoting: str) -> None:
    options = csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style=quoting)
    csv.write_csv(table, file, options)


def write_delimited(frame: pd.DataFrame, file: BinaryIO, delimiter: str) -> None:
    """Cells are quoted only if one of them needs it. An apostrophe disarms a would-be formula."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    quoting = "none"
    for index, field in enumerate(table.schema):
        if pa.types.is_string(field.type) or pa.types.is_large_string(field.type):
            cells = pc.replace_substring_regex(table[index], FORMULA_START, r"'\1")
            table = table.set_column(index, field, cells)
            if pc.any(pc.match_substring_regex(cells, f'["\r\n{delimiter}]')).as_py():
                quoting = "needed"
    file.write(f"{delimiter.join(table.column_names)}\n".encode())
    write_rows(table, file, delimiter, quoting)


TABLE_WRITERS: dict[str, Callable[[pd.DataFrame, BinaryIO], None]] = {
    ".tsv": lambda frame, file: write_delimited(frame, file, "\t"),
    ".csv": lambda frame, file: write_delimited(frame, file, ","),
    ".parquet": lambda frame, file: frame.to_parquet(file, index=False),
}
