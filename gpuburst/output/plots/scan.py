"""Plots along a sequence."""

from typing import Any

import pandas as pd

from gpuburst.output.plots.style import BLUE, GREY, ORANGE, new_axes, plain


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
