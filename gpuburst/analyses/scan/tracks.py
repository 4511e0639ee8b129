"""The values of all windows along a sequence, for a genome browser or a plot."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gpuburst.analyses.scan.findings import Findings
from gpuburst.analyses.scan.plan import Sweep
from gpuburst.analyses.sequences import sequence_of
from gpuburst.core.arrays import ceil_div
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.regions import FIRST, LAST, PEAK, PEAK_START
from gpuburst.output.plots.scan import Profile
from gpuburst.output.tracks import Intervals

TRACK_VALUES = ("frequency", "log10-p", "obs-exp")
STEPS_IN_WINDOW = 10  # of a track, by default
PLOTTED_WINDOWS = 200_000


def track_name(template: str, input: str, event: str, window: int) -> str:
    """Fill in `{input}`, `{event}` and `{window}`, none of which may lead to another folder."""
    values = {"input": input, "event": event, "window": str(window)}
    return re.sub(
        r"\{(input|event|window)\}",
        lambda name: re.sub(r"[^\w+.-]", "_", values[name[1]]),
        template,
    )


def track_intervals(
    engine: Engine, sweep: Sweep, value: str, step: int | None
) -> Iterator[Intervals]:
    """A window's value sits on one step at its centre, so no two intervals overlap."""
    window, store = sweep.window, sweep.store
    step = min(step or max(sweep.windows.step, window // STEPS_IN_WINDOW), store.length)
    for stretch, starts, counts in replace(sweep.windows, step=step).counts(engine):
        if value == "log10-p":
            values = 0 - sweep.log10_p(starts, counts)
        else:
            rates = sweep.rates[sweep.pool_of[stretch]] if value == "obs-exp" else 1
            values = counts / (window * rates)
        first, bounds = starts + (window - step) // 2, sweep.windows.stretches.take(stretch, 0)
        sequence = sequence_of(store, starts)
        origin = store.offsets[sequence]
        places = np.maximum(first, bounds[:, 0]), np.minimum(first + step, bounds[:, 1])
        yield Intervals(sequence, places[0] - origin, places[1] - origin, values)


def profile(engine: Engine, findings: Findings) -> Profile:
    """Enough windows to draw, and with them the peak of every region."""
    sweep, runs = findings.sweep, findings.runs
    windows, window = sweep.windows, sweep.window
    extent = int((windows.last_starts - windows.first_starts + 1).sum())
    coarse = replace(windows, step=windows.step * ceil_div(extent, PLOTTED_WINDOWS * windows.step))
    _, starts, counts = map(np.concatenate, zip(*coarse.counts(engine), strict=True))
    pools = sweep.pool_at(starts)
    scores = sweep.pools.thresholds
    high, low = np.where(scores <= window, scores / window, np.nan)
    return Profile(
        title=f"{sweep.event} in {sweep.input}, window {window:,}",
        names=sweep.store.names,
        offsets=sweep.store.offsets,
        stretches=windows.stretches,
        centres=starts + window / 2,
        frequencies=counts / window,
        levels={"expected": sweep.rates[pools], "high": high[pools], "low": 1 - low[pools]},
        regions=np.column_stack([runs[:, FIRST], runs[:, LAST] + window]),
        is_low=findings.is_low.astype(bool),
        peaks=np.column_stack([runs[:, PEAK_START] + window / 2, runs[:, PEAK] / window]),
    )
