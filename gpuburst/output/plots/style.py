"""What all plots share: colours, axes and labels."""

from typing import Any

from gpuburst.core.arrays import Array

ORANGE, BLUE, GREY = "#d55e00", "#0072b2", "#b0b0b0"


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
