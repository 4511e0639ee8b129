"""The W-T matrix and its distances, on a user's own array. Each returns that kind of array."""

from collections.abc import Callable
from typing import Any

import numpy as np
from dask.base import is_dask_collection

from gpuburst.analyses.windows.measures import AVERAGES, DEFAULT_POSITIONS, Measure, check_statistic
from gpuburst.analyses.windows.plan import Plan, check_memory
from gpuburst.analyses.windows.sampled import draw_ranks, gram_distances, trace_matrix
from gpuburst.analyses.windows.signals import Signal, Statistic, count_starts
from gpuburst.core.arrays import Array, spans
from gpuburst.core.errors import GpuburstError, check_seed, check_whole
from gpuburst.engine.devices import device_of
from gpuburst.engine.scheduler import Engine
from gpuburst.readers.series import BLOCK_VALUES, as_numbers
from gpuburst.stats.distances import centre
from gpuburst.store.flags import Flags, on_host
from gpuburst.store.series import SeriesInMemory


def wt_matrix(
    values: Any,
    windows: Any,
    *,
    statistic: Statistic = "mean",
    positions: Any = None,
    seed: int = 0,
    device: str | None = None,
    workers: int | None = None,
) -> Any:
    """The statistic of each window length (rows) at each start (columns): equation 6.4.

    Args:
        values: A NumPy, CuPy or Dask array of indicators, numbers or token numbers. NaN is a gap.
        windows: The lengths, ascending; or one number M, for 1 to M.
        statistic: "mean" (or "frequency"), "hapax", "ttr", or a function of a window.
        positions: The starts, or how many to draw. By default, all where the longest window fits.
        device: By default, the one that holds `values`.

    >>> wt_matrix([1, 0, 1, 1], [1, 2])
    array([[1. , 0. , 1. ],
           [0.5, 0.5, 1. ]])
    """
    lengths, engine = _lengths(windows), _engine(values, device, workers)
    signal = _signal(values, statistic, lengths)
    ranks = _ranks(signal, int(lengths[-1]), positions, seed)
    check_memory(8 * len(lengths) * len(ranks), "The W-T matrix", "Give fewer positions.")

    def compute() -> Array:
        order = np.argsort(ranks, kind="stable")
        matrix = trace_matrix(engine, [signal], statistic, lengths, ranks[order])
        return (matrix if (np.diff(order) == 1).all() else matrix[order.argsort()]).T

    return _like(values, compute, (len(lengths), len(ranks)))


def wt_distances(
    values: Any,
    windows: Any = None,
    *,
    statistic: Statistic = "mean",
    positions: int | None = None,
    seed: int = 0,
    device: str | None = None,
    workers: int | None = None,
) -> Any:
    """The mean squared difference of the statistic between each two window lengths.

    It takes the arguments of `wt_matrix`, or such a matrix alone. The mean and the frequency are
    exact over all starts unless `positions` is given; the other statistics draw 10,000.

    >>> wt_distances([1, 0, 1, 1], [1, 2]).round(4)
    array([[0.    , 0.1667],
           [0.1667, 0.    ]])
    """
    engine = _engine(values, device, workers)
    if windows is None:
        return _of_matrix(engine, values if hasattr(values, "shape") else np.asarray(values))
    lengths = _lengths(windows)
    signal = _signal(values, statistic, lengths)
    if positions is not None or statistic not in AVERAGES:
        positions = check_whole(
            "positions", DEFAULT_POSITIONS if positions is None else positions, 1
        )
    plan = Plan([signal], statistic, positions, check_seed(seed))

    def compute() -> Array:
        pairs = plan.pairs(engine, lengths, np.float64)
        return np.multiply(pairs.matrix, pairs.unit, out=pairs.matrix)

    return _square(values, compute, len(lengths))


def _of_matrix(engine: Engine, matrix: Any) -> Any:
    if len(matrix.shape) != 2 or not min(matrix.shape) > 0:
        raise GpuburstError("Give a sequence and its window lengths, or a W-T matrix alone.")
    size, n_starts = matrix.shape

    def block(starts: range) -> Array:
        traces = as_numbers(_fetch(matrix[:, starts.start : starts.stop]), "The matrix").T.copy()
        if np.isnan(traces).any():
            raise GpuburstError("The matrix holds NaN. Leave out those starts.")
        return centre(traces)

    blocks = spans(0, n_starts, max(1, 4 * BLOCK_VALUES // size))
    return _square(matrix, lambda: gram_distances(engine, map(block, blocks), n_starts, size), size)


def _square(source: Any, compute: Callable[[], Array], size: int) -> Any:
    check_memory(8 * size**2, f"All pairs of {size:,} lengths", "Give fewer lengths.")
    return _like(source, compute, (size, size))


def _lengths(windows: Any) -> Array:
    if np.isscalar(windows):
        windows = range(1, check_whole("windows", windows, 1, 10**8) + 1)
    lengths = _fetch(windows)
    is_whole = lengths.ndim == 1 and lengths.dtype.kind in "iuf" and (lengths % 1 == 0).all()
    if not (is_whole and len(lengths) and (np.diff(lengths.astype(np.int64), prepend=0) > 0).all()):
        raise GpuburstError("windows must be whole numbers of at least 1, in ascending order.")
    return lengths.astype(np.int64)


def _fetch(array: Any) -> Array:
    with device_of(array):
        return on_host(array)


def _engine(values: Any, device: str | None, workers: int | None) -> Engine:
    return Engine(device or device_of(values).name.split()[0], workers, quiet=True)


def _signal(values: Any, statistic: Statistic, lengths: Array) -> Signal:
    check_statistic(statistic)
    values = _fetch(values) if hasattr(values, "__cuda_array_interface__") else values
    is_indicator = statistic == "frequency" or getattr(values, "dtype", None) == np.bool_
    store = Flags(values) if is_indicator else SeriesInMemory(values)
    signal = Measure(statistic, None).signal(store)
    if not count_starts([signal], int(lengths[-1])):
        raise GpuburstError(f"No window of {lengths[-1]:,} fits between the gaps and the ends.")
    return signal


def _ranks(signal: Signal, longest: int, positions: Any, seed: int) -> Array:
    available = count_starts([signal], longest)
    if positions is None or np.isscalar(positions):
        count = available if positions is None else check_whole("positions", positions, 1)
        check_memory(24 * min(count, available), "The starts", "Give fewer positions.")
        return draw_ranks(available, count, check_seed(seed))
    starts = _fetch(positions)
    if starts.ndim == 1 and starts.dtype.kind in "iu":
        starts, counts = starts.astype(np.int64), signal.start_counts(longest)
        stretch = signal.stretches[:, 0].searchsorted(starts, "right") - 1
        place = starts - signal.stretches[stretch, 0]
        if ((place >= 0) & (place < counts[stretch])).all():
            return (np.cumsum(counts) - counts)[stretch] + place
    raise GpuburstError(f"positions must be starts at which a window of {longest:,} fits.")


def _like(source: Any, compute: Callable[[], Array], shape: tuple[int, int]) -> Any:
    if is_dask_collection(source):
        import dask
        import dask.array as da

        return da.from_delayed(dask.delayed(compute)(), shape, np.float64)
    result = compute()
    if not hasattr(source, "__cuda_array_interface__"):
        return result
    with (holder := device_of(source)):
        return holder.put(result)
