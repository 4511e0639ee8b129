"""Makes the choices: a large one with all workers, and small ones side by side."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from gpuburst.analyses.windows.plan import Plan, usable_memory
from gpuburst.analyses.windows.signals import count_starts
from gpuburst.core.arrays import Array
from gpuburst.core.blas import one_blas_thread
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device
from gpuburst.stats.medoids import SOLVERS, assign_each
from gpuburst.stats.profiles import scale_profile

SMALL_INPUT = 1 << 24  # positions
TASK_WORK = 1 << 24  # positions and pairs of lengths, which take about as long as each other
LEAST_WORK = 1 << 18  # what any choice costs


class Choice(NamedTuple):
    windows: list[Array]  # for each k from 1
    losses: Array
    covers: Array  # for each window at the last k: the first, last and number of its lengths
    share_used: float
    profile: Array


@dataclass(frozen=True)
class Chooser:
    lengths: Array
    k: int
    solver: str
    options: dict[str, int]  # the solver's own

    def choose(self, engine: Engine, plan: Plan) -> Choice:
        distances = plan.distances(engine, self.lengths)
        choices = SOLVERS[self.solver](distances, self.k, plan.seed, **self.options)
        labels, losses = zip(*assign_each(distances, choices), strict=True)
        covered = [self.lengths[labels[-1] == label] for label in range(self.k)]
        covers = np.array([(each[0], each[-1], len(each)) for each in covered])
        share = count_starts(plan.signals, self.lengths[-1]) / plan.size
        windows = [self.lengths[each] for each in choices]
        profile = scale_profile(distances, self.lengths)
        return Choice(windows, np.array(losses), covers, share, profile)

    def choose_all(self, engine: Engine, plans: list[Plan], bytes_each: int) -> list[Choice]:
        sizes = np.array([plan.size for plan in plans])
        small = np.flatnonzero(sizes < SMALL_INPUT)
        work = sizes[small] + len(self.lengths) ** 2 + LEAST_WORK
        batches = np.split(small, np.flatnonzero(np.diff(np.cumsum(work) // TASK_WORK)) + 1)
        threads = len(engine.here.devices)
        if len(batches) < 2 or 2 * bytes_each * min(len(batches), threads) > usable_memory():
            batches = []

        def task(device: Device, batch: list[Plan]) -> list[Choice]:
            return [self.choose(Engine.within(device), plan) for plan in batch]

        items = [[plans[number] for number in batch] for batch in batches]
        with one_blas_thread():
            outcomes = engine.map(task, items, "Choosing") if items else []
            done = dict(zip(chain(*batches), chain(*outcomes), strict=True))
            return [done.get(n) or self.choose(engine, plan) for n, plan in enumerate(plans)]
