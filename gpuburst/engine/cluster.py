"""Runs tasks on the workers of a `dask.distributed` scheduler."""

import hashlib
import json
import logging
import os
import re
import sys
import uuid
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dask
from dask.task_spec import Task as DaskTask
from distributed import Client, KilledWorker, as_completed, get_worker
from distributed.comm.core import CommClosedError
from distributed.utils import silence_logging_cmgr

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import counted
from gpuburst.engine import worker
from gpuburst.engine.devices import check_device
from gpuburst.engine.parcels import Parcel, pack
from gpuburst.engine.release import release
from gpuburst.engine.threads import Take, Task

RESUMING = "With --checkpoint DIR, the same command keeps its finished work."


def find_cluster(scheduler: Any, device: str, quiet: bool) -> "Cluster | None":
    """The cluster that `scheduler` names. For None, that of the active Client if there is one."""
    check_device(device)
    if scheduler is None:
        scheduler = _active_client()
    if scheduler is None:
        return None
    if isinstance(scheduler, Client):
        return Cluster(scheduler, device, quiet)
    client = _connect(scheduler)
    try:
        cluster = Cluster(client, device, quiet)
    except BaseException:
        _close(client)
        raise
    weakref.finalize(cluster, _close, client)
    return cluster


def _close(client: Any) -> None:
    with silence_logging_cmgr(logging.CRITICAL):  # a client that is reconnecting logs a traceback
        client.close()


def _active_client() -> Any:
    with suppress(ValueError):
        get_worker()
        return None  # a call that is itself a task would wait for the thread that it holds
    with suppress(ValueError):
        return Client.current()
    return None


def _connect(scheduler: Any) -> Any:
    name = getattr(scheduler, "scheduler_address", scheduler)
    if isinstance(name, str | os.PathLike) and os.path.isfile(file := os.path.expanduser(name)):
        name = _address_in(Path(file))
        place = {"scheduler_file": file}
    elif isinstance(name, str) and re.search(r"://|:\d+$", name):
        place = {"address": scheduler}
    else:
        raise GpuburstError(
            f"--scheduler is {str(scheduler)!r}, which is no file and no address. Give one such "
            "as tcp://HOST:8786, or the file that `dask scheduler --scheduler-file` wrote."
        )
    try:
        return Client(**place, set_as_default=False, name="gpuburst")
    except (OSError, ValueError, TypeError) as error:
        raise GpuburstError(
            f"Cannot reach a Dask scheduler at {name}: {error}. Start one, or mend --scheduler."
        ) from error


def _address_in(file: Path) -> str:
    try:
        return str(json.loads(file.read_bytes())["address"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise GpuburstError(
            f"{file} names no scheduler. Give the one that `dask scheduler --scheduler-file` wrote."
        ) from error


class Cluster:
    """The workers of one call. Those that join later get work too, and any may be lost."""

    def __init__(self, client: Any, device: str, quiet: bool) -> None:
        if client.status != "running" or client.asynchronous:
            raise GpuburstError("The Client is closed or asynchronous. Give one that is neither.")
        self._client, self._call = client, worker.Call(device, release())
        self._sent: dict[bytes, Any] = {}  # the futures of large buffers, by their digests
        with _explaining_losses():
            while not (workers := self._survey()):
                if not quiet:
                    print("Waiting for a worker to join the cluster.", file=sys.stderr)
                # Unlike `wait_for_workers`, a task makes an adaptive cluster start one.
                client.submit(int, pure=False).result()
        self.devices = [each for own in workers for each in own]
        gpus = sum(each.is_gpu for each in self.devices)
        self.has_gpus = gpus == len(self.devices)
        kinds = {"GPU": gpus, "CPU thread": len(self.devices) - gpus}
        sizes = ", ".join(counted(number, kind) for kind, number in kinds.items() if number)
        self.name = f"a cluster of {counted(len(workers), 'worker')} ({sizes})"

    def _survey(self) -> list[list[worker.Capacity]]:
        answers = self._client.run(worker.survey, self._call, on_error="return")
        for address, answer in answers.items():
            if isinstance(answer, ImportError):
                raise GpuburstError(f"The worker {address} lacks a package: {answer}. Install it.")
            if not isinstance(answer, list | OSError):  # that one would have just gone
                raise answer
        return [answer for answer in answers.values() if isinstance(answer, list)]

    def _hold(self, kind: Any, *args: Any) -> Any:
        """The future of `kind(*args)`. Unlike scattered data, it outlives its workers."""
        return self._client.submit(kind, *args, key=f"gpuburst-data-{uuid.uuid4().hex}")

    def _send(self, task: Task, items: Sequence[Any]) -> list[Any]:
        """The futures of the parcel and its buffers. Those of the last step are not sent again."""
        pickled, buffers, stores = pack(task, items)
        digests = [hashlib.sha256(buffer).digest() for buffer in buffers]
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62}):
            self._sent = {
                digest: self._sent.get(digest) or self._hold(bytes, bytes(buffer))
                for digest, buffer in dict(zip(digests, buffers, strict=True)).items()
            }
            return [self._hold(Parcel, pickled, stores), *map(self._sent.get, digests)]

    def run(self, task: Task, items: Sequence[Any], numbers: Sequence[int], take: Take) -> None:
        name = f"gpuburst-{uuid.uuid4().hex}"
        with _explaining_losses():
            data = self._send(task, items)
            # As producers, tasks queue for any idle worker, and do not all go where their data is.
            graph = {
                (name, number): DaskTask(
                    (name, number), worker.run_task, self._call, number, *data, _data_producer=True
                )
                for number in numbers
            }
            futures = self._client.get(graph, list(graph), sync=False)
            try:
                for future, outcome in as_completed(futures, self._client.loop, with_results=True):
                    if isinstance(outcome, CancelledError):  # which comes as a result
                        raise outcome
                    take(future.key[1], outcome)
                    future.release()
            finally:
                for future in [*futures, data[0]]:
                    future.release()


@contextmanager
def _explaining_losses() -> Iterator[None]:
    try:
        yield
    except KilledWorker as error:
        raise GpuburstError(
            "One task ended several workers in turn, most likely for lack of memory. See "
            f"their logs, and give each more memory or fewer threads. {RESUMING}"
        ) from error
    except (CancelledError, CommClosedError) as error:
        raise GpuburstError(
            f"The scheduler was lost, or it cancelled the work. Start it again. {RESUMING}"
        ) from error
