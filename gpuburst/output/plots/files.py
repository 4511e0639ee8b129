"""Figures as files for a paper. The same figure gives the same bytes."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from gpuburst.core.errors import GpuburstWarning
from gpuburst.output.plots.fonts import is_all_truetype

PLOT_ENDINGS = (".png", ".svg", ".pdf")
DOTS_PER_INCH = 300
UNDATED = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@contextmanager
def without_glyph_warnings() -> Iterator[None]:
    """matplotlib warns for each letter and each drawing. `fonts.warn_of_missing` does so once."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from")
        yield


def write_figure(figure: Any, file: BinaryIO, ending: str, dpi: int = DOTS_PER_INCH) -> None:
    import matplotlib

    style: dict[Any, Any] = {
        "svg.fonttype": "none",
        "svg.hashsalt": "gpuburst",
        # Many journals refuse Type 3, matplotlib's default.
        "pdf.fonttype": 42 if ending == ".pdf" and is_all_truetype(figure) else 3,
    }
    with without_glyph_warnings(), matplotlib.rc_context(style):
        figure.savefig(file, format=ending[1:], dpi=dpi, metadata=UNDATED[ending])


def write_plot(
    draw: Callable[[], Any], file: BinaryIO, ending: str, dpi: int = DOTS_PER_INCH
) -> None:
    """`draw` returns axes on a new figure."""
    import matplotlib.pyplot as plt

    with without_glyph_warnings(), plt.ioff():
        if ending == ".svg":  # its text stays text, in the fonts of whoever views it
            warnings.filterwarnings("ignore", "No installed font", GpuburstWarning)
        figure = draw().figure
    try:
        write_figure(figure, file, ending, dpi)
    finally:
        plt.close(figure)
