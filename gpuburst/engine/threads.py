"""Runs tasks in this process, on the CPU's threads or on the GPUs."""

import functools
import threading
from collections.abc import Callable, Iterable, Sequence
from queue import SimpleQueue
from typing import Any, TypeAlias

from dask import threaded

from gpuburst.core.wording import counted
from gpuburst.engine.devices import Cpu, choose_gpus
from gpuburst.kernels.compiler import Device

Task: TypeAlias = Callable[[Device, Any], Any]
Take: TypeAlias = Callable[[int, Any], None]  # gets the number of an item, and its outcome


class Threads:
    """So many threads on the CPU, or on the GPUs as far as their memory allows, and one at least.

    Work is cut for `devices`. Threads share a GPU because much of a task runs on the host.
    """

    def __init__(self, device: str, workers: int, most_gpus: int | None = None) -> None:
        gpus = choose_gpus(device, most_gpus)
        self.devices: list[Device] = [*gpus] or [Cpu()] * workers
        self.has_gpus = bool(gpus)
        self.name = ", ".join(gpu.name for gpu in gpus) or f"cpu ({counted(workers, 'thread')})"
        self._idle: SimpleQueue[Device] = SimpleQueue()
        turns = [gpu for turn in range(workers) for gpu in gpus if turn < gpu.most_tasks]
        for each in turns[: max(workers, len(gpus))] or self.devices:
            self._idle.put(each)
        self._n_threads = self._idle.qsize()

    def call(self, task: Task, item: Any) -> Any:
        """Run one task in the calling thread, on a device that is idle."""
        device = self._idle.get()
        try:
            with device:
                return task(device, item)
        finally:
            self._idle.put(device)

    def run(self, task: Task, items: Sequence[Any], numbers: Iterable[int], take: Take) -> None:
        taking = threading.Lock()

        def run_one(number: int) -> None:
            outcome = self.call(task, items[number])
            with taking:
                take(number, outcome)

        graph = {("task", number): (functools.partial(run_one, number),) for number in numbers}
        if len(graph) == 1:  # waking a thread would cost more than many such tasks do
            return run_one(next(iter(graph))[1])
        threaded.get(graph, list(graph), num_workers=self._n_threads)


class Loop:
    """One task after another, on a device that the calling thread holds already."""

    def __init__(self, device: Device) -> None:
        self.devices, self.name = [device], device.name

    def run(self, task: Task, items: Sequence[Any], numbers: Iterable[int], take: Take) -> None:
        for number in numbers:
            take(number, task(self.devices[0], items[number]))
