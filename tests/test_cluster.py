import functools
import gc
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import cloudpickle
import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, Future, LocalCluster, get_client
from jobs import JOBS, assert_same, run_job
from loopback import loopback, wait_until

import gpuburst as gb
from gpuburst.engine import devices, scheduler, worker
from gpuburst.engine.parcels import pack
from gpuburst.engine.scheduler import Engine

pytestmark = pytest.mark.usefixtures("inputs")
cloudpickle.register_pickle_by_value(sys.modules[__name__])
cloudpickle.register_pickle_by_value(sys.modules["jobs"])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with loopback(tmp_path_factory.mktemp("cluster"), workers=2) as started:
        yield started


@pytest.fixture
def engine(cluster):
    return Engine("cpu", scheduler=cluster.client)


@pytest.mark.parametrize("name", JOBS)
def test_a_cluster_gives_the_local_table(cluster, name, monkeypatch):
    expected = run_job(name)
    monkeypatch.setattr(scheduler, "SHORTEST_COSTLY_TASK_SECONDS", 1e-9)
    found = run_job(name, scheduler=cluster.client)
    assert_same(found, expected)
    assert found.settings["device"] == "a cluster of 2 workers (2 CPU threads)"


@pytest.mark.parametrize("name", ["adaptive", "scan"])
def test_a_cluster_resumes_the_work_of_a_local_run(cluster, name):
    expected = run_job(name, checkpoint="kept")
    files = sorted(Path("kept").glob("*/*"))
    files[0].unlink()
    times = [file.stat().st_mtime_ns for file in files[1:]]
    assert_same(run_job(name, checkpoint="kept", scheduler=cluster.client), expected)
    assert sorted(Path("kept").glob("*/*")) == files
    assert [file.stat().st_mtime_ns for file in files[1:]] == times


@pytest.mark.parametrize("name", ["adaptive", "burstiness", "calibrate"])
def test_work_on_counts_needs_no_shared_folder(cluster, name, monkeypatch):
    parcels = []

    def noting(*work):
        parcels.append(pack(*work))
        return parcels[-1]

    monkeypatch.setattr("gpuburst.engine.cluster.pack", noting)
    run_job(name, scheduler=cluster.client)
    assert {len(stores) for *_, stores in parcels} == {0}


def test_arrays_in_memory_go_to_the_workers(cluster):
    flags = np.random.default_rng(0).random(50_000) < np.repeat(
        [0.1, 0.3, 0.1], [20_000, 500, 29_500]
    )
    assert_same(gb.scan(flags, window=200, scheduler=cluster.client), gb.scan(flags, window=200))
    series, options = da.from_array(np.cumsum(flags, dtype=float), 9000), {"max_window": 50}
    assert_same(
        gb.windows(series, scheduler=cluster.client, **options), gb.windows(series, **options)
    )


def test_the_active_client_is_used_unless_the_call_says_local(cluster):
    assert "cluster" not in run_job("words").settings["device"]
    with Client(cluster.address):
        result = run_job("words")
        assert "cluster" in result.settings["device"]
        assert "cluster" not in run_job("words", scheduler="local").settings["device"]
    assert result.save_track("after the client.bedgraph")[0].stat().st_size


def test_a_verb_inside_a_task_runs_on_that_worker(cluster):
    def inner():
        with get_client().as_current():
            return gb.scan(np.arange(900) % 7 == 0, window=30, workers=1).settings["device"]

    assert cluster.client.submit(inner).result(60) == "cpu (1 thread)"


def test_the_command_takes_a_scheduler_file(cluster):
    line = [sys.executable, "-m", "gpuburst", "scan", "dna.fa", "--event", "G+C", "--window", "50"]
    remote = subprocess.run([*line, "--scheduler", cluster.file], capture_output=True, text=True)
    assert remote.stderr.endswith("on a cluster of 2 workers (2 CPU threads).\n")
    expected = gb.scan("dna.fa", event="G+C", window=50).table
    starts = [int(row.split("\t")[2]) for row in remote.stdout.splitlines()[1:]]
    assert starts == expected["start"].tolist() != []


def test_a_local_call_does_not_import_distributed():
    code = (
        "import gpuburst as gb, sys; gb.scan('dna.fa', event='G+C', window=50, checkpoint='kept')"
    )
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'distributed' not in sys.modules"], check=True
    )


def test_all_workers_get_tasks_and_open_their_closure_once(engine):
    held = np.arange(100_000)
    places = engine.map(lambda _, item: (os.getpid(), id(held), held[item]), range(20), "")
    assert [value for *_, value in places] == list(range(20))
    assert len({place[:2] for place in places}) == len({place[0] for place in places}) == 2


def test_a_large_array_is_sent_again_only_when_it_changes(cluster, engine, monkeypatch):
    held, sent, submit = np.arange(1e6), [], cluster.client.submit

    def weighing(*args, **options):
        sent.extend(len(arg) for arg in args if isinstance(arg, bytes))
        return submit(*args, **options)

    monkeypatch.setattr(cluster.client, "submit", weighing)
    for factor in (1, 2):
        found = engine.map(lambda _, item, f=factor: f * held[item], range(9), "")
        assert found == [factor * item for item in range(9)]
    assert sum(sent) // held.nbytes == 1
    held[0] = 7
    assert engine.map(lambda _, item: held[item], [0], "") == [7]


def test_a_call_leaves_nothing_on_the_cluster(cluster):
    run_job("adaptive", scheduler=cluster.address)
    with pytest.raises(ZeroDivisionError):
        Engine(scheduler=cluster.client).map(lambda _, item: 1 / item, range(50), "")

    def left(dask_scheduler):
        return [x for x in [*dask_scheduler.tasks, *dask_scheduler.clients] if "gpuburst" in str(x)]

    def is_clean():
        gc.collect()
        return not cluster.client.run_on_scheduler(left)

    with suppress(TimeoutError):
        wait_until(is_clean, 5)
    assert cluster.client.run_on_scheduler(left) == []


def test_a_task_that_works_by_side_effects_is_refused(engine):
    shared = np.zeros(3)
    with pytest.raises(TypeError, match=r"engine\.here"):
        engine.map(lambda _, item: shared.fill(item), [1], "")
    engine.here.map(lambda _, item: shared.fill(item), [1], "")
    assert shared.sum() == 3


@pytest.mark.parametrize("fault", ["cannot see", "sees other content in"])
def test_workers_must_see_the_same_store(cluster, monkeypatch, fault):
    genome = gb.open("dna.fa")
    gb.scan(genome, event="G+C", window=50)  # after which this process needs the files no more
    genome.path.rename(genome.path.with_name("hidden"))
    if fault != "cannot see":
        Path("other.fa").write_text(Path("dna.fa").read_text().replace("A", "C"))
        gb.ingest("other.fa", genome.path)
    with pytest.raises(gb.GpuburstError, match=f"{fault} the store .* --tmp-dir"):
        gb.scan(genome, event="G+C", window=50, scheduler=cluster.client)


def test_a_function_that_cannot_reach_the_workers_is_explained(cluster, monkeypatch):
    Path("only_here.py").write_text("def test(a, b, axis):\n    return a.mean(axis)\n")
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(gb.GpuburstError, match=r"No module named 'only_here'\. Install"):
        run_job("adaptive", test=__import__("only_here").test, scheduler=cluster.client)
    lock = threading.Lock()
    with pytest.raises(gb.GpuburstError, match=r"cannot be sent .*lock"):
        run_job("adaptive", test=lambda a, b, axis: lock, scheduler=cluster.client)


def test_workers_need_the_same_release(cluster, monkeypatch):
    monkeypatch.setattr("gpuburst.engine.cluster.release", lambda: "another")
    with pytest.raises(gb.GpuburstError, match="another release"):
        Engine(scheduler=cluster.client)


def test_the_device_is_that_of_the_workers(cluster, emulated):
    assert "emulator" in Engine("auto").name
    if any(cluster.client.run(lambda: devices.find_gpus()[0]).values()):
        pytest.skip("the workers have GPUs")
    assert Engine("auto", scheduler=cluster.client).name.endswith("(2 CPU threads)")
    with pytest.raises(gb.GpuburstError, match=r"On the worker at .* needs a GPU"):
        Engine("gpu", scheduler=cluster.client)


@pytest.mark.parametrize(
    ("threads", "has_dask_cuda", "gpus"), [(3, False, 2), (1, False, 1), (3, True, 1)]
)
def test_a_worker_gives_its_threads_a_gpu_each(emulated, monkeypatch, threads, has_dask_cuda, gpus):
    if has_dask_cuda:
        monkeypatch.setitem(sys.modules, "dask_cuda", types.ModuleType("dask_cuda"))
    monkeypatch.setattr(worker, "_own_devices", functools.cache(worker._own_devices.__wrapped__))
    private = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=threads, processes=False, **private) as own:
        engine = Engine("gpu", scheduler=own)
        names = engine.map(lambda device, _: device.name, range(12), "")
        assert set(names) == {f"gpu:{index} (emulator)" for index in range(gpus)}
        assert len(engine.devices) == gpus
        if gpus == 2:
            welch = functools.partial(run_job, "adaptive", test="welch", word="w3")
            found = welch(scheduler=own, device="gpu").table["p"]
            assert found.tolist() == pytest.approx(welch().table["p"].tolist())
        del engine
        gc.collect()


def test_a_bad_scheduler_is_explained():
    Path("empty.json").write_text("{}")
    for given, cause in [
        ("missing.json", "no file and no address"),
        (7, "no file"),
        ("empty.json", "names no"),
    ]:
        with pytest.raises(gb.GpuburstError, match=cause):
            Engine(scheduler=given)
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(gb.GpuburstError, match="Cannot reach a Dask scheduler"):
            Engine(scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")


def test_workers_may_come_and_go(tmp_path):
    """The call starts with no worker. The first holds all the data, and is killed in a task."""
    stuck, client_pid = tmp_path / "stuck", os.getpid()

    def statistic(a, b, axis):
        if os.getpid() != client_pid and not stuck.exists() and a.ndim == 3:
            stuck.touch()
            time.sleep(600)
        return a.mean(axis) - b.mean(axis)

    options = {"statistic": statistic, "resamples": 20_000}
    with ThreadPoolExecutor(1) as background, loopback(tmp_path, workers=0) as cluster:
        running = background.submit(run_job, "statistic", scheduler=cluster.client, **options)
        first = cluster.add_worker()
        wait_until(lambda: stuck.exists() or running.done())
        first.send_signal(signal.SIGKILL)
        cluster.add_worker()
        assert_same(running.result(60), run_job("statistic", **options))


def test_work_that_is_cancelled_is_an_error_and_no_outcome(cluster, engine):
    """A client cancels its work in the same way when it loses the scheduler."""

    def cancel_the_rest(number, outcome):
        assert outcome == number
        cluster.client.cancel([Future(key, cluster.client) for key in [*cluster.client.futures]])

    with pytest.raises(gb.GpuburstError, match="scheduler was lost, or it cancelled"):
        engine.fold(lambda _, item: time.sleep(item / 9) or item, range(9), "", cancel_the_rest)
