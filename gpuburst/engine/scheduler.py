"""Runs tasks on the CPU's threads or on the GPUs, through Dask."""

import functools
import math
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, TypeVar

from dask import threaded

from gpuburst.core.arrays import ceil_div, spans
from gpuburst.core.errors import check_whole
from gpuburst.core.progress import progress
from gpuburst.core.wording import counted
from gpuburst.engine.devices import Cpu, choose_gpus, usable_cpus
from gpuburst.kernels.compiler import Device

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MOST_WORKERS = 4096
SHORTEST_TASK_SECONDS = 0.0003  # less than this does not pay for its scheduling
LONGEST_TASK_SECONDS = 0.2  # keeps the progress bar moving and Ctrl-C prompt
CORES_PER_GPU = 200  # a rough worth, used only to size tasks


class Engine:
    """The workers of one call. A task's outcome must not depend on which of them runs it."""

    def __init__(
        self,
        device: str = "auto",
        workers: int | None = None,
        quiet: bool = False,
        scheduler: Any = None,
        checkpoint: Any = None,
    ):
        workers = usable_cpus() if workers is None else workers
        workers = check_whole("--workers", workers, 1, MOST_WORKERS)
        gpus = choose_gpus(device)
        self.devices: list[Device] = gpus or [Cpu()] * workers
        self.budget = min(device.budget for device in self.devices)
        self.tile = self.devices[0].tile
        self.name = ", ".join(gpu.name for gpu in gpus) or f"cpu ({counted(workers, 'thread')})"
        self.quiet = quiet
        self._speed = CORES_PER_GPU if gpus else 1

    def split(
        self, work: range, seconds: float, grain: int, most: int = 2**30, blocks: int = 1
    ) -> list[range]:
        """Cut work that takes one core about `seconds` into even pieces of whole grains.

        Each piece makes a task for each of the `blocks` that the work is already cut into.
        """
        seconds /= self._speed
        workers = len(self.devices)
        rounds = math.ceil(max(seconds / LONGEST_TASK_SECONDS, len(work) / most) / workers)
        tasks = max(1, min(workers * rounds, int(seconds / SHORTEST_TASK_SECONDS)))
        grains = min(ceil_div(len(work), ceil_div(tasks, blocks) * grain), most // grain)
        return spans(work.start, work.stop, max(1, grains) * grain)

    def map(
        self, task: Callable[[Device, Item], Outcome], items: Sequence[Item], label: str
    ) -> list[Outcome]:
        """`task(device, item)` for every item, in order. A device runs one task at a time."""
        idle: SimpleQueue[Device] = SimpleQueue()
        for device in self.devices:
            idle.put(device)

        def run(item: Item) -> Outcome:
            device = idle.get()
            try:
                with device:
                    return task(device, item)
            finally:
                idle.put(device)

        graph = {("task", i): (functools.partial(run, item),) for i, item in enumerate(items)}
        with progress(label, len(items), self.quiet) as report:

            def after_task(key: Any, outcome: Any, graph: Any, state: Any, worker: Any) -> None:
                report(len(state["finished"]))

            options = {
                "num_workers": len(self.devices),
                "callbacks": [(None, None, None, after_task, None)],
            }
            return list(threaded.get(graph, list(graph), **options))
