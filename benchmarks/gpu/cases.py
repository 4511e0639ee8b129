"""Times a job's kernels beside their floors, one thread of the CPU, and a plain CuPy port.

An operation is one on 32 bits in one lane, and one on 64 bits counts as two.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.gpu.clock import Timing, best, limits
from gpuburst.core.arrays import Array
from gpuburst.engine.devices import Cpu
from gpuburst.kernels.compiler import Device

DRAW = 20  # operations in 64 random bits
FUNCTION = 15  # and in a float32 logarithm, power or division

CPU_COLUMNS = ("Kernel", "Time", "Floor", "Set by", "Gap")
GPU_COLUMNS = (*CPU_COLUMNS, "One CPU thread", "Job", "CuPy port", "Port ÷ job", "Target")


class Cost(NamedTuple):
    """The least that a kernel must do: each input read once, and each output written once."""

    bytes: float
    operations: float


class Case(NamedTuple):
    run: Callable[[Device], Array]
    costs: dict[str, Cost]  # of the kernels to report
    port: tuple[Any, ...]  # a function of `xp`, and its other arguments
    error: float = 0  # by which the port's own random numbers move its results, on average
    goal: float = 2  # times the port's speed
    seconds: float | None = None  # the target for the kernels' time on an H100


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{0 if seconds >= 0.1 else 1 if seconds >= 0.01 else 2}f} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.{int(ratio < 10)}f}×"


def _check(found: Array, expected: Array, error: float, other: str) -> None:
    distance, allowed = np.abs(found - expected).mean(), error + 1e-6 * np.abs(expected).mean()
    assert distance <= allowed, f"results differ from {other} by {distance:.3g} on average"


def measure(case: Case, device: Device, is_tiny: bool) -> Iterator[list[str]]:
    """A row for each kernel. A job lasts from its first launch to the end of its last."""
    budget, cpu = 0 if is_tiny else 0.3, Cpu()
    cpu.cache = 0  # or tables would take the common words from `count_outside`
    on_cpu = best(cpu, lambda: case.run(cpu), budget)
    is_cpu, rates = isinstance(device, Cpu), limits(device, is_tiny)
    own = on_cpu
    if not is_cpu:
        # Filling memory first hides the time that Python takes to launch, and empties the cache.
        with device:
            clear = partial(device.empty((1 if is_tiny else 1 << 30,), np.uint8).fill, 0)
        kernels = best(device, lambda: case.run(device), budget, clear).kernels
        own = best(device, lambda: case.run(device), budget)._replace(kernels=kernels)
    _check(own.result, on_cpu.result, case.error / 10, "the CPU's")
    rows = []
    for name, cost in case.costs.items():
        floor, limit = max(zip(np.divide(cost, rates), Cost._fields, strict=True))
        seconds = own.kernels[name]
        assert seconds, f"{name} was not launched"
        row = [name, milliseconds(seconds), milliseconds(floor), limit, times(seconds / floor)]
        rows.append(row if is_cpu else [*row, milliseconds(on_cpu.kernels[name])])
    try:
        if not is_cpu:
            rows[0] += _beside_port(case, device, own, budget)
    finally:  # the kernels' times hold even if the port fails
        yield from rows


def _beside_port(case: Case, device: Device, own: Timing, budget: float) -> list[str]:
    with device:
        function, *args = (device.put(x) if isinstance(x, np.ndarray) else x for x in case.port)
        port = best(device, lambda: function(device.xp, *args), budget)
        _check(own.result, device.get(port.result), case.error, "the port's")
    ratio = port.seconds / own.span
    target = f"{case.goal:g}×" + ", missed" * (ratio < case.goal)
    if case.seconds:
        missed = own.kernels.total() > case.seconds
        target += f"; {1000 * case.seconds:g} ms in kernels" + ", missed" * missed
    return [milliseconds(own.span), milliseconds(port.seconds), times(ratio), target]
