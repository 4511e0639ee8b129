"""Times a device's launches, and measures the limits of its memory and its arithmetic."""

import functools
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

from gpuburst.engine.devices import Cpu
from gpuburst.kernels.compiler import Device, Kernel

Work = Callable[[], Any]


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


def timed(device: Device, work: Work, before_launch: Work = int) -> Timing:
    """Run `work` once. On the CPU, its kernels' times hold only if it has one thread."""
    marks, kind, launch = [], type(device), type(device).launch
    in_turn = nullcontext() if kind is Cpu else threading.Lock()

    def marked(own: Device, kernel: Kernel, *args: Any, **grid: int) -> None:
        with in_turn:
            before_launch()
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


def best(device: Device, work: Work, budget: float, before_launch: Work = int) -> Timing:
    """The quickest of up to five runs, as far as the budget allows, after one that compiles."""
    runs = [timed(device, work, before_launch) for _ in range(2)][1:]
    while len(runs) < 5 and sum(run.seconds for run in runs) < budget:
        runs.append(timed(device, work, before_launch))
    return min(runs, key=lambda run: run.seconds)


@functools.cache
def limits(device: Device, is_tiny: bool) -> tuple[float, float]:
    """Bytes a second in a large copy, and operations a second in a float32 matrix product."""
    side, size = (64, 1 << 12) if is_tiny else (2048 if isinstance(device, Cpu) else 8192, 1 << 27)
    with device, threadpool_limits(1):
        source, target = (device.xp.ones(size, np.float32) for _ in range(2))
        matrix = device.put(np.random.default_rng(0).random((side, side), np.float32))
        copy = best(device, lambda: target.__setitem__(..., source), 0.2)
        product = best(device, lambda: matrix @ matrix, 0.2)
    return 2 * source.nbytes / copy.seconds, 2 * side**3 / product.seconds
