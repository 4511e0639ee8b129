"""What one call of `scan` tests: every input, event and window, and the null for each."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gpuburst.analyses.regions import Windows, counts_before
from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.events import AbsentEventError
from gpuburst.core.intervals import size_of
from gpuburst.core.wording import Remarks
from gpuburst.engine.scheduler import Engine
from gpuburst.stats.scan_bounds import ScanNull
from gpuburst.store.base import Indicator, Store
from gpuburst.store.flags import Flags

DIRECTIONS = ("high", "low")
KEPT_MATCHES = 64 << 20  # bytes, for all events and inputs together


@dataclass(frozen=True)
class Testing:
    """The options of `scan` that decide its p-values."""

    step: int
    tail: str
    alpha: float
    method: str
    rate: str | float
    min_ratio: float

    def null_rates(self, rate: float) -> dict[str, float]:
        """For each tail that can be tested, the rate of its score: the count, or the rest."""
        rates = {"high": rate * self.min_ratio, "low": 1 - rate / self.min_ratio}
        return {name: p for name, p in rates.items() if self.tail in ("both", name) and p < 1}


@dataclass(eq=False)
class Pool:
    """Windows of one length that are tested against one rate of one event."""

    rate: float
    members: list[Windows] = field(default_factory=list)
    nulls: dict[str, ScanNull] = field(default_factory=dict)
    thresholds: dict[str, int] = field(default_factory=dict)  # scores; past the window if none is
    log_tests: float = 0.0

    def prepare(self, engine: Engine, testing: Testing, tests: int) -> None:
        window = self.members[0].length
        lengths = [member.stretches[:, 1] - member.stretches[:, 0] for member in self.members]
        stretches = np.unique(np.concatenate(lengths), return_counts=True)
        histogram = np.zeros(1, np.int64)
        if testing.method == "hochberg":
            histogram = sum((member.histogram(engine) for member in self.members), histogram)
        self.log_tests = 0.0 if testing.method == "binomial" else math.log(tests)
        self.thresholds = dict.fromkeys(DIRECTIONS, window + 1)
        for direction, rate in testing.null_rates(self.rate).items():
            scores = histogram if direction == "high" else histogram[::-1]
            null = ScanNull(window, rate, *stretches, testing.step, testing.method, scores)
            self.nulls[direction] = null
            self.thresholds[direction] = null.threshold(math.log(testing.alpha) - self.log_tests)

    def log10_p(self, counts: Array) -> Array:
        """Fully corrected, in the tail on whose side each count lies."""
        log_p = np.zeros(len(counts))
        for direction, null in self.nulls.items():
            scores = counts if direction == "high" else null.window - counts
            if (is_beyond := scores > int(null.window * null.rate)).any():
                log_p[is_beyond] = np.minimum(null.log_p(scores[is_beyond]) + self.log_tests, 0)
        return log_p / math.log(10)


@dataclass(frozen=True, eq=False)
class Sweep:
    """One event and one window length over one input."""

    input: str
    store: Store
    windows: Windows
    pools: list[Pool]
    pool_of: Array  # the number of each stretch's pool

    @property
    def event(self) -> str:
        return self.windows.indicator.name

    @property
    def window(self) -> int:
        return self.windows.length

    @cached_property
    def rates(self) -> Array:
        return np.array([pool.rate for pool in self.pools])

    @cached_property
    def thresholds(self) -> Array:
        """A row for each tail and a column for each pool."""
        return np.array([[pool.thresholds[name] for pool in self.pools] for name in DIRECTIONS])

    def pool_at(self, starts: Array) -> Array:
        if len(self.pools) == 1:
            return np.zeros(len(starts), np.intp)
        return self.pool_of[self.windows.stretch_of(starts)]

    def log10_p(self, starts: Array, counts: Array) -> Array:
        """The p-values of windows that are in order of their stretches."""
        numbers = self.pool_at(starts)
        heads = np.flatnonzero(np.diff(numbers, prepend=-1))
        parts = zip(numbers[heads], np.split(counts, heads)[1:], strict=True)
        return np.concatenate([[], *(self.pools[number].log10_p(own) for number, own in parts)])


def sequence_of(store: Store, positions: Array) -> Array:
    return store.offsets.searchsorted(positions, "right") - 1


def distinct_names(names: Sequence[str]) -> list[str]:
    """Names that repeat get a number."""
    totals, seen, distinct = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        distinct.append(f"{name}_{seen[name]}" if totals[name] > 1 else name)
    return distinct


class Plan:
    """The sweeps of one call. What cannot be tested in some inputs is noted; in all, an error."""

    def __init__(self, engine: Engine, testing: Testing, both_strands: bool) -> None:
        self.engine, self.testing, self.both_strands = engine, testing, both_strands
        self.sweeps: list[Sweep] = []
        self.remarks = Remarks()
        self.tests = 0
        self._shared: dict[tuple[str, int], Pool] = {}

    def build(self, stores: list[Store], events: dict[str, Any], lengths: list[int]) -> None:
        names = distinct_names([store.name for store in stores])
        inputs = dict(zip(names, stores, strict=True))
        longest = {name: int(np.diff(s.stretches).max(initial=0)) for name, s in inputs.items()}
        best = max(longest, key=longest.__getitem__)
        if longest[best] < max(lengths):
            raise GpuburstError(
                f"No window of {max(lengths):,} fits in {best}, whose longest stretch without a "
                f"gap or a boundary is {longest[best]:,}. Give a shorter --window."
            )
        # Matching again costs less than sending the matches to workers, or to a checkpoint.
        memory = KEPT_MATCHES // (len(stores) * len(events)) if self.engine.is_local else 0
        for label, event in events.items():
            for name, indicator in self._indicators(inputs, label, event, memory).items():
                for length in lengths:
                    if length <= longest[name]:
                        self._add(name, inputs[name], indicator, length)
        self.sweeps.sort(key=lambda sweep: names.index(sweep.input))
        pools = dict.fromkeys(pool for sweep in self.sweeps for pool in sweep.pools)
        self.tests = sum(len(self.testing.null_rates(pool.rate)) for pool in pools)
        if not self.tests:
            raise GpuburstError(" ".join(["Nothing can be tested.", *self.remarks.lines()]))
        for pool in pools:
            pool.prepare(self.engine, self.testing, self.tests)

    def _indicators(
        self, inputs: dict[str, Store], label: str, event: Any, memory: int
    ) -> dict[str, Indicator]:
        def run(task: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            return self.engine.map(lambda _, item: task(item), items, f"Finding {label}")

        options = {"both_strands": self.both_strands, "run": run, "memory": memory}
        found, errors = {}, []
        for name, store in inputs.items():
            try:
                if isinstance(event, Flags):
                    indicator = event.find_in(store, label, **options)
                else:
                    indicator = store.find(event, **options)
                if indicator.count in (0, size_of(store.stretches)):
                    where = "at every position" if indicator.count else "nowhere"
                    raise AbsentEventError(
                        f"The event {label!r} occurs {where} in {name}: it cannot vary."
                    )
                found[name] = indicator
            except AbsentEventError as error:
                errors.append(error)
                self.remarks[f"Not tested, as {label} is absent or everywhere"].append(name)
        if not found:
            raise errors[0]
        return found

    def _add(self, name: str, store: Store, indicator: Indicator, length: int) -> None:
        fits = store.stretches[:, 1] - store.stretches[:, 0] >= length
        stretches = store.stretches if fits.all() else store.stretches.compress(fits, 0)
        windows = Windows(
            indicator, stretches, length, min(self.testing.step, store.length + length)
        )
        if self.testing.rate == "per-sequence":
            pools = list(self._by_sequence(store, windows))
        else:
            pool = Pool(indicator.count / size_of(store.stretches))
            if not isinstance(self.testing.rate, str):
                pool = self._shared.setdefault((indicator.name, length), Pool(self.testing.rate))
            pool.members.append(windows)
            pools = [pool] * self._is_testable(pool.rate, indicator.name, name)
        if pools:
            own = [pool.members[-1].stretches for pool in pools]
            if self.testing.rate == "per-sequence":
                windows = replace(windows, stretches=np.concatenate(own))
            pool_of = np.repeat(np.arange(len(pools)), list(map(len, own)))
            self.sweeps.append(Sweep(name, store, windows, pools, pool_of))

    def _by_sequence(self, store: Store, windows: Windows) -> Iterator[Pool]:
        counts = np.diff(counts_before(windows.indicator, store.offsets))
        starts, ends = store.stretches.T
        sizes = np.bincount(sequence_of(store, starts), ends - starts, len(counts))
        borders = windows.first_starts.searchsorted(store.offsets)
        for number in np.flatnonzero(np.diff(borders)).tolist():
            rate = float(counts[number] / sizes[number])
            if self._is_testable(rate, windows.indicator.name, store.names[number].as_py()):
                own = windows.stretches[borders[number] : borders[number + 1]]
                yield Pool(rate, [replace(windows, stretches=own)])

    def _is_testable(self, rate: float, event: str, name: str) -> bool:
        if not 0 < rate < 1:
            self.remarks[f"Not tested, as {event} is absent or everywhere"].append(name)
            return False
        tails = self.testing.null_rates(rate)
        if self.testing.tail != "low" and "high" not in tails:
            reason = f"--min-ratio takes the rate of {event} to 1 or more"
            self.remarks[f"The high tail was not tested, as {reason}"].append(name)
        return bool(tails)
