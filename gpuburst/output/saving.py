"""Any table or figure to a file that appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from gpuburst.core.atomic import built_aside
from gpuburst.core.paths import PathLike, check_destination
from gpuburst.output.plots.files import PLOT_ENDINGS, write_figure
from gpuburst.output.plots.fonts import cover_scripts, warn_of_missing
from gpuburst.output.tables import TABLE_WRITERS


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    with built_aside(path) as draft, draft.open("wb") as file:
        yield file


def save_table(table: pd.DataFrame, path: PathLike, *, force: bool = False) -> None:
    """Write a table as a result's `.save` would. An index with a name becomes the first columns."""
    path = check_destination(path, TABLE_WRITERS, force)
    with new_file(path) as file:
        TABLE_WRITERS[path.suffix.lower()](table.reset_index(drop=not any(table.index.names)), file)


def save_figure(figure: Any, path: PathLike, *, force: bool = False) -> None:
    """Write a matplotlib figure as a result's `.save` would, with fonts for any script."""
    path = check_destination(path, PLOT_ENDINGS, force)
    missing = cover_scripts(figure)
    if path.suffix.lower() != ".svg":
        warn_of_missing(missing)
    with new_file(path) as file:
        write_figure(figure, file, path.suffix.lower())
