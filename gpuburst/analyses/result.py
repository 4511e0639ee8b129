"""What every verb returns."""

import functools
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from gpuburst.core.arrays import Array
from gpuburst.core.errors import check_whole, warn_caller
from gpuburst.core.paths import PathLike, check_destination, refuse_overwriting
from gpuburst.core.wording import harmless, listed
from gpuburst.output.plots.files import PLOT_ENDINGS, without_glyph_warnings, write_plot
from gpuburst.output.plots.fonts import cover_scripts, warn_of_missing
from gpuburst.output.saving import new_file, save_table
from gpuburst.output.tables import TABLE_WRITERS

if TYPE_CHECKING:
    from gpuburst.output.report.page import Contents

REPORT_ENDINGS = (".html", ".htm")
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
GLANCE_ROWS = 10


def strings(values: Any, chosen: Array) -> Any:
    """A column of text, made without a Python object for each row."""
    values = values if isinstance(values, pa.Array) else pa.array(values, pa.large_string())
    return pd.arrays.ArrowStringArray(values.take(chosen), dtype=TEXT)


def warn(message: str) -> str:
    """Warn the caller, and return the same words as a line for the summary."""
    warn_caller(message)
    return f"Warning: {message}"


def _in_any_script(plot: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(plot)
    def plot_with_fonts(*args: Any, **options: Any) -> Any:
        with without_glyph_warnings():
            ax = plot(*args, **options)
        warn_of_missing(cover_scripts(ax.figure))
        return ax

    return plot_with_fonts


@dataclass(repr=False, eq=False)
class Result(ABC):
    """A subclass's name titles its report, and the first line of its docstring heads the table."""

    table: pd.DataFrame
    settings: dict[str, Any]
    summary: list[str]  # the findings, and what was left out, in sentences
    sources: list[Path]

    writers: ClassVar[dict[str, Callable[[pd.DataFrame, BinaryIO], None]]] = TABLE_WRITERS
    glance: ClassVar[tuple[str, ...]] = ()  # the columns that fit a terminal; all, if empty
    plot_kinds: ClassVar[Collection[str]] = ()
    plot_kind: str | None = field(default=None, kw_only=True)  # the one that `save` draws

    def __init_subclass__(cls) -> None:
        if "plot" in vars(cls):
            cls.plot = _in_any_script(cls.plot)  # type: ignore[method-assign]

    @abstractmethod
    def plot(self, ax: Any = None) -> Any:
        """Draw on matplotlib axes, or on new ones, and return them."""

    def gallery(self) -> dict[str, Callable[[], Any]]:
        """The plots of the report, by caption. Each draws a new figure, and returns its axes."""
        return {"": self.plot}

    def save(self, path: PathLike, *, top: int | None = None, force: bool = False) -> None:
        """Write the table, the plot or the report, by the file's ending.

        The file appears whole or not at all. `top` keeps the table's first rows, and `force`
        replaces a write-protected file.
        """
        top = None if top is None else check_whole("--top", top, 0)
        path = self.check_output(path, [*self.writers, *PLOT_ENDINGS, *REPORT_ENDINGS], force)
        ending = path.suffix.lower()
        with new_file(path) as file:
            if ending in PLOT_ENDINGS:
                write_plot(self.plot, file, ending)
            elif ending in REPORT_ENDINGS:
                from gpuburst.output.report.page import write_page

                write_page(self._contents(), self.gallery(), file, top)
            else:
                self.writers[ending](self.table.iloc[:top], file)

    def save_table(self, table: pd.DataFrame, path: PathLike, force: bool = False) -> None:
        """Write a further table of this result, with the care of `save`."""
        save_table(table, self.check_output(path, TABLE_WRITERS, force), force=force)

    def check_output(self, path: PathLike, endings: Collection[str], force: bool = False) -> Path:
        path = check_destination(path, endings, force)
        refuse_overwriting(path, self.sources)
        return path

    def first_rows(self, count: int) -> pd.DataFrame:
        return self.table.iloc[:count][list(self.glance or self.table)]

    def as_text(self, rows: int) -> tuple[list[str], str]:
        """The first rows within the terminal's width, and a sentence on what that leaves out."""
        from gpuburst.output.glance import as_lines

        first = self.first_rows(rows)
        lines, columns = as_lines(first, shutil.get_terminal_size().columns)
        part = f" and {columns} of {self.table.shape[1]} columns" * (columns < self.table.shape[1])
        return lines, f"Shown: {len(first):,} of {len(self.table):,} rows{part}."

    def _contents(self) -> "Contents":
        from gpuburst.output.report.page import Contents

        named = self.settings.get("input") or listed([path.name for path in self.sources], 3)
        title = type(self).__name__ + f": {named}" * bool(named)
        rows_are = (type(self).__doc__ or "").partition("\n")[0]
        return Contents(title, rows_are, self.summary, self.settings, self.table, self.glance)

    def __repr__(self) -> str:
        lines, shown = self.as_text(GLANCE_ROWS)
        return "\n".join(
            [*map(harmless, self.summary), "", *lines, f"{shown} .table has them all."]
        )

    def _repr_html_(self) -> str:
        from gpuburst.output.report.page import notebook_html

        return notebook_html(self._contents(), self.first_rows(GLANCE_ROWS))
