"""The CPU and the GPU as places where kernels run: memory, transfers and launches."""

import functools
import math
import os
import re
from typing import Any

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import listed
from gpuburst.kernels import grid
from gpuburst.kernels.compiler import Device, Kernel

CACHE_LINE = 64
BLOCK_THREADS = 128
MOST_LAYERS = 65_535  # CUDA's limit on the second dimension of a grid
MOST_GPU_BYTES = 2**31  # keeps every array under the 2**31 elements that CuPy is sure to handle


class Cpu:
    """One thread of the CPU. It holds no state, so all threads share one."""

    name = "cpu"
    xp: Any = np
    budget = 32 << 20
    cache = 1 << 20
    threads = 1
    tile = grid.TILE

    def put(self, array: Array) -> DeviceArray:
        return np.ascontiguousarray(array)

    def get(self, array: DeviceArray) -> Array:
        return np.asarray(array)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> DeviceArray:
        # A vector that straddles two cache lines takes twice as long to load.
        size = math.prod(shape) * np.dtype(dtype).itemsize
        memory = np.empty(size + CACHE_LINE, np.uint8)
        return np.ndarray(shape, dtype, memory.data, -memory.ctypes.data % CACHE_LINE)

    def launch(
        self, kernel: Kernel, *args: Any, threads: int = 0, warps: int = 0, layers: int = 1
    ) -> None:
        kernel.on_cpu(*args)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        pass


class Gpu:
    """One CUDA device. Its arrays may be touched only inside `with gpu:`."""

    cache = 0

    def __init__(self, index: int) -> None:
        import cupy

        from gpuburst.kernels import cuda

        self.xp, self.tile, self._cuda = cupy, cuda.TILE, cuda
        self._device = cupy.cuda.Device(index)
        properties = cupy.cuda.runtime.getDeviceProperties(index)
        self.name = f"gpu:{index} ({properties['name'].decode()})"
        self.threads = properties["multiProcessorCount"] * properties["maxThreadsPerMultiProcessor"]
        with self:
            free = self._device.mem_info[0] + cupy.get_default_memory_pool().free_bytes()
        self.budget = min(free // 4, MOST_GPU_BYTES)
        self.most_tasks = max(1, free // (4 * self.budget + 1))  # that it has room for at once

    def put(self, array: Array) -> DeviceArray:
        return self.xp.asarray(array, order="C")

    def get(self, array: DeviceArray) -> Array:
        return self.xp.asnumpy(array)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> DeviceArray:
        return self.xp.empty(shape, dtype)

    def launch(
        self, kernel: Kernel, *args: Any, threads: int = 0, warps: int = 0, layers: int = 1
    ) -> None:
        wanted = min(max(1, threads, warps * self._cuda.LANES), self.threads)
        blocks = ceil_div(wanted, BLOCK_THREADS), min(max(1, layers), MOST_LAYERS)
        self._cuda.launch(kernel.function, blocks, (BLOCK_THREADS,), args)

    def __enter__(self) -> None:
        self._device.__enter__()

    def __exit__(self, *error: Any) -> None:
        self._device.__exit__(*error)
        if isinstance(error[1], self.xp.cuda.memory.OutOfMemoryError):
            raise GpuburstError(
                f"{self.name} ran out of memory. Free some of it, or use --device cpu."
            ) from error[1]


@functools.cache
def find_gpus() -> tuple[int, str]:
    """The number of GPUs, and the reason if there are none."""
    try:
        import cupy
    except ImportError as error:
        if error.name == "cupy":
            return 0, "CuPy is not installed (the package's gpu extra brings it)"
        return 0, f"CuPy does not load ({str(error).strip()})"
    try:
        return cupy.cuda.runtime.getDeviceCount(), "CUDA sees no device"
    except cupy.cuda.runtime.CUDARuntimeError as error:
        return 0, f"CUDA found no usable driver or device ({error})"


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_device(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|gpu(:\d+(,\d+)*)?", str(device)):
        raise GpuburstError(f"--device is {device!r}. Choose from auto, cpu, gpu and gpu:0,1.")


def choose_gpus(device: str, most: int | None = None) -> list[Gpu]:
    """The GPUs that `--device` asks for; none means the CPU."""
    check_device(device)
    if device == "cpu":
        return []
    count, reason = find_gpus()
    if device != "auto" and not count:
        raise GpuburstError(f"--device {device} needs a GPU, but {reason}. Use --device cpu.")
    indices = sorted(set(map(int, re.findall(r"\d+", device)))) or range(count)
    if max(indices, default=-1) >= count:
        raise GpuburstError(
            f"--device {device} names a GPU that is not there. Choose from {listed(range(count))}."
        )
    return [Gpu(index) for index in indices[:most]]


def device_of(array: Any) -> Device:
    """The device that holds an array."""
    return Gpu(array.device.id) if hasattr(array, "__cuda_array_interface__") else Cpu()
