"""One row of the benchmark."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Row(NamedTuple):
    work: str
    seconds: float
    baseline: str
    baseline_seconds: float
    target: float | None

    def __str__(self) -> str:
        ratio = self.baseline_seconds / self.seconds
        goal = (
            f"{self.target:g}×{'' if ratio >= self.target else ', missed'}" if self.target else ""
        )
        times = [f"{1000 * seconds:,.1f} ms" for seconds in (self.seconds, self.baseline_seconds)]
        return (
            f"| {self.work} | {times[0]} | {self.baseline} | {times[1]} | {ratio:.1f}× | {goal} |"
        )


HEADER = "| Work | gpuburst | Baseline | Its time | Ratio | Target |\n" + "| --- " * 6 + "|"


def best_time(work: Callable[[], Any], budget: float = 2.0) -> tuple[float, Any]:
    """The shortest of the runs that fit the budget in seconds, at least two, and the result."""
    times: list[float] = []
    while len(times) < 2 or (sum(times[1:]) < budget and times[0] < 30):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result
