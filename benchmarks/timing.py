"""Time, peak memory, and one row of the benchmark. The memory figures need Linux."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import psutil

HEADER = (
    "| Work | gpuburst | Memory | Baseline | Its time | Ratio | Target |\n" + "| --- " * 7 + "|"
)

# A child's peak includes its parent's at the fork, so a small process stands between.
_REPORT_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=-3); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Peak(int):
    """The most bytes that a command held."""


class Seconds(float):
    """A time, with the most bytes that a command held, or that a call added to this process."""

    peak: int


def duration(seconds: float) -> str:
    return f"{seconds:,.1f} s" if seconds >= 10 else f"{1000 * seconds:,.{int(seconds < 0.1)}f} ms"


def memory(seconds: float) -> str:
    return f"{seconds.peak >> 20:,} MiB" if isinstance(seconds, Seconds) else ""


class Row(NamedTuple):
    work: str
    seconds: float
    baseline: str = ""
    baseline_seconds: float = 0
    target: float | None = None

    def __str__(self) -> str:
        ratio = float(self.baseline_seconds / self.seconds)
        cells = [self.work, duration(self.seconds), memory(self.seconds), self.baseline, "", "", ""]
        if self.baseline_seconds:
            cells[4:6] = (
                duration(self.baseline_seconds),
                f"{ratio:,.{(ratio < 100) + (ratio < 2)}f}×",
            )
        if self.target:
            cells[6] = f"{self.target:.2g}×" if self.target < 10 else f"{self.target:g}×"
            cells[6] += ", missed" * (ratio < self.target)
        return f"| {' | '.join(cells)} |"


def _high_water() -> int:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024


def best_time(work: Callable[[], Any], budget: float = 2.0, fewest: int = 2) -> tuple[Seconds, Any]:
    """The shortest of the runs that fit the budget in seconds, and the result."""
    times: list[float] = []
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    held = psutil.Process().memory_info().rss
    while len(times) < fewest or (sum(times[1:]) < budget and times[0] < 30):
        result = None
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    seconds = Seconds(min(times))
    seconds.peak = result if isinstance(result, Peak) else max(0, _high_water() - held)
    return seconds, result


def python(*arguments: object, **environment: str) -> Peak:
    """Run Python in a process of its own."""
    command = [sys.executable, "-S", "-c", _REPORT_PEAK, sys.executable, *map(str, arguments)]
    installed = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # a user's copy has its bytecode
    return Peak(int(subprocess.check_output(command, env=installed | environment)) * 1024)


def command(*arguments: object, **environment: str) -> Peak:
    """Run gpuburst in a process of its own."""
    return python("-m", "gpuburst", *arguments, "--quiet", **environment)
