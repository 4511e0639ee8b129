"""Plots along a sequence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.core.intervals import union
from gpuburst.output.plots.style import BLUE, GREY, ORANGE, new_axes, plain

BINS = 1500
MOST_SEQUENCES_NAMED = 30
WIDTH, PANEL_HEIGHT = 11, 3.2
COLOURS = {"expected": "black", "high": ORANGE, "low": BLUE}
BAR = 0.035  # the height of a row of regions, as a share of the axes


@dataclass(frozen=True)
class Profile:
    """Windows of one length along joined sequences."""

    title: str
    names: Any
    offsets: Array
    stretches: Array
    centres: Array
    frequencies: Array
    levels: dict[str, Array]  # for each window: its expected frequency, and its two thresholds
    regions: Array
    is_low: Array
    peaks: Array  # the centre and frequency of each region's most extreme window


def _draw_frequency(ax: Any, profile: Profile, edges: Array, origin: int) -> None:
    """Each bin shows the mean and the range of its windows. No line crosses a gap."""
    bins = edges.searchsorted(profile.centres, "right") - 1
    heads = np.flatnonzero(np.diff(bins, prepend=-1))
    sizes = np.diff(heads, append=len(bins))
    least, most = (f.reduceat(profile.frequencies, heads) for f in (np.minimum, np.maximum))
    places, heights = profile.peaks.T
    nearest = np.maximum(edges[bins[heads]].searchsorted(places, "right") - 1, 0)
    np.minimum.at(least, nearest, heights)
    np.maximum.at(most, nearest, heights)
    stretch = profile.stretches[:, 0].searchsorted(profile.centres[heads], "right")
    is_break = (np.diff(bins[heads]) > 1) & (np.diff(stretch) > 0)

    def broken(values: Array) -> Array:
        return np.insert(values, np.flatnonzero(is_break) + 1, np.nan)

    def means(values: Array) -> Array:
        return broken(np.add.reduceat(values, heads) / sizes)

    x = means(profile.centres) - origin
    ax.fill_between(x, broken(least), broken(most), color=GREY, linewidth=0, label="range")
    ax.plot(x, means(profile.frequencies), color="#404040", linewidth=0.6, label="mean")
    for name, levels in profile.levels.items():
        if not np.isnan(levels).all():
            label = name if name == "expected" else f"{name} threshold"
            style = ":" if name == "expected" else "--"
            ax.plot(x, means(levels), style, color=COLOURS[name], linewidth=1, label=label)


def _draw_regions(ax: Any, profile: Profile, edges: Array, origin: int) -> None:
    """High regions along the top and low ones along the bottom, each at least a bin wide."""
    for name, bottom in (("high", 1 - BAR), ("low", 0)):
        own = profile.regions[profile.is_low == (name == "low")]
        first, stop = edges.searchsorted(own[:, 0], "right") - 1, edges.searchsorted(own[:, 1])
        starts, ends = edges[union(np.column_stack([first, stop]))].T
        if len(own):
            ax.broken_barh(
                np.column_stack([starts - origin, ends - starts]),
                (bottom, BAR),
                transform=ax.get_xaxis_transform(),
                facecolor=COLOURS[name],
                label=f"{name} regions ({len(own):,})",
            )


def _draw(ax: Any, profile: Profile) -> None:
    from matplotlib.ticker import StrMethodFormatter

    start, end = profile.stretches[0, 0], profile.stretches[-1, 1]
    first, last = profile.offsets.searchsorted([start, end - 1], "right") - 1
    origin, edges = profile.offsets[first], np.linspace(start, end, BINS + 1)
    _draw_frequency(ax, profile, edges, origin)
    _draw_regions(ax, profile, edges, origin)
    ax.margins(y=0.1)
    ax.set(xlim=(start - origin, end - origin), ylabel="frequency")
    ax.set_title(plain(profile.title), loc="left", fontsize=11)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    joined = f"{last - first + 1:,} sequences, joined"
    ax.set_xlabel(f"position in {plain(profile.names[first]) if first == last else joined}")
    if 0 < last - first < MOST_SEQUENCES_NAMED:
        borders = profile.offsets[first : last + 2].clip(start, end) - origin
        names = [plain(name) for name in profile.names[first : last + 1]]
        ax.vlines(borders[1:-1], 0, 1, "black", linewidth=0.4, transform=ax.get_xaxis_transform())
        ax.set_xticks((borders[:-1] + borders[1:]) / 2, names, rotation=25, ha="right", fontsize=8)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)


def frequency_panels(profiles: list[Profile], ax: Any) -> Any:
    """A panel for each profile on a new figure, or one on `ax`. Returns the first."""
    panels = [ax]
    if ax is None:
        import matplotlib.pyplot as plt

        size = WIDTH, PANEL_HEIGHT * len(profiles)
        panels = plt.subplots(len(profiles), figsize=size, layout="constrained")[0].axes
    for panel, profile in zip(panels, profiles, strict=True):
        _draw(new_axes(panel), profile)
    return panels[0]
