"""Times a device's launches, and measures the limits of its memory and its arithmetic."""

import functools
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

from gpuburst.engine.devices import Cpu, Gpu
from gpuburst.kernels.compiler import Device, Kernel


class Timing(NamedTuple):
    result: Any
    seconds: float
    kernels: Counter[str]  # seconds in each
    span: float  # from the start of the first launch to the end of the last


def _mark(device: Device) -> Any:
    if isinstance(device, Cpu):
        return time.perf_counter()
    (event := device.xp.cuda.Event()).record()
    return event


def _between(device: Device, start: Any, stop: Any) -> float:
    if isinstance(device, Cpu):
        return stop - start
    stop.synchronize()
    return device.xp.cuda.get_elapsed_time(start, stop) / 1000


def timed(device: Device, work: Callable[[], Any]) -> Timing:
    """Run `work` once. On the CPU, its kernels' times hold only if it has one thread."""
    marks, in_turn = [], threading.Lock()
    kind = type(device)
    launch = kind.launch

    def marked(own: Device, kernel: Kernel, *args: Any, **grid: int) -> None:
        with in_turn if kind is Gpu else threading.Lock():
            start = _mark(own)
            launch(own, kernel, *args, **grid)
            marks.append((kernel.function.__name__, start, _mark(own)))

    with device, mock.patch.object(kind, "launch", marked):
        start, result, stop = _mark(device), work(), _mark(device)
        seconds, kernels = _between(device, start, stop), Counter[str]()
        for name, *ends in marks:
            kernels[name] += _between(device, *ends)
        span = _between(device, marks[0][1], marks[-1][2]) if marks else 0
    return Timing(result, seconds, kernels, span)


def best(device: Device, work: Callable[[], Any], budget: float) -> Timing:
    """The quickest of two to five runs, as far as the budget in seconds allows."""
    runs = [timed(device, work)]
    while len(runs) < 2 or (len(runs) < 5 and sum(run.seconds for run in runs[1:]) < budget):
        runs.append(timed(device, work))
    return min(runs, key=lambda run: run.seconds)


@functools.cache
def limits(device: Device, is_tiny: bool) -> tuple[float, float]:
    """Bytes a second in a large copy, and float32 multiply-adds a second in a matrix product."""
    side = 64 if is_tiny else 2048 if isinstance(device, Cpu) else 8192
    with device, threadpool_limits(1):
        source, target = (device.xp.ones(16 * side**2, np.float32) for _ in range(2))
        matrix = device.put(np.random.default_rng(0).random((side, side), np.float32))
        copy = best(device, lambda: target.__setitem__(..., source), 0.2)
        product = best(device, lambda: matrix @ matrix, 0.2)
    return 2 * source.nbytes / copy.seconds, side**3 / product.seconds
