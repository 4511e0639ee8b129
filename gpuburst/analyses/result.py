"""What every verb returns."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from gpuburst.core.arrays import Array
from gpuburst.core.atomic import built_aside
from gpuburst.core.errors import GpuburstError, GpuburstWarning
from gpuburst.output.tables import TABLE_WRITERS
from gpuburst.readers.options import PathLike

PLOT_ENDINGS = (".png", ".svg", ".pdf")
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def check_destination(path: PathLike, endings: Collection[str]) -> Path:
    path = Path(path).expanduser()
    if path.suffix.lower() not in endings:
        raise GpuburstError(f"Cannot tell the format of {path}. End it in {', '.join(endings)}.")
    if not path.parent.is_dir():
        raise GpuburstError(f"Cannot write {path}: there is no folder {path.parent}.")
    return path


def strings(values: Any, chosen: Array) -> Any:
    """A column of text, made without a Python object for each row."""
    values = values if isinstance(values, pa.Array) else pa.array(values, pa.large_string())
    return pd.arrays.ArrowStringArray(values.take(chosen), dtype=TEXT)


def warn(message: str) -> str:
    """Warn the caller, and return the same words as a line for the summary."""
    warnings.warn(message, GpuburstWarning, stacklevel=3)
    return f"Warning: {message}"


@dataclass(repr=False, eq=False)
class Result(ABC):
    table: pd.DataFrame
    settings: dict[str, Any]
    summary: list[str]  # the findings, and what was left out, in sentences
    sources: list[Path]

    writers: ClassVar[dict[str, Callable[[pd.DataFrame, BinaryIO], None]]] = TABLE_WRITERS
    glance: ClassVar[tuple[str, ...]] = ()  # the columns that fit a terminal; all, if empty

    @abstractmethod
    def plot(self, ax: Any = None) -> Any:
        """Draw on matplotlib axes, or on new ones, and return them."""

    def save(self, path: PathLike) -> None:
        """Write the table or the plot, by the file's ending. It appears whole or not at all."""
        path = self.check_output(path, [*self.writers, *PLOT_ENDINGS])
        with built_aside(path) as draft, draft.open("wb") as file:
            if path.suffix.lower() in self.writers:
                self.writers[path.suffix.lower()](self.table, file)
            else:
                import matplotlib.pyplot as plt

                figure = self.plot().figure
                figure.savefig(file, format=path.suffix.lower()[1:], dpi=200)
                plt.close(figure)

    def check_output(self, path: PathLike, endings: Collection[str]) -> Path:
        path = check_destination(path, endings)
        if path.exists() and any(each.exists() and path.samefile(each) for each in self.sources):
            raise GpuburstError(
                f"{path} is an input, and will not be overwritten. Use another name."
            )
        return path

    def __repr__(self) -> str:
        return "\n".join([*self.summary, "", repr(self.table[list(self.glance or self.table)])])
