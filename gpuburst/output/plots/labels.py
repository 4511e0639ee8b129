"""Labels points where that hides the least."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.output.plots.fonts import cover_scripts
from gpuburst.output.plots.style import DARK_GREY, name

# Lengths are in points, of which an inch has 72.
FONT_SIZE, PADDING = 8, 1.2
DISTANCES, DIRECTIONS = np.meshgrid(
    [6, 11, 17, 24, 32, 41], np.exp(2j * np.pi * np.arange(24) / 24)
)
STEPS = (DISTANCES * DIRECTIONS).ravel()
OFFSETS = np.column_stack([STEPS.real, STEPS.imag])  # from a point to the edge of its label
ALONG_LEADER = np.linspace(0.25, 0.95, 12)[:, None, None]
HIDING_COST, CROSSING_COST = 22, 30  # in points of distance


class _Crowd:
    """Counts the points in any box, from a table of running sums."""

    def __init__(self, points: Array, size: Array) -> None:
        self.size = size.astype(int) + 1
        counts = np.histogramdd(points, [np.arange(each + 1) for each in self.size])[0]
        self.sums = np.pad(counts.cumsum(0).cumsum(1), (1, 0))

    def within(self, low: Array, high: Array) -> Array:
        (x0, y0), (x1, y1) = (each.astype(int).clip(0, self.size).T for each in (low, high + 1))
        return self.sums[x1, y1] - self.sums[x0, y1] - self.sums[x1, y0] + self.sums[x0, y0]


def _overlap(low: Array, high: Array, boxes: Array) -> Array:
    """Whether each box from `low` to `high` meets any of `boxes`. A point is a box too."""
    meets = (low[..., None, :] <= boxes[:, 1]) & (high[..., None, :] >= boxes[:, 0])
    return np.asarray(meets.all(-1).any(-1))


def label_points(
    ax: Any, x: Array, y: Array, chosen: Array, words: Sequence[str], colours: Any = "black"
) -> None:
    """Label the `chosen` of all points, in order. One with no free spot nearby goes without."""
    style = {"textcoords": "offset points", "ha": "center", "va": "center", "fontsize": FONT_SIZE}
    labels = [
        ax.annotate(name(word), (x[i], y[i]), (0, 0), color=colour, in_layout=False, **style)
        for i, word, colour in zip(
            chosen, words, np.broadcast_to(colours, len(chosen)), strict=True
        )
    ]
    cover_scripts(ax.figure)
    ax.figure.draw_without_rendering()
    ax.autoscale(False)
    scale = 72 / ax.figure.dpi
    points = (ax.transData.transform(np.column_stack([x, y])) - ax.bbox.p0) * scale
    room = ax.bbox.size * scale
    crowd = _Crowd(points, room)
    taken = np.stack([points[chosen] - 1, points[chosen] + 1], 1)  # labelled points, then labels
    leaders = np.empty((0, 2, 2))
    for label, point in zip(labels, points[chosen], strict=True):
        half = label.get_window_extent().size * scale / 2 + PADDING
        # The leader meets the label at a side, a corner or anywhere between.
        centres = point + OFFSETS + half * (2 * OFFSETS / abs(STEPS)[:, None]).clip(-1, 1)
        low, high, leader = centres - half, centres + half, point + ALONG_LEADER * OFFSETS
        is_free = (low >= 0).all(1) & (high <= room).all(1) & ~_overlap(low, high, taken)
        is_free &= ~_overlap(low, high, leaders)
        is_free &= ~_overlap(leader, leader, taken[len(chosen) :]).any(0)
        if not is_free.any():
            label.remove()
            continue
        cost = abs(STEPS) + HIDING_COST * np.sqrt(crowd.within(low - 1, high + 1))
        cost += CROSSING_COST * _overlap(leader - 1, leader + 1, leaders).any(0)
        best = np.where(is_free, cost, np.inf).argmin()
        taken = np.concatenate([taken, [[low[best], high[best]]]])
        leaders = np.concatenate([leaders, np.stack([leader[:, best]] * 2, 1)])
        label.xyann = centres[best] - point
        label.set_bbox({"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.3})
        ax.plot(*label.xy, "o", markersize=3.6, mfc="none", mec="black", mew=0.45, zorder=3)
        line = {"arrowstyle": "-", "color": DARK_GREY, "lw": 0.4, "shrinkA": 0, "shrinkB": 1.8}
        ax.annotate("", label.xy, OFFSETS[best], arrowprops=line, in_layout=False, **style)
