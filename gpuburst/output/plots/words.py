"""Plots of words."""

from typing import Any

import numpy as np
import pandas as pd

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.output.plots.labels import label_points
from gpuburst.output.plots.style import BLUE, DARK_GREY, GREY, ORANGE, PAGE_WIDTH, name, new_axes

LABELS_A_SIDE, LARGEST_EFFECTS = 11, 3
FIRST_ALWAYS = 14  # so many may be labelled though they are not significant
MOST_LABELS = 30
MOST_VECTOR_POINTS = 2000  # more would make a slow PDF, so they become an image within it
EFFECTS_A_SIDE = 15
WORDS_FOR_MEDIAN = 20


def _dots(ax: Any, x: Array, y: Array, colour: str, size: float, **style: Any) -> None:
    """The more there are, the smaller and fainter, so that their density shows."""
    crowding = max(1, len(x) / 300) ** -0.25
    style |= {"alpha": max(crowding**0.7, 0.3), "rasterized": len(x) > MOST_VECTOR_POINTS}
    ax.scatter(x, y, size * crowding, colour, linewidths=0, **style)


def _legend(ax: Any) -> None:
    """Above the axes, in one row if that fits."""
    style = {"frameon": False, "fontsize": 8.5, "handletextpad": 0.4, "columnspacing": 1}
    for columns in (4, 2, 1):
        legend = ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns, **style)
        if legend.get_window_extent().width < 1.15 * ax.bbox.width:  # the layout widens the axes
            break
    for handle in legend.legend_handles:
        handle.set_alpha(1)
        if hasattr(handle, "set_sizes"):
            handle.set_sizes([20])


def _top_words(x: Array, significant: Array) -> Array:
    """On each side: the first in the table, and the significant ones with the largest effects."""
    chosen = []
    is_worthy = significant | (np.arange(len(x)) < FIRST_ALWAYS)
    for side in (x >= 0, x < 0):
        found = np.flatnonzero(side & significant)
        chosen += [np.flatnonzero(side & is_worthy)[:LABELS_A_SIDE]]
        chosen += [found[np.argsort(-abs(x[found]), kind="stable")[:LARGEST_EFFECTS]]]
    return np.unique(np.concatenate(chosen))


def _kinds(table: pd.DataFrame, groups: list[str]) -> list[tuple[Array, str, str]]:
    """The rows that have each colour, and what it means."""
    significant, in_a = table["significant"].to_numpy(), (table["favours"] == groups[0]).to_numpy()
    return [
        (significant & ~in_a, BLUE, f"more in {name(groups[1])}"),
        (~significant, GREY, "not significant"),
        (significant & in_a, ORANGE, f"more in {name(groups[0])}"),
    ]


def volcano(table: pd.DataFrame, groups: list[str], ax: Any) -> Any:
    """Effect against the size of z, with the top words labelled."""
    ax, (a, b) = new_axes(ax), map(name, groups)
    x, y = table["log_ratio"].to_numpy(), table["z"].abs().to_numpy()
    significant = table["significant"].to_numpy()
    y = np.minimum(y, y[np.isfinite(y)].max(initial=1))  # where no text varies, z is infinite
    for own, colour, kind in _kinds(table, groups):
        label = f"{kind} ({own.sum():,})"
        _dots(ax, x[own], y[own], colour, 14, label=label, zorder=1 if colour == GREY else 2)
    ax.axvline(0, color=GREY, linewidth=0.5, zorder=0)
    reach = 1.08 * max(abs(x).max(), 0.5)
    top = 1.1 * max(y.max(), 1)
    ax.set(xlim=(-reach, reach), ylim=(-0.015 * top, top))
    ax.set_xlabel(f"log₂ of the rate in {a} over the rate in {b}")
    ax.set_ylabel("|z| (higher is clearer)")
    _legend(ax)
    named = _top_words(x, significant)
    colours = np.where(significant[named], "black", DARK_GREY)
    label_points(ax, x, y, named, table["word"].iloc[named].tolist(), colours)
    return ax


def effects(table: pd.DataFrame, groups: list[str], ax: Any) -> Any:
    """Each group's first words that have an interval, from the largest effect down."""
    shown = table.dropna(subset="log_ratio_low").groupby("favours").head(EFFECTS_A_SIDE)
    if shown.empty:
        raise GpuburstError(
            "No word has an interval to plot. Intervals are for significant words and for those "
            "that --word names, and need two texts in each group."
        )
    shown, (a, b) = shown.sort_values("log_ratio", kind="stable"), map(name, groups)
    ax, rows = new_axes(ax, (PAGE_WIDTH, 1.3 + 0.17 * len(shown))), np.arange(len(shown))
    x, ends = shown["log_ratio"].to_numpy(), shown[["log_ratio_low", "log_ratio_high"]].to_numpy()
    reach = 1.12 * max(abs(np.append(ends[np.isfinite(ends)], x)).max(), 0.5)
    low, high = ends.clip(-0.98 * reach, 0.98 * reach).T
    for own, colour, kind in _kinds(shown, groups):
        if own.any():
            ax.hlines(rows[own], low[own], high[own], colour, linewidth=1.3)
            ax.scatter(x[own], rows[own], 20, colour, label=kind, zorder=3)
        for end, is_open, marker in zip((low, high), np.isinf(ends).T & own, "<>", strict=True):
            ax.scatter(end[is_open], rows[is_open], 18, colour, marker=marker)
    ax.axvline(0, color=DARK_GREY, linewidth=0.6, zorder=0)
    ax.set_yticks(rows, map(name, shown["word"]), fontsize=8.5)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y", color="#eeeeee", linewidth=0.6)
    ax.set(xlim=(-reach, reach), ylim=(-0.8, len(shown) - 0.2), axisbelow=True)
    ax.set_xlabel(f"log₂ of the rate in {a} over the rate in {b}, with its 95% interval")
    _legend(ax)
    return ax


def _round_ticks(axis: Any, values: Array) -> None:
    """Plain numbers on a logarithmic axis, as many as its span has room for."""
    from matplotlib import ticker

    decades = np.log10(values.max() / values.min())
    if decades > 0.7:
        axis.set_major_locator(ticker.LogLocator(subs=(1,) if decades > 3 else (1, 2, 5)))
    else:
        axis.set_major_locator(ticker.MaxNLocator(6, steps=(1, 2, 5)))
    axis.set_major_formatter("{x:,.10g}")
    axis.set_minor_formatter(ticker.NullFormatter())


def burstiness_by_frequency(table: pd.DataFrame, ax: Any) -> Any:
    """β against the count, or DPnorm where there is no β. The extremes are labelled."""
    ax, has_beta = new_axes(ax), table["beta"].notna().any()
    shown = table[table["count"] > 0].dropna(subset=(measure := "beta" if has_beta else "dp_norm"))
    x, y = shown["count"].to_numpy(), shown[measure].to_numpy()
    ax.set(xlabel="count", ylabel="DPnorm (0 is even, higher is burstier)")
    if not len(x):
        ax.set_title("No word has a β or a DPnorm")
        return ax
    _dots(ax, x, y, BLUE, 16, label=f"words ({len(x):,})")
    ax.set_xscale("log")
    _round_ticks(ax.xaxis, x)
    if has_beta:
        ax.axhline(1, color=DARK_GREY, linewidth=0.7, linestyle="--", label="falling at random")
        ax.set(yscale="log", ylabel="Weibull shape β (lower is burstier)")
        _round_ticks(ax.yaxis, np.append(y, 1))
    ax.margins(0.07)
    bands = pd.DataFrame({"x": x, "y": y}).groupby(
        pd.cut(np.log(x), MOST_LABELS // 2, labels=False)
    )
    medians = bands.median()[bands.size() >= WORDS_FOR_MEDIAN]
    if len(medians) > 1:
        ax.plot(medians["x"], medians["y"], color=ORANGE, linewidth=1.4, label="median")
    _legend(ax)
    named = np.arange(len(x))
    if len(x) > MOST_LABELS:
        named = np.union1d(bands["y"].idxmin(), bands["y"].idxmax())
    label_points(ax, x, y, named, shown["word"].iloc[named].tolist())
    return ax
