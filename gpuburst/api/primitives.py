"""The kernels, on a user's own arrays. Each returns the kind of array that it is given."""

from typing import Any

import numpy as np
from dask.base import is_dask_collection
from scipy.sparse import issparse

from gpuburst.core.arrays import DeviceArray, ceil_div, spans
from gpuburst.core.errors import GpuburstError, check_choice, check_seed, check_whole
from gpuburst.engine.devices import device_of
from gpuburst.kernels import bits
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.design import Design


def window_counts(indicator: Any, window: int, *, step: int = 1) -> Any:
    """The number of events in each whole window of a NumPy, CuPy or Dask array of 0s and 1s.

    >>> window_counts([1, 0, 1, 1, 0], 3)
    array([2, 2, 2], dtype=int32)
    """
    window, step = check_whole("window", window, 1), check_whole("step", step, 1)
    indicator = indicator if hasattr(indicator, "dtype") else np.asarray(indicator)
    if indicator.ndim != 1:
        raise GpuburstError(f"The indicator has {indicator.ndim} dimensions, but must have one.")
    n_windows = max(0, (indicator.shape[0] - window) // step + 1)
    dtype = np.int32 if window < 2**31 else np.int64

    def under(windows: range) -> Any:
        return indicator[windows.start * step : (windows.stop - 1) * step + window]

    if is_dask_collection(indicator):
        import dask.array as da

        per_chunk = ceil_div(max(window, *indicator.chunks[0]), step)
        parts = [
            under(block)
            .rechunk(-1)
            .map_blocks(
                window_counts,
                window,
                step=step,
                chunks=(len(block),),
                meta=indicator._meta.astype(dtype),
            )
            for block in spans(0, n_windows, per_chunk)
        ]
        return da.concatenate(parts) if parts else indicator[:0].astype(dtype)
    with (device := device_of(indicator)):
        counts = device.empty((n_windows,), dtype)
        for block in spans(0, n_windows, ceil_div(max(window, device.budget // 4), step)):
            packed = bits.pack(device.xp, as_flags(device, under(block)))
            bits.window_counts(device, packed, window, step, counts[block.start : block.stop])
        return counts


def as_flags(device: Device, values: Any) -> DeviceArray:
    values = device.xp.asarray(values)
    if values.dtype == bool:
        return values
    if values.dtype.kind not in "iuf" or ((values != 0) & (values != 1)).any():
        raise GpuburstError("An indicator may hold only 0 and 1, or False and True.")
    return values != 0


def resample(
    values: Any, in_a: Any, *, method: str = "permutation", resamples: int = 9_999, seed: int = 0
) -> Any:
    """The mean of group A less that of group B, in resamples of the pooled texts.

    The last axis of `values`, a NumPy, CuPy or Dask array, runs over the texts; in the result it
    runs over the resamples. `in_a` is true for the texts of group A. `method` is "permutation" or
    "bootstrap", and a seed gives the same resamples as that test does in `gb.compare`.

    The results are rounded floats. To count ties, as a p-value must, compare their size with
    `abs(observed) - 1e-12 * abs(values).max()`, or with 1e-5 in float32.

    >>> resample([[1.0, 2.0, 3.0, 4.0]], [True, True, False, False], resamples=5).shape
    (1, 5)
    """
    check_choice("method", method, ("permutation", "bootstrap"))
    resamples = check_whole("resamples", resamples, 1)
    seed = check_seed(seed)
    values = values if hasattr(values, "dtype") else np.asarray(values)
    with (holder := device_of(in_a)):
        in_a = holder.get(as_flags(holder, in_a))
    size_a, size_b = int(in_a.sum()), int((~in_a).sum())
    if values.shape[-1:] != in_a.shape or not (size_a and size_b):
        raise GpuburstError("in_a needs a label for each text on the last axis, and both labels.")
    dtype = np.float32 if values.dtype == np.float32 else np.float64
    if is_dask_collection(values):
        return values.rechunk({-1: -1}).map_blocks(
            lambda block: resample(block, in_a, method=method, resamples=resamples, seed=seed),
            chunks=(*values.chunks[:-1], (resamples,)),
            meta=values._meta.astype(dtype),
        )
    design = Design.of_texts(in_a)
    weights = design.permutations(seed) if method == "permutation" else design.bootstrap(seed)
    with (device := device_of(values)):
        values = values.astype(dtype) if issparse(values) else device.xp.asarray(values, dtype)
        differences, done = device.empty((*values.shape[:-1], resamples), dtype), 0
        for matrix in weights.matrices(device, range(resamples)):
            signed = matrix.astype(dtype)
            signed = signed * len(in_a) - size_a if method == "permutation" else signed
            differences[..., done : done + signed.shape[1]] = values @ (signed / (size_a * size_b))
            done += signed.shape[1]
        return differences
