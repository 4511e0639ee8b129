"""Tables whose columns have names of their own: JSON Lines, JSON arrays and Parquet."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers.files import PIECE_BYTES, read_lines
from gpuburst.readers.items import as_strings
from gpuburst.readers.limits import check_expansion, check_fields, check_tree

HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")  # what is left of an emoji that was cut
# Numbers stay as they are written, so a long id loses no digit.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)

Columns = dict[str, pa.Array]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _strings(values: list[Any]) -> pa.Array:
    try:
        return as_strings(values).fill_null("")
    except (pa.ArrowException, TypeError, UnicodeError):
        return as_strings([HALF_CHARACTER.sub("\ufffd", _text(value)) for value in values])


def _columns(records: list[Any], prefix: str = "") -> Columns:
    """An inner object gives columns such as `user.name`."""
    columns: Columns = {}
    keys = dict.fromkeys(chain.from_iterable(records))
    check_fields(len(keys))
    for key in keys:
        values, name = [x.get(key) for x in records], prefix + HALF_CHARACTER.sub("\ufffd", key)
        if set(map(type, values)) - {type(None)} == {dict}:
            columns |= _columns([value or {} for value in values], f"{name}.")
        else:
            columns[name] = _strings(values)
        check_fields(len(columns))
    return columns


def _objects(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[list[Any]]:
    pieces, done = read_lines(path, encoding, remarks), 0
    try:
        for piece in pieces:
            if not done and piece.lstrip().startswith("["):
                for more in pieces:
                    check_tree(path, len(piece := piece + more))
                yield DECODER.decode(piece)
                return
            records, lines = [], piece[:-1].split("\n")
            with suppress(json.JSONDecodeError):  # one call is fast, but cannot name a line
                records = DECODER.decode(f"[{','.join(lines)}]")
            if len(records) == len(lines):
                done += len(lines)
                lines = []
            else:
                records = []
            for line in lines:
                if line.strip():
                    records.append(DECODER.decode(line))
                done += 1
            yield records
    except json.JSONDecodeError as error:
        raise GpuburstError(
            f"{path}, line {done + error.lineno}: this is not JSON ({error.msg}). "
            "Write one object on each line, or one array of objects."
        ) from error


def read_json(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[Columns]:
    try:
        for records in filter(None, _objects(path, encoding, remarks)):
            if set(map(type, records)) != {dict}:
                raise GpuburstError(f'In {path}, each record must be an object, as {{"text": …}}.')
            yield _columns(records) or {"": as_strings([""] * len(records))}
    except RecursionError as error:
        raise GpuburstError(f"{path} is nested too deeply. Flatten its records.") from error


def read_parquet(path: Path) -> Iterator[Columns]:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            size, unpacked = sum(group.total_byte_size for group in groups), 0
            check_expansion(path, size)
            rows = PIECE_BYTES * file.metadata.num_rows // max(size, 1)
            for batch in file.iter_batches(min(max(rows, 16), 1 << 15)):
                check_expansion(path, unpacked := unpacked + batch.nbytes)
                table = pa.Table.from_batches([batch])
                while any(map(pa.types.is_struct, table.schema.types)):
                    table = table.flatten()
                yield dict(zip(table.column_names, map(_cast, table.columns), strict=True))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise GpuburstError(f"Cannot read {path} as Parquet ({error}). Save it again.") from error


def _cast(column: pa.ChunkedArray) -> pa.Array:
    try:
        cells = column.combine_chunks().cast(pa.large_string()).fill_null("")
        cells.validate(full=True)
        return cells
    except pa.ArrowException:
        return _strings(list(map(_text, column.to_pylist())))
