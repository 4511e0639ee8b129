"""`scan` beside its baselines."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import gpuburst as gb
from benchmarks import baselines, inputs
from benchmarks.timing import Row, best_time


def scans(device: str) -> Iterator[Row]:
    path = inputs.chromosome()
    genome = gb.open(path)
    flags = genome.indicator("G+C").compute()
    ways = {
        "`cumsum`": (baselines.cumsum_counts, flags),
        "`move_sum`": (baselines.bottleneck_counts, flags.astype(np.float32)),
    }
    window = 10_000
    seconds, result = best_time(partial(gb.scan, path, event="G+C", window=window, device=device))
    found = list(result.table[["start", "end", "peak_start"]].itertuples(index=False, name=None))
    limits = result.settings["thresholds"]
    for cut, block in (("whole stretches", genome.length), ("cache-sized blocks", 1 << 19)):
        times = {}
        for name, way in ways.items():
            times[name], expected = best_time(
                partial(baselines.scan_regions, *way, genome.stretches, window, limits, block)
            )
            assert expected == found
        faster = min(times, key=times.__getitem__)
        work = f"`scan`, G+C in {genome.length / 1e6:.0f} Mb, window {window:,}"
        yield Row(work, seconds, f"{faster} on {cut}", times[faster], 10)
