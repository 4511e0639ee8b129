"""Plots of how tests behave when nothing differs."""

from typing import Any

import numpy as np
import pandas as pd

from gpuburst.core.arrays import Array
from gpuburst.output.plots.style import BLUE, GREY, ORANGE, new_axes, plain

BARS = 20
MOST_COLUMNS = 6
DASHES = ("-", "--", ":", "-.")


def _of_all_words(histograms: pd.DataFrame) -> pd.DataFrame:
    return histograms.xs(histograms.index.get_level_values("min_count").min(), level="min_count")


def false_positives(histograms: pd.DataFrame, ax: Any) -> Any:
    """The share of p-values at or below each level. A valid test stays under the diagonal."""
    from matplotlib import colormaps

    ax, shown = new_axes(ax), _of_all_words(histograms)
    nulls, tests = (list(shown.index.unique(level)) for level in ("null", "test"))
    colours = colormaps["tab20"].colors[::2] + colormaps["tab20"].colors[1::2]  # type: ignore[attr-defined]
    ax.plot([0.001, 1], [0.001, 1], color=GREY, linewidth=4, alpha=0.5)
    for (null, test), counts in shown.iterrows():
        style = {"color": colours[tests.index(test) % 20], "ls": DASHES[nulls.index(null)]}
        label = plain(test) + f", null {null}" * (len(nulls) > 1)
        shares = counts.cumsum() / counts.sum()
        ax.plot(shares.where(shares > 0), label=label, **style)
    ax.set(xscale="log", yscale="log", xlabel="level", ylabel="share of p-values at or below it")
    ax.legend(frameon=False, fontsize=8, ncols=1 + len(shown) // 17)
    return ax


def _bars(counts: Array) -> Array:
    sums = counts.reshape(*counts.shape[:-1], BARS, -1).sum(axis=-1)
    return sums / sums.sum(axis=-1, keepdims=True)


def distribution(counts: Array, ax: Any) -> None:
    """A histogram of the p-values, beside the line that uniform ones would give."""
    shares = _bars(counts)
    colours = [ORANGE] + [GREY] * (BARS - 1)
    ax.bar(np.arange(BARS) / BARS, shares, 1 / BARS, align="edge", color=colours)
    ax.axhline(1 / BARS, color="black", linewidth=0.8, linestyle="--")
    ax.text(0.5, 0.97, f"p ≤ 0.05: {shares[0]:.1%}", transform=ax.transAxes, ha="center", va="top")
    ax.set(xlim=(0, 1), xlabel="p", xticks=[0, 0.5, 1])
    ax.yaxis.set_major_formatter("{x:.0%}")


def rejections(words: pd.DataFrame, ax: Any) -> None:
    """Each word by its count and dispersion, coloured by the test of its p-values' uniformity."""
    too_small = words["anticonservative"]
    kinds = [
        (~words["rejected"] & ~too_small, GREY, "uniformity not rejected"),
        (words["rejected"] & ~too_small, BLUE, "rejected"),
        (too_small, ORANGE, "rejected as anti-conservative"),
    ]
    style = {"marker": ".", "linestyle": "", "markeredgewidth": 0, "rasterized": True}
    for chosen, colour, label in kinds:
        x, y = words["count"][chosen], words["dp_norm"][chosen]
        ax.plot(x, y, color=colour, markersize=4 if len(words) > 200 else 10, label=label, **style)
    ax.set(xscale="log", xlabel="count", ylim=(0, 1.02))
    if words["count"].max() > 100 * words["count"].min():
        ax.minorticks_off()


def overview(histograms: pd.DataFrame, words: pd.DataFrame) -> Any:
    """Two panels for each null and test. Returns the first."""
    import matplotlib.pyplot as plt

    shown = _of_all_words(histograms)
    words = words[words["min_count"] == words["min_count"].min()]
    n_tests = len(shown.index.unique("test"))
    bands = -(-n_tests // MOST_COLUMNS)
    columns, rows = -(-n_tests // bands), 2 * bands * len(shown) // n_tests
    size = max(7, 2.3 * columns), 2.2 * rows + 0.4
    figure, axes = plt.subplots(rows, columns, figsize=size, layout="constrained", squeeze=False)
    for index, ((null, test), own) in enumerate(words.groupby(["null", "test"], sort=False)):
        band, column = divmod(index % n_tests, columns)
        row = 2 * (index // n_tests * bands + band)
        upper, lower = (new_axes(ax) for ax in axes[row : row + 2, column])
        distribution(shown.loc[null, test].to_numpy(), upper)
        rejections(own, lower)
        upper.set_title(f"{plain(test)}\nnull {null}", fontsize=10, weight="bold")
        top = 1.2 * _bars(shown.loc[null].to_numpy()).max()
        upper.set(ylim=(0, top), ylabel="share of p-values" * (column == 0))
        lower.set_ylabel("dispersion (DPnorm)" * (column == 0))
    for ax in axes.flat:
        ax.set_visible(ax.has_data())
    handles = axes[1, 0].get_lines()
    figure.legend(
        handles=handles, loc="outside lower center", ncols=3, frameon=False, markerscale=2
    )
    return axes[0, 0]
