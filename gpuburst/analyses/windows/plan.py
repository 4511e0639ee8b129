"""The lengths to choose from, how their distances are held, and whether that fits in memory."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gpuburst.analyses.windows.exact import BYTES_PER_LAG, exact_distances
from gpuburst.analyses.windows.sampled import draw_ranks, sampled_distances, trace_matrix
from gpuburst.analyses.windows.signals import Signal, Statistic, count_starts
from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError, check_whole
from gpuburst.engine.scheduler import Engine
from gpuburst.stats.distances import Distances, Pairs, Traces

FEW_LENGTHS = 2048  # all pairs of so many cost little
LONGEST_WINDOW = 2**30
MOST_GRID = 10**6


def usable_memory() -> int:
    """Three quarters of the machine's memory, or of its container's."""
    limit = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):
        limit = min(limit, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return limit * 3 // 4


def check_memory(needed: int, work: str, remedy: str) -> None:
    if needed > (limit := usable_memory()):
        raise GpuburstError(
            f"{work} would take {needed / 2**30:,.1f} GiB, but {limit / 2**30:,.1f} GiB can be "
            f"used. {remedy}"
        )


def candidate_lengths(min_window: int, max_window: int, grid: int | None) -> range | Array:
    """A range stays one until it is known to fit."""
    longest = check_whole("--max-window", max_window, 1, LONGEST_WINDOW)
    shortest = check_whole("--min-window", min_window, 1, longest)
    if grid is None or check_whole("--grid", grid, 2, MOST_GRID) > longest - shortest:
        return range(shortest, longest + 1)
    return np.unique(np.geomspace(shortest, longest, int(grid)).round().astype(np.int64))


@dataclass(frozen=True)
class Plan:
    engine: Engine
    signals: list[Signal]
    statistic: Statistic
    positions: int | None  # None asks for exact distances
    seed: int

    def _n_starts(self, longest: int) -> int:
        return min(count_starts(self.signals, longest), self.positions or 2**62)

    def _holds_pairs(self, size: int, n_starts: int) -> bool:
        return self.positions is None or size <= max(FEW_LENGTHS, n_starts - 1)

    @property
    def _dtype(self) -> type:
        """An event's distances are sure to lie in float32's range."""
        is_event = all(signal.read_words for signal in self.signals)
        return np.float32 if is_event and self.positions is None else np.float64

    def check(self, size: int, longest: int, k: int) -> None:
        n_starts, work = self._n_starts(longest), f"Choosing among {size:,} lengths"
        remedy = "Use log-spaced lengths, as in --grid 200."
        if self.positions is None:
            remedy_long = "Sample instead, as in --positions 1000."
            check_memory(BYTES_PER_LAG * longest, f"Exact distances up to {longest:,}", remedy_long)
        else:
            check_memory(24 * n_starts, f"{n_starts:,} starts", "Give fewer --positions.")
        if self._holds_pairs(size, n_starts):
            check_memory(size * (size * np.dtype(self._dtype).itemsize + 48 * k), work, remedy)
        else:
            check_memory(8 * size * (n_starts + 1000 + 200 * k), work, remedy)

    def pairs(self, lengths: Array, dtype: type = np.float64) -> Array:
        if self.positions is None:
            return exact_distances(self.engine, self.signals, lengths, dtype)
        ranks = draw_ranks(count_starts(self.signals, lengths[-1]), self.positions, self.seed)
        return sampled_distances(self.engine, self.signals, self.statistic, lengths, ranks)

    def distances(self, lengths: Array) -> Distances:
        if self._holds_pairs(len(lengths), self._n_starts(lengths[-1])):
            return Pairs(self.pairs(lengths, self._dtype))
        ranks = draw_ranks(count_starts(self.signals, lengths[-1]), self.positions, self.seed)
        return Traces(trace_matrix(self.engine, self.signals, self.statistic, lengths, ranks, True))
