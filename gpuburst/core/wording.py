"""Phrases that messages and summaries share."""

from collections import defaultdict
from collections.abc import Collection
from itertools import islice
from numbers import Integral

# Not printable to Python, but part of ordinary writing: joiners, and wide or unbreakable spaces.
ORDINARY = "\n\u200c\u200d\u00a0\u202f\u3000"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Collection[object], most: int = 8) -> str:
    shown = ", ".join(map(str, islice(names, most)))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def note(heading: str, names: Collection[object]) -> list[str]:
    """A summary line that counts and names things, or no line when there are none."""
    return [f"{heading} ({len(names):,}): {listed(names)}."] if len(names) else []


def harmless(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(c if c.isprintable() or c in ORDINARY else repr(c)[1:-1] for c in text)


def rounded(number: float) -> str:
    """A number for reading.

    >>> [rounded(x) for x in (12345, 12345.678, 0.012345, 1.2345e-7)]
    ['12,345', '12,345.7', '0.0123', '1.23e-07']
    """
    if isinstance(number, Integral):
        return f"{number:,}"
    return f"{number:,.1f}" if 100 <= abs(number) < 1e15 else f"{number:#.3g}"


class Remarks(defaultdict[str, list[str]]):
    """What was left out or changed while reading: names, under a heading for each reason."""

    def __init__(self) -> None:
        super().__init__(list)

    def lines(self) -> list[str]:
        return [line for heading, names in self.items() for line in note(heading, names)]
