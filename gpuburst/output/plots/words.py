"""Plots of words."""

from typing import Any

import numpy as np
import pandas as pd

from gpuburst.output.plots.style import BLUE, GREY, ORANGE, label_points, new_axes, plain

MOST_LABELS = 24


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


def burstiness_by_frequency(table: pd.DataFrame, ax: Any) -> Any:
    """β against the count, or DPnorm where there is no β. The extremes are labelled."""
    ax, has_beta = new_axes(ax), table["beta"].notna().any()
    shown = table.dropna(subset=(measure := "beta" if has_beta else "dp_norm"))
    x, y = shown["count"].to_numpy(), shown[measure].to_numpy()
    ax.scatter(x, y, 6 if len(x) > 100 else 20, BLUE, alpha=0.4, linewidths=0, rasterized=True)
    ax.set(xscale="log", xlabel="count", ylabel="DPnorm")
    if has_beta:
        ax.axhline(1, color=GREY, linewidth=0.8)
        ax.set(yscale="log", ylabel="Weibull shape β (1 is random, lower is burstier)")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(lambda value, _: f"{value:g}" * (f"{value:e}"[0] in "25"))
    bands = pd.Series(y).groupby(np.log2(x).astype(int))
    named = (
        np.concatenate([bands.idxmin(), bands.idxmax()]).astype(int)
        if len(x) > MOST_LABELS
        else np.arange(len(x))
    )
    named = np.unique(named)
    label_points(ax, shown["word"].iloc[named].tolist(), x[named], y[named])
    return ax
