"""Plots of chosen window lengths."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpuburst.core.arrays import Array
from gpuburst.output.plots.style import BLUE, GREY, new_axes, plain

MOST_ROWS = 60
MOST_LABELS = 20
WIDE_RANGE = 100  # losses that differ by a larger factor get a logarithmic axis


class Traces(NamedTuple):
    sequence: str
    statistic: str
    starts: Array
    lengths: Array
    values: Array  # starts × lengths


def _colours(count: int) -> Array:
    """From light for the shortest length to dark for the longest."""
    import matplotlib

    return matplotlib.colormaps["viridis"](np.linspace(0.8, 0, count))


def _label(frame: pd.DataFrame, name: str, event: str) -> str:
    several = [frame[key].nunique() > 1 for key in ("input", "event")]
    return plain(f"{name}, {event}" if several[0] == several[1] else (name, event)[several[1]])


def statistic_along(traces: Traces, ax: Any) -> Any:
    """The statistic along the sequence at each chosen length, at the window's centre."""
    ax = new_axes(ax, (11, 4.5))
    count = len(traces.lengths)
    styles = zip(_colours(count), np.linspace(0.6, 1.7, count), strict=True)
    for length, values, (colour, width) in zip(
        traces.lengths, traces.values.T, styles, strict=True
    ):
        ax.plot(traces.starts + length / 2, values, color=colour, lw=width, label=f"{length:,}")
    ax.set_xlabel(f"position in sequence {plain(traces.sequence)}")
    ax.set_ylabel(plain(traces.statistic))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.margins(x=0)
    legend = ax.legend(title="window", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for line in legend.get_lines():
        line.set_linewidth(2)
    return ax


def chosen_lengths(table: pd.DataFrame, ax: Any) -> Any:
    """Each choice on one logarithmic axis, above the choice with no structure."""
    order = [key for key in ("cluster",) if key in table]
    events = table["event"].factorize()[0]
    table = table.assign(order=events).sort_values(["order", *order], kind="stable")
    choices = list(table.groupby(["input", "event"], sort=False))
    rows = [(_label(table, *key), own["window"]) for key, own in choices[:MOST_ROWS]]
    baseline = choices[0][1]["baseline_window"]
    ax = new_axes(ax, (9, 1.5 + 0.28 * len(rows)))
    for place, (_, lengths) in enumerate(rows):
        ax.scatter(lengths, [place] * len(lengths), color=_colours(len(lengths)), zorder=3)
    ax.scatter(baseline, [len(rows)] * len(baseline), color=GREY, marker="s", zorder=3)
    ax.vlines(baseline, -0.5, len(rows), GREY, "dotted", linewidth=0.8)
    ax.set_yticks(range(len(rows) + 1), [*(label for label, _ in rows), "no structure"])
    ax.set(xscale="log", xlabel="window length", ylim=(len(rows) + 0.6, -0.6))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.grid(axis="y", color="#eeeeee")
    if len(choices) > MOST_ROWS:
        ax.set_title(f"the first {MOST_ROWS} of {len(choices):,} choices")
    return ax


def loss_against_k(losses: pd.DataFrame, ax: Any) -> Any:
    import matplotlib

    ax = new_axes(ax)
    choices = losses.groupby(["input", "event"], sort=False)
    palette = matplotlib.colormaps["tab10" if len(choices) <= 10 else "tab20"]
    lines = [
        ax.plot(own["k"], own["loss"], "o-", color=palette(place % palette.N))[0]
        for place, (_, own) in enumerate(choices)
    ]
    ax.set(xlabel="k, the number of lengths", ylabel="loss")
    if 0 < WIDE_RANGE * losses["loss"].min() < losses["loss"].max():
        ax.set_yscale("log")
    else:
        ax.set_ylim(bottom=0)
    ax.locator_params(axis="x", integer=True)
    if len(choices) <= MOST_LABELS:
        labels = [_label(losses, *key) for key, _ in choices]
        ax.legend(lines, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def tree(linkage: Array, names: list[str], ax: Any) -> Any:
    from scipy.cluster.hierarchy import dendrogram

    ax = new_axes(ax, (8, 1.5 + 0.28 * min(len(names), MOST_ROWS)))
    style = {"orientation": "right", "leaf_font_size": 10, "link_color_func": lambda _: BLUE}
    dendrogram(linkage, MOST_ROWS, "lastp", labels=list(map(plain, names)), ax=ax, **style)
    ax.set_xlabel("distance between scale profiles (1 is a factor of two)")
    return ax
