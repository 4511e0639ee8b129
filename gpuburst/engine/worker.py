"""What runs in the workers of a cluster."""

import functools
import os
import pickle
import socket
import sys
import threading
from pathlib import Path
from typing import Any, NamedTuple

from distributed import get_worker

from gpuburst.core.errors import GpuburstError
from gpuburst.engine.devices import Cpu
from gpuburst.engine.parcels import Parcel
from gpuburst.engine.release import release
from gpuburst.engine.threads import Threads
from gpuburst.store.base import read_attributes

_preparing = threading.Lock()


class Capacity(NamedTuple):
    """As much of a worker's device as it takes to cut work for it."""

    is_gpu: bool
    budget: int


class Call(NamedTuple):
    """What all tasks of one call share."""

    device: str
    release: str


@functools.cache
def _own_devices(device: str, most_gpus: int) -> Threads:
    try:
        return Threads(device, 1, most_gpus)
    except GpuburstError as error:
        raise GpuburstError(f"On the worker at {socket.gethostname()}: {error}") from error


def _devices_for(call: Call, threads: int) -> Threads:
    if call.release != release():
        raise GpuburstError(
            f"The worker at {socket.gethostname()} runs another release of gpuburst. "
            "Install the same one everywhere, and start the workers again."
        )
    with _preparing:
        # dask-cuda lets each worker see all GPUs, and puts its own first.
        return _own_devices(call.device, 1 if "dask_cuda" in sys.modules else threads)


def survey(call: Call, dask_worker: Any) -> list[Capacity]:
    """A capacity for each task that this worker can run at once."""
    own = _devices_for(call, threads := dask_worker.state.nthreads)
    devices = own.devices if own.has_gpus else own.devices * threads
    return [Capacity(own.has_gpus, device.budget) for device in devices]


def _check_store(path: Path, digests: dict[str, str]) -> None:
    is_seen = os.access(path / "zarr.json", os.R_OK)
    if not (is_seen and digests.items() <= read_attributes(path)["arrays"].items()):
        raise GpuburstError(
            f"The worker at {socket.gethostname()} "
            f"{'sees other content in' if is_seen else 'cannot see'} the store {path}. Workers "
            "read the store themselves, so put it in a folder that all of them share. For raw "
            "files, name such a folder with --tmp-dir."
        )


def _open(parcel: Parcel, buffers: tuple[bytes, ...]) -> Any:
    for path, digests in parcel.stores.items():
        _check_store(path, digests)
    try:
        # Copies are aligned and writable, as the arrays were that the kernels are compiled for.
        return pickle.loads(parcel.pickled, buffers=map(bytearray, buffers))
    except (ImportError, AttributeError) as error:
        raise GpuburstError(
            f"The worker at {socket.gethostname()} cannot load the work: {error}. Install your "
            "function's module there, or send it with `cloudpickle.register_pickle_by_value`."
        ) from error


def run_task(call: Call, number: int, parcel: Parcel, *buffers: bytes) -> Any:
    own = _devices_for(call, get_worker().state.nthreads)
    with _preparing:
        task, items = parcel.opened = parcel.opened or _open(parcel, buffers)
    return own.call(task, items[number]) if own.has_gpus else task(Cpu(), items[number])
