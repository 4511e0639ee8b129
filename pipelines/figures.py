"""The look of the studies' own figures."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator

ORANGE, BLUE, GREEN, PINK, GREY = "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#b0b0b0"
COLOURS = (BLUE, ORANGE, GREEN, PINK, "#e69f00", "#56b4e9")
DASHES = ("-", "--", ":")
MARKERS = "s^oDv"

plt.rcParams.update(
    {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "axes.prop_cycle": cycler(linestyle=DASHES) * cycler(color=COLOURS),
        "legend.frameon": False,
    }
)


def plain(text: object) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return str(text).replace("$", r"\$")


def panels(
    count: int, columns: int = 4, size: tuple[float, float] = (2.8, 2.6), **sharing: Any
) -> tuple[Figure, list[Any]]:
    columns = min(columns, count)
    rows = -(-count // columns)
    inches = max(7, size[0] * columns), size[1] * rows + 0.7
    figure, _ = plt.subplots(rows, columns, figsize=inches, layout="constrained", **sharing)
    for spare in figure.axes[count:]:
        spare.remove()
    return figure, figure.axes


def finish(figure: Figure, x: str, y: str) -> Figure:
    """Label the shared axes, and give all panels the first one's legend."""
    figure.supxlabel(x, fontsize=10)
    figure.supylabel(y, fontsize=10)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside upper center", ncols=min(6, len(labels)))
    return figure


def ranked(result: Any) -> pd.DataFrame:
    """The lengths that `gb.windows` chose, numbered from the shortest in each choice."""
    table = result.table[["input", "event", "window", "baseline_window"]]
    return table.assign(rank=table.groupby(["input", "event"]).cumcount() + 1)


def spread(lengths: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """For each rank, the median length and the range that holds nine in ten."""
    windows = lengths.groupby([*keys, "rank"], sort=False)["window"]
    shares = {"low": 0.05, "median": 0.5, "high": 0.95}
    columns = {name: windows.quantile(q, interpolation="nearest") for name, q in shares.items()}
    return pd.DataFrame(columns | {"mean": windows.mean(), "sd": windows.std()}).reset_index()


def draw_spread(ax: Any, table: pd.DataFrame, key: str) -> None:
    """A `spread`, with one place on the x axis for each value of `key`."""
    places, labels = table[key].factorize()
    for number, (rank, own) in enumerate(table.assign(place=places).groupby("rank")):
        x = own["place"] + 0.12 * (number - (table["rank"].max() - 1) / 2)
        colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
        ax.vlines(x, own["low"], own["high"], colour, linewidth=1)
        ax.plot(x, own["median"], marker, color=colour, markersize=4, label=f"length {rank}")
    names = [plain(label) for label in labels]
    ax.set_xticks(np.arange(len(names)), names, rotation=90 * (len("".join(names)) > 60))
    ax.set(yscale="log", xlim=(-0.6, len(names) - 0.4))
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.yaxis.set_major_formatter("{x:,g}")
    ax.yaxis.set_minor_formatter("")
