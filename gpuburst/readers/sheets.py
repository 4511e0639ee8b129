"""Sheets of xlsx, xls and ods files, with every cell as text."""

import datetime
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gpuburst.core.errors import GpuburstError
from gpuburst.readers.limits import check_expansion


def _text(cell: object) -> str:
    """A sheet holds the year 1891 as 1891.0, and a day as its midnight."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)


def _cells(sheet: Any) -> list[list[Any]]:
    """A cell that is merged over several rows stands in each."""
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first >= top and rows and 0 <= column - left < len(rows[0]):
            for row in rows[first - top : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows


def read(path: Path) -> Iterator[tuple[str, list[list[str]]]]:
    """The name and the rows of each sheet that has any."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_expansion(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for name in workbook.sheet_names:
                cells = _cells(workbook.get_sheet_by_name(name, load_merged_cells=True))
                if rows := [list(map(_text, row)) for row in cells if row.count("") < len(row)]:
                    yield name, rows
    except (CalamineError, zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise GpuburstError(
            f"Cannot read {path} as a spreadsheet ({error}). Save it again as xlsx or CSV."
        ) from error
