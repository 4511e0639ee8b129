"""What one call of `scan` tests: every input, event and window, and the null for each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from gpuburst.analyses.scan.regions import Windows, counts_before
from gpuburst.analyses.sequences import input_names, sequence_of
from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.events import AbsentEventError
from gpuburst.core.intervals import lengths_of
from gpuburst.core.wording import Remarks
from gpuburst.engine.scheduler import Engine
from gpuburst.stats.scan_bounds import Hochberg, ScanBound, distinct, group_stretches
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

    def null_rates(self, rates: Array, open_rates: Array) -> Array:
        """For each tail, the rates of its score: the count, or the rest. 1 is not tested."""
        both = np.minimum([open_rates * self.min_ratio, 1 - rates / self.min_ratio], 1)
        both[[self.tail == "low", self.tail == "high"]] = 1
        return both


@dataclass(eq=False)
class Pools:
    """Windows of one length, in pools that are each tested against one rate of one event."""

    rates: Array
    null_rates: Array  # a row for each tail and a column for each pool
    # Each with the pool of each of its stretches. There are several only if they share one pool.
    members: list[tuple[Windows, Array]] = field(default_factory=list)

    def prepare(self, engine: Engine, testing: Testing, tests: int) -> None:
        self.window = self.members[0][0].length
        self.log_tests = 0.0 if testing.method == "binomial" else math.log(tests)
        self.nulls: list[ScanBound | Hochberg]
        if testing.method == "hochberg":
            counts = np.zeros((len(self.rates), self.window + 1), np.int64)
            for windows, pool_of in self.members:
                windows.tally(engine, pool_of, counts)
            self.nulls = list(map(Hochberg, self.null_rates, (counts, counts[:, ::-1])))
        else:
            stretches = group_stretches(
                np.concatenate([pool_of for _, pool_of in self.members]),
                np.concatenate([lengths_of(windows.stretches) for windows, _ in self.members]),
            )
            rest = stretches, testing.step, testing.method
            self.nulls = [ScanBound(self.window, rates, *rest) for rates in self.null_rates]
        log_alpha = math.log(testing.alpha) - self.log_tests
        # Scores, laid out as `null_rates`. One past the window means that none is significant.
        self.thresholds = np.array([null.thresholds(log_alpha) for null in self.nulls])

    def log10_p(self, pools: Array, counts: Array) -> Array:
        """Fully corrected, in the tail on whose side each count lies."""
        cases, inverse = distinct(pools * (self.window + 1) + counts)
        pools, counts = np.divmod(cases, self.window + 1)
        high, low = self.nulls
        log_p = np.minimum(high.log_p(pools, counts), low.log_p(pools, self.window - counts))
        return (np.minimum(log_p + self.log_tests, 0) / math.log(10))[inverse]


@dataclass(frozen=True, eq=False)
class Sweep:
    """One event and one window length over one input."""

    input: str
    store: Store
    windows: Windows
    pools: Pools
    pool_of: Array  # the number of each stretch's pool

    @property
    def event(self) -> str:
        return self.windows.indicator.name

    @property
    def window(self) -> int:
        return self.windows.length

    @property
    def rates(self) -> Array:
        return self.pools.rates

    def pool_at(self, starts: Array) -> Array:
        if len(self.rates) == 1:
            return np.zeros(len(starts), np.intp)
        return self.pool_of[self.windows.stretch_of(starts)]

    def log10_p(self, starts: Array, counts: Array) -> Array:
        return self.pools.log10_p(self.pool_at(starts), counts)


class Plan:
    """The sweeps of one call. What cannot be tested in some inputs is noted; in all, an error."""

    def __init__(self, engine: Engine, testing: Testing, both_strands: bool) -> None:
        self.engine, self.testing, self.both_strands = engine, testing, both_strands
        self.sweeps: list[Sweep] = []
        self.remarks = Remarks()
        self.tests = 0
        self._shared: dict[tuple[str, int], Pools] = {}

    def build(self, stores: list[Store], events: dict[str, Any], lengths: list[int]) -> None:
        names = input_names(stores)
        inputs = dict(zip(names, stores, strict=True))
        longest = {name: int(s.stretch_lengths.max(initial=0)) for name, s in inputs.items()}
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
        all_pools = dict.fromkeys(sweep.pools for sweep in self.sweeps)
        self.tests = sum(int((pools.null_rates < 1).sum()) for pools in all_pools)
        if not self.tests:
            raise GpuburstError(" ".join(["Nothing can be tested.", *self.remarks.lines()]))
        for pools in all_pools:
            pools.prepare(self.engine, self.testing, self.tests)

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
                if indicator.count in (0, store.stretch_lengths.sum()):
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
        """The rates belong to units, which are the whole input or each of its sequences."""
        fits = store.stretch_lengths >= length
        if by_sequence := self.testing.rate == "per-sequence":
            unit_of, names = sequence_of(store, store.stretches[:, 0]), store.names
            counts = np.diff(counts_before(indicator, store.offsets))
            is_tested = np.bincount(unit_of[fits], minlength=len(counts)) > 0
        else:
            unit_of, names = None, pa.array([name])
            counts, is_tested = np.array([indicator.count]), np.ones(1, bool)
        if isinstance(self.testing.rate, str):
            rates, open_rates = _rates(counts, store.stretch_lengths, unit_of, indicator.span)
        else:
            rates = open_rates = np.array([self.testing.rate])
        null_rates = self.testing.null_rates(rates, open_rates)

        def remark(heading: str, chosen: Array) -> None:
            if chosen.any():
                self.remarks[heading] += names.filter(chosen).to_pylist()

        varies = (rates > 0) & (rates < 1)
        remark(f"Not tested, as {indicator.name} is absent or everywhere", is_tested & ~varies)
        is_tested &= varies
        if self.testing.tail != "low":
            reason = f"--min-ratio takes the rate of {indicator.name} to 1 or more"
            remark(f"The high tail was not tested, as {reason}", is_tested & (null_rates[0] == 1))
        is_tested &= null_rates.min(0) < 1
        if not is_tested.any():
            return
        pools = Pools(rates[is_tested], null_rates.compress(is_tested, 1))
        if not isinstance(self.testing.rate, str):
            pools = self._shared.setdefault((indicator.name, length), pools)
        if by_sequence:
            fits &= is_tested[unit_of]
            pool_of = (np.cumsum(is_tested) - 1)[unit_of][fits]
        else:
            pool_of = np.zeros(np.count_nonzero(fits), np.intp)
        stretches = store.stretches if fits.all() else store.stretches.compress(fits, 0)
        step = min(self.testing.step, store.length + length)
        windows = Windows(indicator, stretches, length, step)
        pools.members.append((windows, pool_of))
        self.sweeps.append(Sweep(name, store, windows, pools, pool_of))


def _rates(counts: Array, lengths: Array, unit_of: Array | None, span: int) -> tuple[Array, Array]:
    """Each unit's matches over its positions, and over those at which a match has room to start.

    Against the first, short stretches would make all long ones look rich in a motif.
    """

    def totals(sizes: Array) -> Array:
        return sizes.sum() if unit_of is None else np.bincount(unit_of, sizes, len(counts))

    rates = counts / np.maximum(totals(lengths), 1)
    if span == 1:
        return rates, rates
    return rates, counts / np.maximum(totals(np.maximum(lengths - span + 1, 0)), counts + 1)
