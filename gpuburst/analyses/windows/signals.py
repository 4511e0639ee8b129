"""What a statistic is computed on: events, numbers or tokens, from a store or from memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from gpuburst.core.arrays import Array, ceil_div, offsets_of
from gpuburst.core.intervals import lengths_of
from gpuburst.store.base import Indicator

Statistic: TypeAlias = str | Callable[..., Any]

SPAN = 1 << 22  # positions that a task reads at a time, beyond one window


@dataclass(frozen=True)
class Signal:
    read: Callable[[int, int], Array]  # the values from one position to another
    stretches: Array
    read_words: Callable[[int, int], Array] | None = None  # the same as bits, for an event

    @classmethod
    def of_event(cls, indicator: Indicator, stretches: Array) -> "Signal":
        def read(start: int, stop: int) -> Array:
            packed = indicator.read_words(start // 64, ceil_div(stop, 64)).view(np.uint8)
            return np.unpackbits(packed, bitorder="little")[start % 64 :][: stop - start]

        return cls(read, stretches, indicator.read_words)

    def start_counts(self, longest: int) -> Array:
        """The number of valid starts in each stretch."""
        return np.maximum(lengths_of(self.stretches) - longest + 1, 0)

    def starts(self, longest: int, ranks: Array) -> Array:
        """The positions of valid starts, given their ranks among all of them."""
        before = offsets_of(self.start_counts(longest))
        stretch = before.searchsorted(ranks, "right") - 1
        return self.stretches[stretch, 0] + ranks - before[stretch]

    def only(self, chosen: Any) -> "Signal":
        return replace(self, stretches=self.stretches[chosen])


def count_starts(signals: list[Signal], longest: int) -> int:
    return sum(int(signal.start_counts(longest).sum()) for signal in signals)


def nearby(starts: Array, span: int, most: int) -> Iterator[slice]:
    """Cut ascending positions into runs of at most `most`, each within one span."""
    first = 0
    while first < len(starts):
        stop = min(int(starts.searchsorted(starts[first] + span)), first + most)
        yield slice(first, stop)
        first = stop
