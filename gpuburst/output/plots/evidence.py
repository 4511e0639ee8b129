"""Plots of one word: its frequency by text and group, and its positions."""

from typing import Any

import numpy as np
import pandas as pd

from gpuburst.core.arrays import Array
from gpuburst.output.plots.labels import label_points
from gpuburst.output.plots.style import BLUE, DARK_GREY, ORANGE, PAGE_WIDTH, name, new_axes

COLOURS = [ORANGE, BLUE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", DARK_GREY]
MOST_GROUPS, MOST_TEXTS, MOST_NAMED = 30, 150, 40
LABELLED_TEXTS = 3
BINS = 400  # along the longest text


def _colours(by_text: pd.DataFrame) -> dict[str, str]:
    """For the largest groups, in order of name."""
    groups = sorted(by_text["group"].value_counts().index[:MOST_GROUPS])
    return {group: COLOURS[i % len(COLOURS)] for i, group in enumerate(groups)}


def _frequencies_height(by_text: pd.DataFrame) -> float:
    return 1.9 + 0.18 * len(_colours(by_text))


def _positions_height(by_text: pd.DataFrame) -> float:
    return 0.9 + 0.125 * min((by_text["count"] > 0).sum() + 1, MOST_NAMED)


def frequencies(by_text: pd.DataFrame, word: str, ax: Any) -> Any:
    """A dot for each text, and a line at each group's mean."""
    ax, colours = new_axes(ax, (PAGE_WIDTH, _frequencies_height(by_text))), _colours(by_text)
    shown = by_text[by_text["group"].isin(list(colours))].dropna()
    place = shown["group"].map({group: i for i, group in enumerate(colours)}).to_numpy(int)
    x = shown["per_million"].to_numpy()
    y = place + np.random.default_rng(0).uniform(-0.28, 0.28, len(shown))
    style = {"linewidths": 0, "alpha": 0.75, "rasterized": len(x) > 2000}
    for row, colour in enumerate(colours.values()):
        ax.scatter(x[place == row], y[place == row], 14 if len(x) < 200 else 7, colour, **style)
    means = pd.Series(x).groupby(place).mean()
    ax.vlines(means, means.index - 0.4, means.index + 0.4, "black", linewidth=1.2)
    sizes = np.bincount(place, minlength=len(colours))
    groups = [f"{name(group or 'all')} ({n:,})" for group, n in zip(colours, sizes, strict=True)]
    ax.set_yticks(range(len(colours)), groups, fontsize=9)
    ax.tick_params(axis="y", length=0)
    reach = x.max() or 1
    ax.set(xlim=(-0.015 * reach, 1.08 * reach), ylim=(len(colours) - 0.4, -0.75))
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.set_xlabel(f"“{name(word)}” per million tokens: a dot is a text, and a line their mean")
    if (everything := by_text["group"].nunique()) > len(colours):
        ax.set_title(f"the {len(colours)} largest of {everything:,} groups", fontsize=9)
    top = np.argsort(-x, kind="stable")[: min(LABELLED_TEXTS, np.count_nonzero(x))]
    label_points(ax, x, y, top, shown["text"].iloc[top].tolist())
    return ax


def _strips(shown: pd.DataFrame, occurrences: pd.DataFrame, colours: dict[str, str]) -> Array:
    """An image with a row for each text, darker where the word is denser."""
    from matplotlib.colors import to_rgba_array

    longest = shown["length"].max()
    row = shown.index.get_indexer(occurrences["row"])
    cells = (range(len(shown) + 1), np.linspace(0, longest, min(BINS, longest) + 1))
    counts = np.histogram2d(row, occurrences["position"], cells)[0]
    image = to_rgba_array(shown["group"].map(colours).tolist())[:, None].repeat(counts.shape[1], 1)
    darkest = np.quantile(counts[counts > 0], 0.9, method="lower")
    image[..., 3] = np.minimum(counts / darkest, 1) ** 0.85
    return image


def positions(by_text: pd.DataFrame, occurrences: pd.DataFrame, word: str, ax: Any) -> Any:
    """A row for each text that holds the word, marked where it occurs."""
    ax = new_axes(ax, (PAGE_WIDTH, _positions_height(by_text)))
    holding = by_text[by_text["count"] > 0]
    shown = holding.nlargest(MOST_TEXTS, "count")
    shown = shown.sort_values(["group", "per_million"], ascending=[True, False])
    colours = dict.fromkeys(shown["group"], DARK_GREY) | _colours(by_text)
    rows, longest = np.arange(len(shown)), shown["length"].max()
    ax.barh(rows, shown["length"], 1, color="#f0f0f0", zorder=0)
    extent = (0, longest, len(shown) - 0.5, -0.5)
    image = _strips(shown, occurrences, colours)
    ax.imshow(image, aspect="auto", interpolation="nearest", extent=extent)
    ax.hlines(rows[1:] - 0.5, 0, longest, "white", linewidth=min(1.5, 50 / len(shown)))
    groups = pd.Series(rows).groupby(shown["group"].to_numpy()).agg(["min", "mean", "size"])
    ax.hlines(groups["min"][1:] - 0.5, 0, longest, DARK_GREY, linewidth=0.4)
    if len(shown) <= MOST_NAMED:
        ax.set_yticks(rows, map(name, shown["text"]), fontsize=7.5)
    else:
        legible = groups[groups["size"] * MOST_NAMED > 0.7 * len(shown)]
        ax.set_yticks(legible["mean"], map(name, legible.index), fontsize=9)
    ax.tick_params(axis="y", length=0)
    ax.xaxis.set_major_formatter("{x:,.10g}")
    which = "each text that holds it"
    if len(holding) > MOST_TEXTS:
        which = f"each of the {MOST_TEXTS} texts with most"
    ax.set_xlabel(f"position of “{name(word)}” in tokens" + f", in {which}" * (len(by_text) > 1))
    return ax


def both(by_text: pd.DataFrame, occurrences: pd.DataFrame, word: str) -> Any:
    """One above the other. A single text has no frequencies to compare."""
    import matplotlib.pyplot as plt

    if len(by_text) == 1:
        return positions(by_text, occurrences, word, None)
    heights = _frequencies_height(by_text) - 0.5, _positions_height(by_text) - 0.5
    size = PAGE_WIDTH, sum(heights) + 1
    _, (upper, lower) = plt.subplots(2, figsize=size, height_ratios=heights, layout="constrained")
    positions(by_text, occurrences, word, lower)
    return frequencies(by_text, word, upper)
