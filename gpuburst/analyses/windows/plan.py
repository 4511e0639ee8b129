"""The lengths to choose from, how their distances are held, and whether that fits in memory."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gpuburst.analyses.windows.exact import BYTES_PER_LAG, exact_distances
from gpuburst.analyses.windows.sampled import draw_ranks, sampled_distances, trace_matrix
from gpuburst.analyses.windows.signals import Signal, Statistic, count_starts
from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError, check_whole
from gpuburst.core.intervals import size_of
from gpuburst.engine.scheduler import Engine
from gpuburst.stats.distances import Distances, Pairs, Traces

FEW_LENGTHS = 2048  # all pairs of so many cost little
MANY_VALUES = 1 << 24  # a W-T matrix with more is held as counts, which takes a little longer
LARGE_MATRIX = 1 << 30  # bytes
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
    signals: list[Signal]
    statistic: Statistic
    positions: int | None  # None asks for exact distances
    seed: int

    @property
    def size(self) -> int:
        """The number of positions that are not gaps."""
        return sum(size_of(signal.stretches) for signal in self.signals)

    def _n_starts(self, longest: int) -> int:
        return min(count_starts(self.signals, longest), self.positions or 2**62)

    def _holds_counts(self, size: int, longest: int) -> bool:
        is_share = self.statistic in ("frequency", "hapax", "ttr")
        return is_share and size * self._n_starts(longest) > MANY_VALUES

    def _matrix_bytes(self, size: int, longest: int) -> int:
        each = np.min_scalar_type(longest).itemsize if self._holds_counts(size, longest) else 8
        return each * size * self._n_starts(longest)

    def _holds_pairs(self, size: int, longest: int) -> bool:
        """Whether all pairs are cheap, or else take less room than a large W-T matrix."""
        if self.positions is None or size <= FEW_LENGTHS:
            return True
        return self._matrix_bytes(size, longest) > max(LARGE_MATRIX, 8 * size**2)

    def check(self, size: int, longest: int, k: int) -> int:
        """Refuse work that does not fit in memory, or return the bytes that it takes."""
        n_starts = self._n_starts(longest)
        if self.positions is None:
            scratch, work = BYTES_PER_LAG * longest, f"Exact distances up to {longest:,}"
            check_memory(scratch, work, "Sample instead, as in --positions 1000.")
        else:
            scratch = 24 * n_starts
            check_memory(scratch, f"{n_starts:,} starts", "Give fewer --positions.")
        if self._holds_pairs(size, longest):
            held = size * (size * (8 if self.positions else 4) + 48 * k)
        else:
            held = self._matrix_bytes(size, longest) + 8 * size * (1000 + 200 * k + 10 * k**2)
        remedy = "Use log-spaced lengths, as in --grid 200."
        check_memory(held, f"Choosing among {size:,} lengths", remedy)
        return scratch + held

    def pairs(self, engine: Engine, lengths: Array, exact_dtype: type) -> Pairs:
        if self.positions is None:
            return exact_distances(engine, self.signals, lengths, exact_dtype)
        ranks = draw_ranks(count_starts(self.signals, lengths[-1]), self.positions, self.seed)
        return Pairs(sampled_distances(engine, self.signals, self.statistic, lengths, ranks))

    def distances(self, engine: Engine, lengths: Array) -> Distances:
        def run(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            return engine.here.map(lambda _, item: work(item), items, "Choosing")

        if self._holds_pairs(len(lengths), longest := int(lengths[-1])):
            pairs = self.pairs(engine, lengths, np.float32)
            return Pairs(pairs.matrix, pairs.unit, run)
        ranks = draw_ranks(count_starts(self.signals, longest), self.positions, self.seed)
        matrix = partial(trace_matrix, engine, self.signals, self.statistic, lengths, ranks)
        if self._holds_counts(len(lengths), longest):
            return Traces(matrix("counts"), run, lengths)
        return Traces(matrix("centred"), run)
