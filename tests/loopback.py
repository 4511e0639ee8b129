"""A real Dask scheduler and worker processes, which listen on loopback alone."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from distributed import Client

PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.01)


class Loopback:
    def __init__(self, folder):
        self.folder, self.file = Path(folder), Path(folder, "scheduler.json")
        self.processes = []

    def start(self, command, *options):
        line = [sys.executable, "-m", "dask", command, "--scheduler-file", self.file, *PRIVATE]
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            self.processes.append(subprocess.Popen([*line, *options], stdout=log, stderr=log))
        return self.processes[-1]

    def add_worker(self, *options, threads=1):
        own = "--local-directory", self.folder, "--nthreads", str(threads), "--memory-limit", "0"
        return self.start("worker", "--no-nanny", *own, *options)

    @property
    def address(self):
        return json.loads(self.file.read_text())["address"]


@contextmanager
def loopback(folder, workers):
    cluster = Loopback(folder)
    try:
        cluster.scheduler = cluster.start("scheduler", "--port", "0")
        cluster.workers = [cluster.add_worker() for _ in range(workers)]
        wait_until(lambda: cluster.file.exists() and cluster.file.read_text().endswith("}"))
        with Client(cluster.address, set_as_default=False) as cluster.client:
            wait_until(lambda: len(cluster.client.nthreads()) == workers)
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
