"""Plots of one word: its frequency by text and group, and its positions."""

from typing import Any

import numpy as np
import pandas as pd

from gpuburst.output.plots.style import BLUE, ORANGE, label_points, new_axes, plain

COLOURS = [ORANGE, BLUE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]
MOST_TEXTS = 120  # rows in the plot of positions
MOST_GROUPS = 30


def _colours(by_text: pd.DataFrame) -> dict[str, str]:
    groups = sorted(by_text["group"].value_counts().index[:MOST_GROUPS])
    return {group: COLOURS[i % len(COLOURS)] for i, group in enumerate(groups)}


def frequencies(by_text: pd.DataFrame, word: str, ax: Any) -> Any:
    """A dot for each text, and a line at each group's mean."""
    ax, colours = new_axes(ax, (6, 5)), _colours(by_text)
    shown = by_text[by_text["group"].isin(list(colours))].dropna()
    place = shown["group"].map({group: i for i, group in enumerate(colours)}).to_numpy(float)
    x, y = (
        place + np.random.default_rng(0).uniform(-0.25, 0.25, len(shown)),
        shown["per_million"].to_numpy(),
    )
    ax.scatter(
        x, y, 14, shown["group"].map(colours).tolist(), alpha=0.7, linewidths=0, rasterized=True
    )
    means = pd.Series(y).groupby(place).mean()
    ax.hlines(means, means.index - 0.35, means.index + 0.35, "black")
    ax.set_xticks(range(len(colours)), map(plain, colours), rotation=90 if len(colours) > 4 else 0)
    ax.set_xlim(-0.6, len(colours) - 0.4)
    ax.set_ylabel(f"“{plain(word)}” per million tokens, by text")
    top = np.argsort(-y)[:3]
    label_points(ax, shown["text"].iloc[top].tolist(), x[top], y[top])
    return ax


def positions(by_text: pd.DataFrame, occurrences: pd.DataFrame, word: str, ax: Any) -> Any:
    """A row for each text that holds the word, and a tick for each occurrence."""
    ax, holding = new_axes(ax, (9, 7)), by_text[by_text["count"] > 0]
    shown = holding.nlargest(MOST_TEXTS, "count").sort_values(
        ["group", "per_million"], ascending=[True, False]
    )
    rows = pd.Series(np.arange(len(shown)), shown.index)
    ax.barh(rows, shown["length"], 0.8, color="#eeeeee")
    for group, colour in _colours(by_text).items():
        own = occurrences[occurrences["row"].isin(shown.index[shown["group"] == group])]
        y = rows[own["row"]].to_numpy()
        # One broken line draws a million ticks as fast as ten.
        ticks = np.column_stack([y - 0.4, y + 0.4, np.full(len(y), np.nan)]).ravel()
        width = float(np.clip(100 / max(1, shown["count"].median()), 0.05, 0.8))
        ax.plot(
            np.repeat(own["position"], 3),
            ticks,
            colour,
            linewidth=width,
            rasterized=True,
            solid_capstyle="butt",
        )
    ax.set_yticks(rows, map(plain, shown["text"]), fontsize=min(9, 400 / len(shown)))
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    part = f", in the {MOST_TEXTS} of {len(holding):,} texts with most" * (
        len(holding) > MOST_TEXTS
    )
    ax.set_xlabel(f"position of “{plain(word)}” in tokens{part}")
    return ax


def both(by_text: pd.DataFrame, occurrences: pd.DataFrame, word: str) -> Any:
    import matplotlib.pyplot as plt

    _, (left, right) = plt.subplots(
        1, 2, figsize=(13, 7), width_ratios=(1, 2), layout="constrained"
    )
    positions(by_text, occurrences, word, right)
    return frequencies(by_text, word, left)
