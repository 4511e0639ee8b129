"""Plots of words."""

from typing import Any

import numpy as np
import pandas as pd

from gpuburst.core.arrays import Array
from gpuburst.output.plots.labels import label_points
from gpuburst.output.plots.style import BLUE, DARK_GREY, GREY, ORANGE, name, new_axes
from gpuburst.stats.sequential import ENOUGH_EXCEEDANCES

LABELS_A_SIDE, LARGEST_EFFECTS = 11, 3
FIRST_ALWAYS = 14  # so many may be labelled though they are not significant
MOST_LABELS = 30
MOST_VECTOR_POINTS = 2000  # more would make a slow PDF, so they become an image within it
SMALLEST_P = 1e-300
MOST_TIED = 5
FLOORS = (1, ENOUGH_EXCEEDANCES)  # p × (resamples + 1) is no less, if they are fixed or adapt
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


def volcano(table: pd.DataFrame, groups: list[str], ax: Any) -> Any:
    """Effect against significance, with the top words labelled."""
    ax, (a, b) = new_axes(ax), map(name, groups)
    p, significant = table["p"].to_numpy(), table["significant"].to_numpy()
    x, y = table["log_ratio"].to_numpy(), -np.log10(np.maximum(p, SMALLEST_P))
    in_a = (table["favours"] == groups[0]).to_numpy()
    kinds = [
        (significant & ~in_a, BLUE, f"more in {b}"),
        (~significant, GREY, "not significant"),
        (significant & in_a, ORANGE, f"more in {a}"),
    ]
    for own, colour, kind in kinds:
        label = f"{kind} ({own.sum():,})"
        _dots(ax, x[own], y[own], colour, 14, label=label, zorder=1 if colour == GREY else 2)
    is_flat = (y == y[0]).sum() > MOST_TIED
    if is_flat and np.isclose(p[0] * (table["resamples"].iloc[0] + 1), FLOORS).any():
        ax.axhline(y[0], color=DARK_GREY, linewidth=0.6, ls=":", label="resampling limit")
    ax.axvline(0, color=GREY, linewidth=0.5, zorder=0)
    reach = 1.08 * max(abs(x).max(), 0.5)
    # Many words may share the smallest p, and their labels then need room above them.
    top = max(np.nanmax(y), 1) * (1.28 if is_flat else 1.08)
    ax.set(xlim=(-reach, reach), ylim=(-0.015 * top, top))
    ax.set_xlabel(f"log₂ of the rate in {a} over the rate in {b}")
    ax.set_ylabel("−log₁₀ p")
    _legend(ax)
    named = _top_words(x, significant)
    colours = np.where(significant[named], "black", DARK_GREY)
    label_points(ax, x, y, named, table["word"].iloc[named].tolist(), colours)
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
