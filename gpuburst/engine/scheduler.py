"""Cuts work into tasks, and has them run in this process or on a cluster, and kept."""

import itertools
import math
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from gpuburst.core.arrays import Array, ceil_div, spans
from gpuburst.core.errors import check_whole
from gpuburst.core.progress import progress
from gpuburst.engine.devices import Cpu, usable_cpus
from gpuburst.engine.threads import Loop, Threads
from gpuburst.kernels.compiler import Device

if TYPE_CHECKING:
    from gpuburst.engine.checkpoint import Checkpoint
    from gpuburst.engine.cluster import Cluster

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

LOCAL = "local"  # the scheduler that keeps a call in this process, even beside an active Client
MOST_WORKERS = 4096
SHORTEST_TASK_SECONDS = 0.0003  # less than this does not pay for its scheduling
SHORTEST_COSTLY_TASK_SECONDS = 0.005  # nor this for a message or a file
LONGEST_TASK_SECONDS = 0.2  # keeps the progress bar moving and Ctrl-C prompt
MOST_COSTLY_TASKS = 4096  # in one step. Past that the tasks grow, and not a scheduler's load
CHECKPOINT_THREADS = 16
CORES_PER_GPU = 200  # a rough worth, used only to size tasks


class Engine:
    """The workers of one call.

    A task may run in another process, or may have run in an earlier call. So it returns all that
    it finds, as arrays, numbers, lists and tuples, and changes nothing that it did not make. Its
    outcome must not depend on which worker runs it. Tasks that share memory go to `here`.

    Args:
        scheduler: None asks for the active Client, if there is one.
    """

    def __init__(
        self,
        device: str = "auto",
        workers: int | None = None,
        quiet: bool = False,
        scheduler: Any = LOCAL,
        checkpoint: Any = None,
    ):
        workers = usable_cpus() if workers is None else workers
        workers = check_whole("--workers", workers, 1, MOST_WORKERS)
        self.quiet = quiet
        self._checkpoint = _open_checkpoint(checkpoint)
        self._cluster = _find_cluster(scheduler, device, quiet)
        self._threads: Threads | Loop = Threads("cpu" if self._cluster else device, workers)
        self.name = (self._cluster or self._threads).name

    @classmethod
    def within(cls, device: Device) -> "Engine":
        """For work inside a task: a plain loop on that task's device, cut only to fit memory."""
        return cls._on(Loop(device), quiet=True)

    @classmethod
    def _on(cls, threads: Threads | Loop, quiet: bool) -> "Engine":
        engine = object.__new__(cls)
        engine._threads, engine._cluster, engine._checkpoint = threads, None, None
        engine.name, engine.quiet = threads.name, quiet
        return engine

    @property
    def is_local(self) -> bool:
        """Whether outcomes stay in this process's memory, so that large ones cost little."""
        return not (self._cluster or self._checkpoint)

    @property
    def here(self) -> "Engine":
        """This process's own threads, with no cluster and no checkpoint."""
        return self._on(self._threads, self.quiet)

    @property
    def devices(self) -> Sequence[Any]:
        """What work is cut for. With a checkpoint it never varies, so any run can resume."""
        if self._checkpoint:
            return [Cpu()] * CHECKPOINT_THREADS
        return (self._cluster or self._threads).devices

    @property
    def budget(self) -> int:
        return min(device.budget for device in self.devices)

    def identify(self, verb: str, **parts: Any) -> None:
        """Name the content and the settings of the work. A checkpoint of other work is an error."""
        if self._checkpoint:
            self._checkpoint.claim(verb, parts)

    def split(
        self, work: range, seconds: float, grain: int, most: int = 2**30, blocks: int = 1
    ) -> list[range]:
        """Cut work that takes one core about `seconds` into even pieces of whole grains.

        Each piece makes a task for each of the `blocks` that the work is already cut into.
        """
        if isinstance(self._threads, Loop):
            return spans(work.start, work.stop, max(1, most // grain) * grain)
        if (self._cluster or self._threads).has_gpus and not self._checkpoint:
            seconds /= CORES_PER_GPU
        shortest, wanted = SHORTEST_TASK_SECONDS, seconds / LONGEST_TASK_SECONDS
        if not self.is_local:
            shortest, wanted = SHORTEST_COSTLY_TASK_SECONDS, min(wanted, MOST_COSTLY_TASKS)
        workers = len(self.devices)
        rounds = math.ceil(max(wanted, len(work) / most) / workers)
        tasks = max(1, min(workers * rounds, int(seconds / shortest)))
        grains = min(ceil_div(len(work), ceil_div(tasks, blocks) * grain), most // grain)
        return spans(work.start, work.stop, max(1, grains) * grain)

    def fold(
        self,
        task: Callable[[Device, Item], Outcome],
        items: Sequence[Item],
        label: str,
        take: Callable[[int, Outcome], None],
    ) -> None:
        """Hand each outcome to `take` with its item's number, one at a time and in any order."""
        step = self._checkpoint.step(task, items) if self._checkpoint else None
        finished = itertools.count(1)
        with progress(label, len(items), self.quiet) as report:

            def take_any(number: int, outcome: Outcome) -> None:
                take(number, outcome)
                report(next(finished))

            def take_new(number: int, outcome: Outcome) -> None:
                if outcome is None and not self.is_local:
                    raise TypeError(f"{label}: a task that returns nothing needs `engine.here`.")
                if step:
                    step.save(number, outcome)
                take_any(number, outcome)

            if numbers := step.replay(take_any) if step else range(len(items)):
                (self._cluster or self._threads).run(task, items, numbers, take_new)

    def map(
        self, task: Callable[[Device, Item], Outcome], items: Sequence[Item], label: str
    ) -> list[Outcome]:
        """`task(device, item)` for every item, in order."""
        outcomes: list[Any] = [None] * len(items)
        self.fold(task, items, label, outcomes.__setitem__)
        return outcomes

    def fill(
        self,
        task: Callable[[Device, Item, Array], None],
        items: Sequence[Item],
        label: str,
        outputs: Sequence[Array],
    ) -> None:
        """`task(device, item, output)` writes all of each item's output, in place if it can."""
        if self.is_local:
            self.map(
                lambda device, pair: task(device, *pair), [*zip(items, outputs, strict=True)], label
            )
            return

        def fill_new(device: Device, order: tuple[Item, tuple[int, ...], Any]) -> Array:
            item, shape, dtype = order
            task(device, item, output := np.empty(shape, dtype))
            return output

        orders = [(item, out.shape, out.dtype) for item, out in zip(items, outputs, strict=True)]
        self.fold(fill_new, orders, label, lambda number, found: np.copyto(outputs[number], found))

    def __reduce__(self) -> tuple[Any, ...]:
        """A task may hold an engine by the way. Elsewhere that is one thread of the CPU."""
        return Engine.within, (Cpu(),)


def _find_cluster(scheduler: Any, device: str, quiet: bool) -> "Cluster | None":
    # `distributed` is slow to import, and no Client can be active before it has been.
    if scheduler == LOCAL or (scheduler is None and "distributed" not in sys.modules):
        return None
    from gpuburst.engine.cluster import find_cluster

    return find_cluster(scheduler, device, quiet)


def _open_checkpoint(folder: Any) -> "Checkpoint | None":
    if folder is None:
        return None
    from gpuburst.engine.checkpoint import Checkpoint

    return Checkpoint(folder)
