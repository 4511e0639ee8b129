"""A few rows of a table as text for reading, within a terminal's width."""

from dataclasses import dataclass

import pandas as pd
from rich.cells import cell_len, set_cell_size

from gpuburst.core.wording import harmless, rounded

GAP = "  "
NARROWEST_TEXT = 12
LEFT_CONTEXT = "left"  # of a concordance: it ends at the word, and is cut at its start
CONTEXTS = (LEFT_CONTEXT, "right")


@dataclass
class Column:
    name: str
    cells: list[str]
    is_number: bool

    @property
    def is_flush_right(self) -> bool:
        return self.is_number or self.name == LEFT_CONTEXT


def readable(frame: pd.DataFrame) -> list[Column]:
    return [
        Column(
            str(name), [_cell(value) for value in values.astype(object)], values.dtype.kind in "iuf"
        )
        for name, values in frame.items()
    ]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, int | float):
        return rounded(value)
    return harmless(str(value)).replace("\n", " ")


def _heading(name: str, width: int) -> tuple[str, str]:
    """On two lines if it is too wide, split at the underscore nearest its middle."""
    cuts = [place + 1 for place, letter in enumerate(name) if letter == "_"]
    if len(name) <= width or not cuts:
        return "", name
    cut = min(cuts, key=lambda cut: max(cut, len(name) - cut))
    return name[:cut], name[cut:]


def _widths(columns: list[Column], room: int) -> list[int]:
    """Headings fold first, and then the widest texts are cut, contexts last. A number never is."""
    content = [max(map(cell_len, column.cells), default=0) for column in columns]
    widths = [max(size, len(c.name)) for size, c in zip(content, columns, strict=True)]
    folded = [max(map(len, _heading(column.name, 0))) for column in columns]
    for cut in (False, True):
        least = [
            max(heading, min(size, NARROWEST_TEXT) if cut and not column.is_number else size)
            for column, heading, size in zip(columns, folded, content, strict=True)
        ]
        for _ in range(sum(widths) + len(GAP) * (len(widths) - 1) - room):
            loose = [i for i, width in enumerate(widths) if width > least[i]]
            if not loose:
                break
            widths[max(loose, key=lambda i: (columns[i].name not in CONTEXTS, widths[i]))] -= 1
    return widths


def _fitted(cell: str, column: Column, width: int) -> str:
    if cell_len(cell) > width:
        step = -1 if column.name == LEFT_CONTEXT else 1
        cell = (set_cell_size(cell[::step], width - 1) + "…")[::step]
    padding = " " * (width - cell_len(cell))
    return padding + cell if column.is_flush_right else cell + padding


def as_lines(frame: pd.DataFrame, room: int) -> tuple[list[str], int]:
    """The lines, and how many columns they hold: the last are left out if need be."""
    columns = readable(frame)
    while sum(widths := _widths(columns, room)) + len(GAP) * (len(widths) - 1) > room:
        if len(columns) == 1:
            break
        columns.pop()
    cells = [
        [_fitted(cell, column, width) for cell in (*_heading(column.name, width), *column.cells)]
        for column, width in zip(columns, widths, strict=True)
    ]
    first, *lines = (GAP.join(row).rstrip() for row in zip(*cells, strict=True))
    return [first] * bool(first) + lines, len(columns)
