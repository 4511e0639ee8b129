"""Where an event is surprisingly frequent or rare."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.regions import find_regions
from gpuburst.analyses.result import Result, strings
from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError, check_choice, check_probability, check_whole
from gpuburst.core.wording import counted, note
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.regions import FIRST, LAST, PEAK, PEAK_START
from gpuburst.output.bed import write_bed
from gpuburst.output.plots.scan import region_peaks
from gpuburst.stats.scan_bounds import ScanNull
from gpuburst.store.base import Store
from gpuburst.store.opening import Source, open_store

DIRECTIONS = ("high", "low")


class Scan(Result):
    """One row for each region, in order of position. Coordinates are 0-based and half-open."""

    writers = Result.writers | {".bed": write_bed}
    glance = ("sequence", "start", "end", "direction", "peak_count", "expected", "log10_p")

    def plot(self, ax: Any = None) -> Any:
        return region_peaks(self.table, ax)


def scan(
    source: Source,
    *,
    event: str | None = None,
    window: int | None = None,
    tail: str = "both",
    alpha: float = 0.05,
    device: str = "auto",
    workers: int | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Scan:
    """Test the window at every position, and merge the significant ones into regions.

    The null is that positions are independent, at the event's overall rate. Under it, the chance
    of any region at all is at most `alpha`, by the bound of Glaz and Naus (1991).

    Args:
        source: A genome or a corpus, or anything that `gb.open` takes. `reading` holds its options.
        event: A set of bases such as "G+C", or a word.
        window: Its length, in bases or tokens. No window crosses a gap or a sequence's end.
        tail: "high", "low" or "both".
    """
    if event is None or window is None:
        raise GpuburstError("A scan needs --event and --window, as in --event G+C --window 10000.")
    window, alpha = check_whole("--window", window, 1), check_probability("--alpha", alpha)
    check_choice("--tail", tail, ("both", *DIRECTIONS))
    engine = Engine(device, workers, quiet)
    store = open_store(source, quiet=quiet, **reading)
    indicator = store.find(str(event))
    lengths = store.stretches[:, 1] - store.stretches[:, 0]
    if lengths.max(initial=0) < window:
        raise GpuburstError(
            f"No window of {window:,} fits in {store.name}, whose longest stretch without a gap "
            f"or a boundary is {lengths.max(initial=0):,}. Give a shorter --window."
        )
    rate = indicator.count / lengths.sum()
    if not 0 < rate < 1:
        where = "at every position" if rate else "nowhere"
        raise GpuburstError(f"The event {event!r} occurs {where} in {store.name}: it cannot vary.")

    stretches = store.stretches[lengths >= window]
    tested = np.unique(lengths[lengths >= window], return_counts=True)
    nulls = [ScanNull(window, own_rate, *tested) for own_rate in (rate, 1 - rate)]
    log_tests = math.log(2 if tail == "both" else 1)
    high, low = (
        null.threshold(math.log(alpha) - log_tests) if tail in ("both", direction) else window + 1
        for null, direction in zip(nulls, DIRECTIONS, strict=True)
    )
    tails = find_regions(engine, indicator, stretches, window, 1, (high, low))

    log_p = [
        null.log_p(runs[:, PEAK]) for null, runs in zip(nulls, tails, strict=True) if len(runs)
    ]
    runs, is_low = np.concatenate(tails), np.repeat([0, 1], list(map(len, tails)))
    order = np.argsort(runs[:, FIRST], kind="stable")
    runs, is_low = runs[order], is_low[order]
    sequence = store.offsets.searchsorted(runs[:, FIRST], "right") - 1
    origin, same = store.offsets[sequence], np.zeros(len(runs), int)
    columns = {
        "input": strings([store.name], same),
        "sequence": strings(store.names, sequence),
        "start": runs[:, FIRST] - origin,
        "end": runs[:, LAST] + window - origin,
        "event": strings([indicator.name], same),
        "window": same + window,
        "direction": strings(DIRECTIONS, is_low),
        "peak_start": runs[:, PEAK_START] - origin,
        "peak_count": np.where(is_low, window - runs[:, PEAK], runs[:, PEAK]),
        "expected": same + window * rate,
        "log10_p": np.minimum(np.concatenate([[], *log_p])[order] + log_tests, 0) / math.log(10),
    }
    limits = [f"at least {high:,}"] * (high <= window) + [f"at most {window - low:,}"] * (
        low <= window
    )
    summary = [
        *store.summary,
        f"Scanned on {engine.name}. {indicator.name} has a rate of {rate:.4g}, so a window of "
        f"{window:,} expects {window * rate:,.1f}; "
        + (
            f"significant counts are {' and '.join(limits)}."
            if limits
            else "no count is significant."
        ),
        *_untested(store, stretches, int(lengths[lengths < window].sum())),
        f"{counted(len(runs), 'region')} ({len(tails[0]):,} high, {len(tails[1]):,} low) at a "
        f"family-wise error rate of {alpha:g}.",
    ]
    settings = {
        "input": store.name,
        "event": event,
        "window": window,
        "tail": tail,
        "method": "glaz-naus",
        "alpha": alpha,
        "rate": float(rate),
        "thresholds": (high, window - low),
        "device": engine.name,
    }
    return Scan(pd.DataFrame(columns, copy=False), settings, summary, store.sources)


def _untested(store: Store, stretches: Array, positions: int) -> list[str]:
    is_untested = np.ones(len(store.names), bool)
    is_untested[store.offsets.searchsorted(stretches[:, 0], "right") - 1] = False
    short = f"Not tested: {counted(positions, 'position')} in stretches shorter than the window."
    sequences = note("Not tested, as no window fits", store.names.filter(is_untested))
    return [short] * (positions > 0) + sequences
