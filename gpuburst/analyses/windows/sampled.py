"""The W-T matrix at chosen starts, and the distances between its lengths."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from gpuburst.analyses.windows.exact import BAND, mirror
from gpuburst.analyses.windows.signals import SPAN, Signal, Statistic, count_starts, nearby
from gpuburst.core.arrays import Array, ceil_div, offsets_of, spans
from gpuburst.core.blas import one_blas_thread
from gpuburst.core.errors import GpuburstError
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels import bits
from gpuburst.kernels import traces as kernels
from gpuburst.kernels.compiler import Device
from gpuburst.readers.series import LARGEST
from gpuburst.stats.distances import centre

BLOCK_BYTES = 1 << 27


def draw_ranks(available: int, positions: int | None, seed: int) -> Array:
    """Valid starts drawn with replacement (§6.4.2), or each of them once if that is no more."""
    if positions is None or positions >= available:
        return np.arange(available)
    return np.sort(np.random.default_rng(seed).integers(available, size=positions))


def trace_matrix(
    engine: Engine,
    signals: list[Signal],
    statistic: Statistic,
    lengths: Array,
    ranks: Array,
    form: Literal["plain", "centred", "counts"] = "plain",
) -> Array:
    """The statistic at the valid starts of ascending `ranks` (rows) and each length (columns).

    As counts, it is multiplied by the length and held in the smallest type that fits.
    """
    longest = int(lengths[-1])
    matrix = np.empty(
        (len(ranks), len(lengths)), np.min_scalar_type(longest) if form == "counts" else float
    )
    row_bytes = 8 * (longest if callable(statistic) else len(lengths))
    most = max(1, min(engine.budget // row_bytes, ceil_div(len(ranks), len(engine.devices))))
    before = offsets_of([count_starts([signal], longest) for signal in signals])
    rows, items, outputs = ranks.searchsorted(before), [], []
    for index, signal in enumerate(signals):
        own = slice(rows[index], rows[index + 1])
        starts = signal.starts(longest, ranks[own] - before[index])
        span = SPAN * (8 if signal.read_words and not callable(statistic) else 1)
        for run in nearby(starts, span, most):
            items.append((index, starts[run]))
            outputs.append(matrix[own][run])

    def task(device: Device, item: tuple[int, Array], rows: Array) -> None:
        signal, starts = signals[item[0]], item[1]
        if callable(statistic):
            _call(signal, statistic, starts, lengths, rows)
        elif form == "counts":
            _launch(device, signal, statistic, starts, lengths, shares := np.empty(rows.shape))
            shares *= lengths
            np.rint(shares, out=rows, casting="unsafe")
        else:
            _launch(device, signal, statistic, starts, lengths, rows)
        if form == "centred":
            centre(rows)

    engine.fill(task, items, "Windows", outputs)
    return matrix


def _launch(
    device: Device, signal: Signal, statistic: str, starts: Array, lengths: Array, rows: Array
) -> None:
    first, stop = int(starts[0]), int(starts[-1] + lengths[-1])
    options: tuple[int, ...] = ()
    if statistic in ("hapax", "ttr"):
        tokens = pd.factorize(signal.read(first, stop), use_na_sentinel=False)[0]
        kernel, values = kernels.trace_types, kernels.look_back(tokens)
        options = (int(statistic == "hapax"),)
    elif signal.read_words:
        kernel = kernels.trace_frequency
        values, first = signal.read_words(first // 64, bits.words_for(stop)), first // 64 * 64
    else:
        kernel, values = kernels.trace_mean, np.asarray(signal.read(first, stop), np.float64)
    traces = rows if device.xp is np else device.empty(rows.shape, rows.dtype)
    arrays = map(device.put, (values, starts - first, lengths))
    device.launch(kernel, *arrays, *options, traces, warps=len(starts))
    if traces is not rows:
        rows[:] = device.get(traces)


def _call(
    signal: Signal, statistic: Callable[..., Any], starts: Array, lengths: Array, rows: Array
) -> None:
    """A user's function runs on the host. With an `axis` parameter it gets many windows a call."""
    values = signal.read(int(starts[0]), int(starts[-1] + lengths[-1]))
    windows = np.lib.stride_tricks.sliding_window_view(values, lengths[-1])[starts - starts[0]]
    windows = windows.astype(np.int64) if signal.read_words else windows
    windows.flags.writeable = False
    is_vectorised = _has_axis(statistic)
    for column, length in enumerate(lengths):
        own = windows[:, :length]
        found = np.asarray(statistic(own, axis=-1) if is_vectorised else list(map(statistic, own)))
        if found.shape != starts.shape or found.dtype.kind not in "biuf":
            raise GpuburstError("The statistic must give one real number for each window.")
        if not (np.abs(found, dtype=np.float64) <= LARGEST).all():
            raise GpuburstError(
                f"The statistic is not finite, or above {LARGEST:g}, for a window of {length:,}. "
                "Mend it, or leave out that length with min_window."
            )
        rows[:, column] = found


def _has_axis(function: Callable[..., Any]) -> bool:
    try:
        return "axis" in inspect.signature(function).parameters
    except ValueError:  # a built-in such as `max`
        return False


def sampled_distances(
    engine: Engine, signals: list[Signal], statistic: Statistic, lengths: Array, ranks: Array
) -> Array:
    """D for all pairs of `lengths`. The W-T matrix is never held whole."""
    blocks = (
        trace_matrix(engine, signals, statistic, lengths, ranks[rows.start : rows.stop], "centred")
        for rows in spans(0, len(ranks), max(1, BLOCK_BYTES // (8 * len(lengths))))
    )
    return gram_distances(engine, blocks, len(ranks), len(lengths))


def gram_distances(engine: Engine, blocks: Iterable[Array], n_starts: int, size: int) -> Array:
    """D from the centred blocks of a W-T matrix of starts × lengths."""
    matrix = np.zeros((size, size))

    def task(device: Device, item: tuple[Array, range]) -> None:
        block, rows = item
        for part in spans(0, len(block), max(1, device.budget // (8 * size))):
            traces = device.xp.asarray(block[part.start : part.stop, rows.start :])
            products = traces[:, : len(rows)].T @ traces
            matrix[rows.start : rows.stop, rows.start :] += device.get(products)

    for block in blocks:
        bands = [(block, rows) for rows in spans(0, size, BAND // 2)]
        with one_blas_thread():
            engine.here.map(task, bands, "Distances")
    norms = matrix.diagonal().copy()
    matrix *= -2
    matrix += norms
    matrix += norms[:, None]
    matrix /= n_starts
    mirror(engine, np.maximum(matrix, 0, out=matrix))
    return matrix
