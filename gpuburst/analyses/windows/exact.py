"""The distances between the means of windows, over all starts. docs/windows.md derives them."""

import itertools
from collections import defaultdict
from typing import Any

import numpy as np

from gpuburst.analyses.windows.signals import SPAN, Signal, count_starts, nearby
from gpuburst.core.arrays import Array, DeviceArray, ceil_div, enumerate_runs, spans
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels import edges as kernels
from gpuburst.kernels.compiler import Device
from gpuburst.stats.distances import Pairs

SHORTEST_BLOCK = 1 << 15  # a longer block would lose digits to a trend, and a shorter one time
BAND = 512  # diagonals of the matrix in one task
EDGE_BYTES = 1 << 26
BYTES_PER_LAG = 400  # what a task's transforms take, for each position of the longest window
WAVE_BYTES = 1 << 31  # what the tasks that run at once may take


def exact_distances(engine: Engine, signals: list[Signal], lengths: Array, dtype: Any) -> Pairs:
    """D for all pairs of `lengths`, with the valid starts of all signals pooled."""
    longest = int(lengths[-1])
    fitting = [signal.only(signal.start_counts(longest) > 0) for signal in signals]
    batches = [
        signal.only(batch)
        for signal in fitting
        for batch in spans(0, len(signal.stretches), max(1, EDGE_BYTES // (16 * longest)))
    ]
    variograms = [_variogram(engine, batch, longest) for batch in batches]
    # In units of the largest lag's mean square no distance exceeds 4, so float32 can hold them.
    largest = np.sum(variograms, axis=0).max() or 1.0
    matrix = np.zeros((len(lengths), len(lengths)), dtype)
    add = _add_bands if longest - lengths[0] < len(lengths) else _add_pairs
    for batch, variogram in zip(batches, variograms, strict=True):
        add(engine.here, *_summarise(batch, variogram), lengths, 1 / largest, matrix)
    mirror(engine, matrix)
    return Pairs(matrix, largest / count_starts(signals, longest))


def mirror(engine: Engine, matrix: Array) -> None:
    bands = spans(0, len(matrix), BAND)
    engine.here.map(
        lambda _, rows: kernels.mirror(matrix, rows.start, rows.stop), bands, "Distances"
    )


def _sums_before(values: Array) -> Array:
    return np.cumulative_sum(values, axis=-1, include_initial=True)


def _summarise(signal: Signal, variogram: Array) -> tuple[Array, Array]:
    """The cumulative sums at the stretches' edges, and z for each length from 0 to the longest."""
    longest = len(variogram)
    places = np.column_stack([signal.stretches[:, 0], signal.stretches[:, 1] - longest + 1]).ravel()
    values = np.empty((len(places), longest - 1))
    for run in nearby(places, SPAN, len(places)):
        span = signal.read(first := int(places[run.start]), int(places[run.stop - 1]) + longest - 1)
        for row in range(run.start, run.stop):
            values[row] = span[places[row] - first :][: longest - 1]
    values -= values[:, :1].copy()
    signs, sizes = np.tile([-1.0, 1.0], len(signal.stretches)), np.arange(longest + 1)
    sums, squares = _sums_before(values), _sums_before(signs @ values**2)
    within_edges = _sums_before(sizes[:-1] * squares - signs @ sums**2)
    pairs = _sums_before(np.cumsum(variogram)) + within_edges
    return sums.reshape(-1, 2, longest), pairs / np.maximum(sizes, 1) - _sums_before(squares)


def _variogram(engine: Engine, signal: Signal, longest: int) -> Array:
    """For each lag b below `longest`, the sum of (y[i + b] − y[i])² over the valid starts i."""
    per_block = max(SHORTEST_BLOCK, _power_of_two(min(12 * longest, max(4 * longest, 1 << 20))))
    per_block -= 2 * longest
    counts = signal.start_counts(longest)
    stretch, place = enumerate_runs(ceil_div(counts, per_block))
    starts = signal.stretches[stretch, 0] + place * per_block
    counts = np.minimum(counts[stretch] - place * per_block, per_block)

    def task(device: Device, run: slice) -> Array:
        first, last = int(starts[run.start]), run.stop - 1
        values = signal.read(first, int(starts[last] + counts[last]) + longest - 1)
        by_size = defaultdict(list)
        for start, count in zip((starts[run] - first).tolist(), counts[run].tolist(), strict=True):
            by_size[_power_of_two(count + 2 * longest)].append(
                values[start:][: count + longest - 1]
            )
        parts = (_block_variogram(device, *each, longest) for each in by_size.items())
        return device.get(sum(parts))

    # Neither the cut nor the order of the sum depends on the workers, so the last digits do not.
    runs = list(nearby(starts, max(SPAN, 8 * longest), len(starts)))
    total = np.zeros(longest)
    for wave in spans(0, len(runs), max(1, WAVE_BYTES // (BYTES_PER_LAG * longest))):
        for part in engine.map(task, runs[wave.start : wave.stop], "Covariances"):
            total[1:] += part[1:]
    return total


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _block_variogram(device: Device, size: int, blocks: list[Array], longest: int) -> DeviceArray:
    """Each block holds its starts and a tail of `longest` − 1, and is centred on its own mean."""
    xp, tail_size = device.xp, _power_of_two(2 * longest)
    whole, tail, ends = xp.zeros(size // 2 + 1), xp.zeros(tail_size // 2 + 1), xp.zeros(longest)
    rows = min(len(blocks), max(2, (device.cache or device.budget) // (32 * size)))
    centred, tails = xp.zeros((rows, size)), xp.zeros((rows, tail_size))
    for batch in spans(0, len(blocks), rows):
        done = 0
        for length, alike in itertools.groupby(blocks[batch.start : batch.stop], len):
            values = device.put(np.array(list(alike)))  # together, as each call costs a GPU time
            places = slice(done, done := done + len(values))
            centred[places, :length], centred[places, length:] = values, 0
            own = centred[places, :length]
            own -= own[:, :1].copy()  # a constant then gives exact zeros, which a mean may not
            own -= own.mean(axis=1, keepdims=True)
            tails[places, : longest - 1] = own[:, length - longest + 1 :]
        for power, part in ((whole, centred), (tail, tails)):
            spectra = xp.fft.rfft(part[: len(batch)])
            power += (spectra.real**2 + spectra.imag**2).sum(axis=0)
        edge = slice(len(batch)), slice(longest - 1)
        ends[1:] += (tails[edge] ** 2 - centred[edge] ** 2).sum(axis=0)
    products = xp.fft.irfft(whole)[:longest] - xp.fft.irfft(tail)[:longest]
    return 2 * (products[0] - products) + xp.cumsum(ends)


def _add_bands(
    engine: Engine, edges: Array, scatter: Array, lengths: Array, weight: float, matrix: Array
) -> None:
    """For consecutive lengths: along a diagonal, each pair adds one term to those of the last."""
    edges = np.pad(edges, [(0, -len(edges) % kernels.GROUP), (0, 0), (0, 0)])

    def task(device: Device, gaps: range) -> None:
        held, sums = device.put(edges), np.zeros(len(gaps))
        rows = max(1, (device.cache or device.budget) // (16 * BAND))
        for tile in spans(0, int(lengths[-1]) - gaps.start, rows):
            terms = device.xp.zeros((len(tile), len(gaps)))
            corner = tile.start, gaps.start
            shape = {"threads": len(gaps), "layers": len(tile)}
            device.launch(kernels.add_band_terms, held, *corner, terms, **shape)
            kernels.add_band(device.get(terms), *corner, sums, scatter, weight, matrix)

    engine.map(task, spans(1, len(lengths), BAND), "Distances")


def _add_pairs(
    engine: Engine, edges: Array, scatter: Array, lengths: Array, weight: float, matrix: Array
) -> None:
    """For a grid: a pair has as many terms as its shorter length, which is mostly few."""

    def task(device: Device, rows: range) -> None:
        held = device.put(edges)
        for row in rows:
            shorter, gaps = int(lengths[row]), lengths[row + 1 :] - lengths[row]
            terms = device.xp.zeros((len(gaps), min(shorter, BAND)))
            shape = {"threads": BAND, "layers": len(gaps)}
            device.launch(kernels.add_pair_terms, held, shorter, device.put(gaps), terms, **shape)
            sums = device.get(terms.sum(axis=1))
            matrix[row, row + 1 :] += weight * kernels.distance(scatter, shorter, gaps, sums)

    tasks = 4 * len(engine.devices)
    engine.map(task, [range(i, len(lengths) - 1, tasks) for i in range(tasks)], "Distances")
