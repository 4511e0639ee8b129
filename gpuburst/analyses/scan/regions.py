"""Runs the scan's kernels over a store: regions from thresholds, and plain counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div, enumerate_runs, spans
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.bits import cumulative_sums, words_for
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.regions import (
    FIRST,
    LAST,
    PEAK_START,
    bytes_per_position,
    count_in_segments,
    find_runs,
    merge_runs,
)
from gpuburst.store.base import CHUNK_POSITIONS, Indicator

SECONDS_PER_POSITION = 1e-10
BYTES_PER_COUNT = 32
MOST_COUNTS = 1 << 20  # in one task, as they come back to the host


class Counts(NamedTuple):
    stretch: Array  # the number of each window's stretch
    starts: Array
    counts: Array


class _Part(NamedTuple):
    """The windows that start in a range. Positions count from the start of that range."""

    first_stretch: int
    bits: DeviceArray
    sums: DeviceArray
    firsts: Array  # in each stretch: where its first window starts, and how many it has
    sizes: Array


@dataclass(frozen=True, eq=False)
class Windows:
    """Windows that step from the start of each stretch. No stretch is shorter than one."""

    indicator: Indicator
    stretches: Array
    length: int
    step: int

    @cached_property
    def first_starts(self) -> Array:
        return self.stretches[:, 0].copy()

    @cached_property
    def last_starts(self) -> Array:
        return self.stretches[:, 1] - self.length

    def stretch_of(self, starts: Array) -> Array:
        return self.first_starts.searchsorted(starts, "right") - 1

    def _own(self, starts: range) -> slice:
        first = self.last_starts.searchsorted(starts.start)
        return slice(first, self.first_starts.searchsorted(starts.stop))

    def _tasks(self, engine: Engine, most: float) -> list[range]:
        """Ranges of at most `most` window starts, each of which meets a stretch."""
        most = max(64, int(most) // 64 * 64)
        grain = min(most, CHUNK_POSITIONS)
        positions = range(int(self.first_starts[0]) // grain * grain, self.last_starts[-1] + 1)
        tasks = engine.split(positions, len(positions) * SECONDS_PER_POSITION, grain, most)
        return [task for task in tasks if (own := self._own(task)).start < own.stop]

    def _load(self, device: Device, starts: range) -> _Part:
        own = self._own(starts)
        firsts = self.first_starts[own] - starts.start
        firsts[0] = max(firsts[0], firsts[0] % self.step)
        lasts = np.minimum(self.last_starts[own], starts.stop - 1) - starts.start
        sizes = np.maximum((lasts - firsts) // self.step + 1, 0)
        word, words = starts.start // 64, words_for(int(lasts[-1]) + self.length)
        bits = device.put(self.indicator.read_words(word, word + words))
        return _Part(own.start, bits, cumulative_sums(device, bits), firsts, sizes)

    def _count(self, device: Device, part: _Part, firsts: Array, sizes: Array) -> Array:
        return count_in_segments(
            device, part.bits, part.sums, firsts, sizes, self.length, self.step
        )

    def regions(
        self, engine: Engine, thresholds: Array, sample: Array
    ) -> tuple[list[Array], Array]:
        """The high and the low regions, as the rows of `kernels.regions`, among all positions.

        `thresholds` has a row for each tail and a column for each stretch. The counts of the
        windows that start at `sample` come along, as their bits are at hand.
        """

        def scan(device: Device, starts: range) -> list[Array]:
            part = self._load(device, starts)
            own = thresholds[:, part.first_stretch : part.first_stretch + len(part.sizes)]
            tails = find_runs(device, *part[1:], self.length, self.step, own)
            for runs in tails:
                runs[:, [FIRST, LAST, PEAK_START]] += starts.start
            sampled = sample[slice(*sample.searchsorted([starts.start, starts.stop]))]
            counts = self._count(device, part, sampled - starts.start, np.ones_like(sampled))
            return [*(merge_runs(runs, self.first_starts, self.length) for runs in tails), counts]

        tasks = self._tasks(engine, engine.budget / bytes_per_position(self.length))
        found = engine.map(scan, tasks, f"Scanning for {self.indicator.name}")
        *tails, counts = map(np.concatenate, zip(*found, strict=True))
        return [merge_runs(runs, self.first_starts, self.length) for runs in tails], counts

    def _counting_tasks(self, engine: Engine) -> list[range]:
        counts = min(engine.budget // BYTES_PER_COUNT, MOST_COUNTS)
        return self._tasks(engine, min(counts * self.step, 2 * engine.budget))

    def counts(self, engine: Engine) -> Iterator[Counts]:
        """The count of every window, in order and in blocks of bounded size."""

        def count(device: Device, starts: range) -> Counts:
            part = self._load(device, starts)
            stretch, place = enumerate_runs(part.sizes)
            places = starts.start + part.firsts[stretch] + place * self.step
            counts = self._count(device, part, part.firsts, part.sizes)
            return Counts(part.first_stretch + stretch, places, counts)

        tasks = self._counting_tasks(engine)
        for batch in spans(0, len(tasks), len(engine.devices)):
            blocks = engine.map(count, tasks[batch.start : batch.stop], "Counting")
            yield from (block for block in blocks if len(block.counts))

    def tally(self, engine: Engine, row_of: Array, histograms: Array) -> None:
        """Add each window to the row of its stretch, in the column of its count."""
        height, width = histograms.shape

        def count(device: Device, starts: range) -> tuple[int, Array]:
            part = self._load(device, starts)
            own = self._count(device, part, part.firsts, part.sizes)
            if height > 1:
                rows = row_of[part.first_stretch : part.first_stretch + len(part.sizes)]
                own += np.repeat(rows * width, part.sizes)
            least = int(own.min(initial=height * width))
            return least, np.bincount(own - least)

        def add(_: int, outcome: tuple[int, Array]) -> None:
            least, numbers = outcome
            histograms.reshape(-1)[least : least + len(numbers)] += numbers

        engine.fold(count, self._counting_tasks(engine), "Counting", add)


def counts_before(indicator: Indicator, positions: Array) -> Array:
    """The number of events before each of some positions, which are in order."""
    totals, total = np.empty(len(positions), np.int64), 0
    for words in spans(0, ceil_div(int(positions[-1]) + 1, 64), 4 * CHUNK_POSITIONS // 64):
        bits = indicator.read_words(words.start, words.stop)
        sums = total + np.cumsum(np.bitwise_count(bits), dtype=np.int64)
        own = slice(*positions.searchsorted([words.start * 64, words.stop * 64]))
        word, place = (positions[own] >> 6) - words.start, (positions[own] & 63).astype(np.uint64)
        totals[own], total = sums[word] - np.bitwise_count(bits[word] >> place), sums[-1]
    return totals
