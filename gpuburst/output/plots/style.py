"""What all plots share: colours, axes and users' text."""

from typing import Any

from gpuburst.core.wording import harmless

ORANGE, BLUE, GREY = "#d55e00", "#0072b2", "#b0b0b0"  # told apart by colour-blind readers too
DARK_GREY = "#595959"
PAGE_WIDTH = 7  # inches: both columns of a journal's page
LONGEST_NAME = 28


def new_axes(ax: Any, size: tuple[float, float] = (PAGE_WIDTH, 5)) -> Any:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(text: object, longest: int = 100) -> str:
    """A user's text, which matplotlib must not read as mathematics. A long one loses its middle."""
    shown, half = harmless(str(text)), longest // 2
    if len(shown) > longest:
        shown = f"{shown[:half]}…{shown[1 - half :]}"
    return shown.replace("$", r"\$")


def name(text: object) -> str:
    """The same, for a tick or a point."""
    return plain(text, LONGEST_NAME)
