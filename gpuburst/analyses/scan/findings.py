"""What one sweep of a scan finds: its regions, and how far its data is from the null."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.result import strings
from gpuburst.analyses.scan.plan import DIRECTIONS, Sweep
from gpuburst.analyses.scan.regions import Windows
from gpuburst.analyses.sequences import sequence_of
from gpuburst.core.arrays import Array, offsets_of
from gpuburst.core.intervals import size_of
from gpuburst.core.wording import counted, note
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.regions import FIRST, LAST, PEAK, PEAK_START
from gpuburst.store.base import Store

SAMPLED_WINDOWS = 4096  # give the variance of binomial counts to about 2%
FAR_FROM_NULL = 2  # a variance ratio


@dataclass(frozen=True, eq=False)
class Findings:
    sweep: Sweep
    runs: Array  # as in `kernels.regions`, in order of position, with counts for scores
    is_low: Array
    variance_ratio: float

    @property
    def share_covered(self) -> float:
        """Of the positions in tested stretches, those in a region of either direction."""
        reach = np.maximum.accumulate(self.runs[:, LAST] + self.sweep.window)
        covered = reach - np.maximum(self.runs[:, FIRST], np.r_[0, reach[:-1]])
        return float(covered.sum() / size_of(self.sweep.windows.stretches))

    def table(self) -> pd.DataFrame:
        sweep, runs = self.sweep, self.runs
        sequence = sequence_of(sweep.store, runs[:, FIRST])
        origin, same = sweep.store.offsets[sequence], np.zeros(len(runs), int)
        columns = {
            "input": strings([sweep.input], same),
            "sequence": strings(sweep.store.names, sequence),
            "start": runs[:, FIRST] - origin,
            "end": runs[:, LAST] + sweep.window - origin,
            "event": strings([sweep.event], same),
            "window": same + sweep.window,
            "direction": strings(DIRECTIONS, self.is_low),
            "peak_start": runs[:, PEAK_START] - origin,
            "peak_count": runs[:, PEAK].copy(),
            "expected": sweep.window * sweep.rates[sweep.pool_at(runs[:, FIRST])],
            "log10_p": sweep.log10_p(runs[:, FIRST], runs[:, PEAK]),
        }
        return pd.DataFrame(columns, copy=False)

    def facts(self) -> dict[str, Any]:
        """A rate and the significant counts are given where the whole input has the same."""
        sweep, is_one = self.sweep, len(self.sweep.rates) == 1
        high, low = sweep.pools.thresholds[:, 0].tolist()
        return {
            "input": sweep.input,
            "event": sweep.event,
            "window": sweep.window,
            "rate": float(sweep.rates[0]) if is_one else None,
            "at_least": high if is_one and high <= sweep.window else None,
            "at_most": sweep.window - low if is_one and low <= sweep.window else None,
            "regions": len(self.runs),
            "variance_ratio": self.variance_ratio,
            "share_covered": self.share_covered,
        }


def _tiles(windows: Windows) -> Array:
    """The starts of windows that do not overlap, spread evenly over the stretches."""
    before = offsets_of((windows.last_starts - windows.first_starts) // windows.length + 1)
    size = min(int(before[-1]), SAMPLED_WINDOWS)
    tiles = np.arange(size) * before[-1] // size
    stretch = before.searchsorted(tiles, "right") - 1
    return windows.first_starts[stretch] + (tiles - before[stretch]) * windows.length


def run_sweep(engine: Engine, sweep: Sweep) -> Findings:
    sample = _tiles(sweep.windows)
    (high, low), counts = sweep.windows.regions(
        engine, sweep.pools.thresholds.take(sweep.pool_of, 1), sample
    )
    low[:, PEAK] = sweep.window - low[:, PEAK]
    runs = np.concatenate([high, low])
    order = np.argsort(runs[:, FIRST], kind="stable")
    rates = sweep.rates[sweep.pool_at(sample)]
    means = sweep.window * rates
    ratio = float(((counts - means) ** 2).sum() / (means * (1 - rates)).sum())
    return Findings(sweep, runs.take(order, 0), (order >= len(high)).view(np.int8), ratio)


def describe(sweep: Sweep, facts: dict[str, Any]) -> list[str]:
    """Two lines of the summary."""
    if facts["rate"] is None:
        null = (
            f"each of {len(sweep.rates):,} sequences has its own rate, "
            f"from {sweep.rates.min():.4g} to {sweep.rates.max():.4g}"
        )
    else:
        mean = sweep.window * facts["rate"]
        limits = [
            f"{key.replace('_', ' ')} {facts[key]:,}"
            for key in ("at_least", "at_most")
            if facts[key] is not None
        ]
        null = f"a rate of {facts['rate']:.4g} expects {mean:,.{1 if mean >= 1 else 4}f}; " + (
            f"significant counts are {' and '.join(limits)}"
            if limits
            else "no count is significant"
        )
    return [
        f"{sweep.event} in {sweep.input}, window {sweep.window:,}: {null}.",
        f"  {counted(facts['regions'], 'region')}, covering {facts['share_covered']:.1%} of the "
        f"positions tested. Variance ratio {facts['variance_ratio']:,.1f} "
        "(1 if positions are independent).",
    ]


def untested(store: Store, window: int, where: str) -> list[str]:
    """What no window of this length fits in."""
    is_short = store.stretch_lengths < window
    if not is_short.any():
        return []
    positions = counted(int(store.stretch_lengths[is_short].sum()), "position")
    sequences, is_untested = (
        sequence_of(store, store.stretches[:, 0]),
        np.zeros(len(store.names), bool),
    )
    is_untested[sequences[is_short]] = True
    is_untested[sequences[~is_short]] = False
    return [
        f"Not tested{where}: {positions} in stretches shorter than the window.",
        *note(f"Not tested{where}, as no window fits", store.names.filter(is_untested)),
    ]


def bare(store: Store, where: str) -> list[str]:
    """The sequences that have no stretch at all."""
    if np.array_equal(store.stretches[:, 0], store.offsets[:-1]):
        return []
    is_bare = np.diff(store.stretches[:, 0].searchsorted(store.offsets)) == 0
    return note(f"Not tested{where}, as empty, all gaps or left out", store.names.filter(is_bare))
