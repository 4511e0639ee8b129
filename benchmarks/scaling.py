"""Two workers against one, what a checkpoint costs, and the load on a scheduler."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import pandas as pd
import psutil

import gpuburst as gb
from benchmarks import inputs
from benchmarks.timing import Row, best_time
from gpuburst.engine.scheduler import Engine

TARGET = 1.7


@cache
def jobs() -> dict[str, Callable[..., Any]]:
    """Calls that take one core a few seconds."""
    (long, by), (middling, _) = inputs.corpus("long"), inputs.corpus("middling")
    genome = gb.ingest(inputs.generated_fasta(10**9, 20), inputs.SCRATCH / "scaling.zarr").path
    events = ["G+C", "CpG", "TpA", "GATC"]
    calls = {
        "`compare`, 500,000 resamples": partial(gb.compare, long, resamples=500_000, **by),
        "`burstiness` with thresholds": partial(
            gb.burstiness, long, threshold_length=2000, min_count=20
        ),
        "`calibrate`": partial(gb.calibrate, middling, test="permutation", splits=1200),
        "`scan`, 1 Gb": partial(gb.scan, genome, event=events, window=10_000, min_ratio=1.2),
        "`windows`": partial(
            gb.windows, inputs.chromosome(), event=events, max_window=10_000, grid=200
        ),
    }
    return {name: partial(call, quiet=True, device="cpu") for name, call in calls.items()}


def cluster_of(workers: int) -> Any:
    from tests.loopback import loopback  # imports `distributed`, which other rows must not

    return loopback(tempfile.mkdtemp(dir=inputs.SCRATCH), workers)


def time_all(**options: Any) -> list[tuple[float, Any]]:
    return [best_time(partial(call, **options), 0) for call in jobs().values()]


def beside(
    ours: list[Any], how: str, theirs: list[Any], baseline: str, target: Any
) -> Iterator[Row]:
    for name, (seconds, found), (other, expected) in zip(jobs(), ours, theirs, strict=True):
        pd.testing.assert_frame_equal(found.table, expected.table, check_exact=True)
        yield Row(f"{name}, {how}", seconds, baseline, other, target)


def two_threads(device: str) -> Iterator[Row]:
    yield from beside(time_all(workers=2), "two threads", time_all(workers=1), "one", TARGET)


def two_processes(device: str) -> Iterator[Row]:
    times = []
    for workers in (2, 1):
        with cluster_of(workers) as cluster:
            times.append(time_all(scheduler=cluster.client, workers=workers))
    yield from beside(times[0], "two worker processes", times[1], "one", TARGET)


def checkpoints(device: str) -> Iterator[Row]:
    def kept(call: Callable[..., Any]) -> Any:
        with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as folder:
            return call(checkpoint=folder)

    ours = [best_time(partial(kept, call), 0) for call in jobs().values()]
    yield from beside(ours, "with a checkpoint", time_all(), "without", None)


def scheduler_load(device: str) -> Iterator[Row]:
    """CPU time. A ratio is the number of threads that would keep the scheduler or client busy."""
    path, by = inputs.corpus("long")

    with cluster_of(2) as cluster:
        scheduler, client, *workers = (
            psutil.Process(each and each.pid)
            for each in (cluster.scheduler, None, *cluster.workers)
        )

        def state() -> list[float]:
            tasks = cluster.client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)
            seconds = [sum(each.cpu_times()[:2]) for each in (scheduler, client, *workers)]
            return [tasks, *seconds[:2], sum(seconds[2:])]

        def load(name: str, work: Callable[[], Any]) -> Iterator[Row]:
            before = state()
            work()
            time.sleep(0.1)  # for the scheduler to forget the tasks
            tasks, *own, busy = (now - then for now, then in zip(state(), before, strict=True))
            for who, seconds in zip(("scheduler", "client"), own, strict=True):
                yield Row(
                    f"the {who}'s CPU time: {name}, {tasks:,} tasks", seconds, "workers'", busy
                )

        compare = partial(
            gb.compare, path, scheduler=cluster.client, device=device, quiet=True, **by
        )
        compare(resamples=9999)
        for size in (10**5, 10**6, 4 * 10**6):
            yield from load(f"`compare`, {size:,} resamples", partial(compare, resamples=size))
        engine = Engine(device, quiet=True, scheduler=cluster.client)
        for size in (256, 1024, 4096):
            yield from load("no work", partial(engine.map, lambda _, item: item, range(size), ""))


LONG = (two_threads, two_processes, checkpoints, scheduler_load)
