"""A job for each kernel that slides a window."""

from functools import cache
from typing import Any

import numpy as np

from benchmarks.gpu import ports
from benchmarks.gpu.cases import FUNCTION, Case, Cost
from gpuburst.core.arrays import Array
from gpuburst.kernels import bits, edges, regions, traces
from gpuburst.kernels.compiler import Device, Kernel

RATE = 30 / 70


@cache
def _flags(is_tiny: bool) -> tuple[Array, Array, int]:
    """An event whose rate drifts as G+C does, the same packed, and a window."""
    length, window = (1 << 16, 1000) if is_tiny else (1 << 26, 10_000)
    random = np.random.default_rng(0)
    rates = np.repeat(random.beta(30, 40, length // window), 2 * window)[:length]
    flags = random.random(length, np.float32) < rates
    return flags, bits.pack(np, flags), window


def scanning(is_tiny: bool) -> Case:
    """3.1 Gb, as copies of one stretch."""
    (flags, packed, window), copies = _flags(is_tiny), 1 if is_tiny else 46
    genome, margin = np.append(np.tile(packed[:-2], copies), packed[-2:]), int(3 * window**0.5)
    high, low, words = int(RATE * window) + margin, int(RATE * window) - margin, len(genome)
    stretch = np.array([0]), np.array([copies * len(flags) - window + 1])

    def run(device: Device) -> Array:
        held, thresholds = device.put(genome), np.array([[high], [window - low]])
        sums = bits.cumulative_sums(device, held)
        tails = regions.find_runs(device, held, sums, *stretch, window, 1, thresholds)
        return np.array(sum(len(regions.merge_runs(x, stretch[0], window)) for x in tails) / copies)

    def port(xp: Any, flags: Any) -> Any:
        return (
            sum(ports.count_regions(xp, flags, window, high, low) for _ in range(copies)) / copies
        )

    costs = {
        "scan_segments": Cost(2 * 16 * words, 2 * 30 * words),  # once for each tail
        "count_blocks": Cost(8 * words, 4 * words),
        "sum_words": Cost(16 * words, 4 * words),
    }
    return Case(run, costs, (port, flags), 2, goal=10, seconds=0.01)


def window_counts(is_tiny: bool) -> Case:
    flags, packed, window = _flags(is_tiny)

    def run(device: Device) -> Array:
        counts = device.empty((len(flags) - window + 1,), np.int32)
        bits.window_counts(device, device.put(packed), window, 1, counts)
        return device.get(counts[::997])

    return Case(
        run,
        {"count_windows": Cost(4.25 * len(flags), 10 * len(flags))},
        (lambda xp, flags: ports.window_counts(xp, flags, window)[::997], flags),
        goal=10,
    )


def track_counts(is_tiny: bool) -> Case:
    (flags, packed, window), step = _flags(is_tiny), 50
    size = (len(flags) - window) // step + 1

    def run(device: Device) -> Array:
        sums = bits.cumulative_sums(device, held := device.put(packed))
        stretch = np.array([0]), np.array([size])
        return regions.count_in_segments(device, held, sums, *stretch, window, step)

    return Case(
        run,
        {"count_segments": Cost(16 * len(packed) + 8 * size, 20 * size)},
        (lambda xp, flags: ports.window_counts(xp, flags, window)[::step], flags),
        goal=10,
    )


def _tracing(is_tiny: bool, kernel: Kernel, values: Array, port: Any, *options: int) -> Case:
    n_starts, longest = (40, 100) if is_tiny else (2000, 10_000)
    starts, lengths = np.arange(n_starts) * 400, np.arange(1, longest + 1)

    def run(device: Device) -> Array:
        found = device.empty((n_starts, longest), np.float64)
        arrays = map(device.put, (values, starts, lengths))
        device.launch(kernel, *arrays, *options, found, warps=n_starts)
        return device.get(found[:, ::7])

    def ported(xp: Any, *args: Any) -> Any:
        return port[0](xp, *args, longest)[:, ::7]

    cost = Cost(8 * n_starts * longest, n_starts * longest * (6 + 2 * FUNCTION))
    return Case(run, {kernel.function.__name__: cost}, (ported, port[1], starts))


def frequency_traces(is_tiny: bool) -> Case:
    flags, packed, _ = _flags(is_tiny)
    return _tracing(is_tiny, traces.trace_frequency, packed, (ports.trace_means, flags))


def mean_traces(is_tiny: bool) -> Case:
    values = np.random.default_rng(0).random(20_000 if is_tiny else 10**6)
    return _tracing(is_tiny, traces.trace_mean, values, (ports.trace_means, values))


def type_traces(is_tiny: bool) -> Case:
    tokens = np.random.default_rng(0).zipf(1.2, 20_000 if is_tiny else 10**6) % 50_000
    back = traces.look_back(tokens)
    return _tracing(is_tiny, traces.trace_types, back, (ports.trace_types, back[:, 0]), 0)


def _edges(is_tiny: bool) -> tuple[Array, int, int]:
    """The sums at the edges of some stretches, and how many starts and gaps to take."""
    n_stretches, n_starts, n_gaps = (edges.GROUP, 20, 40) if is_tiny else (24, 9000, 512)
    steps = np.random.default_rng(0).integers(2, size=(n_stretches, 2, n_starts + n_gaps + 1))
    return steps.cumsum(axis=2, dtype=float), n_starts, n_gaps


def band_terms(is_tiny: bool) -> Case:
    sums, n_starts, n_gaps = _edges(is_tiny)

    def run(device: Device) -> Array:
        terms, grid = device.xp.zeros((n_starts, n_gaps)), {"threads": n_gaps, "layers": n_starts}
        device.launch(edges.add_band_terms, device.put(sums), 0, 1, terms, **grid)
        return device.get(terms)

    cost = Cost(sums.nbytes + 8 * n_starts * n_gaps, 12 * len(sums) * n_starts * n_gaps)
    port = ports.end_terms, sums, n_starts, np.arange(1, n_gaps + 1)
    return Case(run, {"add_band_terms": cost}, port)


def pair_terms(is_tiny: bool) -> Case:
    sums, n_starts, n_gaps = _edges(is_tiny)
    gaps = np.arange(1, n_gaps + 1)

    def run(device: Device) -> Array:
        terms, grid = device.xp.zeros((n_gaps, 512)), {"threads": 512, "layers": n_gaps}
        args = device.put(sums), n_starts, device.put(gaps), terms
        device.launch(edges.add_pair_terms, *args, **grid)
        return device.get(terms.sum(axis=1))

    port = lambda *args: ports.end_terms(*args).sum(axis=0), sums, n_starts, gaps
    return Case(
        run, {"add_pair_terms": Cost(sums.nbytes, 12 * len(sums) * n_starts * n_gaps)}, port
    )


CASES = (
    *(scanning, window_counts, track_counts),
    *(frequency_traces, mean_traces, type_traces, band_terms, pair_terms),
)
