"""Draws the results' tables."""

from typing import Any

import numpy as np
import pandas as pd

from gpuburst.core.arrays import Array

ORANGE, BLUE, GREY = "#d55e00", "#0072b2", "#b0b0b0"
MOST_LABELS = 24


def new_axes(ax: Any, size: tuple[float, float] = (8, 5.5)) -> Any:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(text: object) -> str:
    """Keep matplotlib from reading a user's text as mathematics."""
    return str(text).replace("$", r"\$")


def label_points(ax: Any, words: list[str], x: Array, y: Array) -> None:
    """Label points in order, each at the nearest free spot. One with no such spot goes without."""
    ax.figure.draw_without_rendering()
    taken = [ax.get_legend().get_window_extent()] if ax.get_legend() else []
    line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 2}
    spots = [(dx, dy) for dy in (4, -12, 15, -23, 26, -34, 37, -45) for dx in (4, -4)]
    for word, *point in zip(words, x, y, strict=True):
        for dx, dy in spots:
            options = {"textcoords": "offset points", "ha": "left" if dx > 0 else "right"}
            label = ax.annotate(plain(word), point, (dx, dy), fontsize=8, **options)
            box = label.get_window_extent().padded(1)
            if all(ax.bbox.contains(*p) for p in box.corners()) and not box.count_overlaps(taken):
                taken.append(box)
                ax.annotate("", point, (dx, dy + 3), textcoords="offset points", arrowprops=line)
                break
            label.remove()


def volcano(table: pd.DataFrame, groups: list[str], ax: Any) -> Any:
    """Effect against significance, with the top words labelled."""
    ax = new_axes(ax)
    x, y = table["log_ratio"].to_numpy(), -np.log10(np.maximum(table["p"].to_numpy(), 1e-300))
    significant = table["significant"].to_numpy()
    kinds = [(~significant, GREY, "not significant")] + [
        (significant & (table["favours"] == name).to_numpy(), colour, f"more in {plain(name)}")
        for name, colour in zip(groups, (ORANGE, BLUE), strict=True)
    ]
    for chosen, colour, name in kinds:
        size, label = 6 if colour == GREY else 16, f"{name} ({chosen.sum():,})"
        ax.scatter(x[chosen], y[chosen], size, colour, linewidths=0, label=label, rasterized=True)
    ax.set_xlabel(f"log₂ of the rate in {plain(groups[0])} over the rate in {plain(groups[1])}")
    ax.set_ylabel("\N{MINUS SIGN}log₁₀ p")
    ax.set_ylim(0, 1.15 * max(y.max(), 1))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    label_points(ax, table["word"].head(MOST_LABELS).tolist(), x[:MOST_LABELS], y[:MOST_LABELS])
    return ax


def region_peaks(regions: pd.DataFrame, ax: Any) -> Any:
    """The regions of the first sequence that has any, each at the frequency of its peak."""
    ax = new_axes(ax, (10, 3.5))
    keys = ["input", "sequence", "event", "window"]
    for (_, sequence, event, window), shown in list(regions.groupby(keys, sort=False))[:1]:
        ax.axhline(shown["expected"].iloc[0] / window, color=GREY, label="expected")
        for direction, colour in (("high", ORANGE), ("low", BLUE)):
            own = shown[shown["direction"] == direction]
            height = own["peak_count"] / window
            ax.hlines(height, own["start"], own["end"], colour, capstyle="round", label=direction)
        ax.set_xlabel(f"position in {plain(sequence)}")
        ax.set_ylabel(f"peak frequency of {plain(event)} in {window:,}")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return ax
