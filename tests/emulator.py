"""Stands in for the driver, so that the package's whole GPU path runs without a GPU.

CuPy translates each kernel as it would for a launch. NVRTC compiles that CUDA C for sm_90, and g++
compiles it to run here. A host array on the device, or one device's array on another, is an error.
So is a call that CuPy's own signature refuses, and the use of more than `MEMORY` bytes.
"""

import ctypes
import functools
import hashlib
import inspect
import re
import subprocess
import threading
import time
import weakref
from collections import Counter
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import cupy
import numpy as np
from cupyx.jit import _cuda_types, _interface

from benchmarks.gpu import compiled, verbs
from gpuburst.core.atomic import built_aside

MEMORY = verbs.SMALL_MEMORY
ARRAY_FUNCTIONS = (
    *("zeros", "ones", "arange", "cumsum", "packbits", "where", "partition", "sort", "argsort"),
    *("bincount", "stack", "flatnonzero"),
)
FAULTS = (None, "an index was out of bounds", "only some lanes came to a shuffle or a vote")
# As on a GPU, a product and a sum may round once. Overflows and long shifts end the process.
COMPILER = (
    *("g++", "-std=c++17", "-O2", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"),
    *("-fsanitize=shift-exponent,signed-integer-overflow", "-fno-sanitize-recover"),
)
LIBRARIES = Path(__file__).parent / "__pycache__"

current = threading.local()
compiling, counting = threading.Lock(), threading.RLock()
launched = set()  # of (kernel's function, device)
blocks, held, allocated = set(), Counter(), Counter()  # the last two are bytes, by device


def current_device():
    return getattr(current, "device", None)


def allocate(block):
    def free(key=id(block), device=current_device(), size=block.nbytes):  # noqa: B008
        with counting:
            blocks.remove(key)
            held[device] -= size

    with counting:
        if id(block) not in blocks:
            if held[current_device()] + block.nbytes > MEMORY:
                raise cupy.cuda.memory.OutOfMemoryError(block.nbytes, held[current_device()])
            blocks.add(id(block))
            held[current_device()] += block.nbytes
            allocated[current_device()] += block.nbytes
            weakref.finalize(block, free)


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    __cuda_array_interface__ = None

    def __init__(self, memory):
        assert current_device() is not None, "device memory was made outside `with device:`"
        allocate(memory if memory.base is None else memory.base)
        self.memory = memory
        self.device = SimpleNamespace(id=current_device())

    def __array__(self, *args, **kwargs):
        raise TypeError("a device array was used as a host array")

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        return on_device(getattr(ufunc, method))(*args, **kwargs)

    def __cupy_override_elementwise_kernel__(self, ufunc, *args, **kwargs):
        return on_device(getattr(np, ufunc.name.removeprefix("cupy_")))(*args, **kwargs)

    def __getattr__(self, name):
        like, value = getattr(cupy.ndarray, name), getattr(self.memory, name)
        if callable(value):
            return functools.partial(on_device(getattr(np.ndarray, name), like), self)
        return DeviceArray(value) if isinstance(value, np.ndarray) else value

    def get(self):
        return self.memory.copy()

    def __getitem__(self, index):
        return on_device(np.ndarray.__getitem__)(self, index)

    def __setitem__(self, index, value):
        on_device(np.ndarray.__setitem__)(self, index, value)

    def __len__(self):
        return len(self.memory)

    def __bool__(self):
        return bool(self.memory)

    def __int__(self):
        return int(self.memory)

    def __float__(self):
        return float(self.memory)


def unwrap(value):
    if isinstance(value, DeviceArray):
        assert value.device.id == current_device(), "an array was used away from its device"
        return value.memory
    assert not isinstance(value, np.ndarray | list), "a host array was handed to the device"
    return tuple(map(unwrap, value)) if isinstance(value, tuple) else value


@functools.cache
def signature_of(function):
    with suppress(ValueError, TypeError):  # a compiled method has none
        return inspect.signature(function)


def on_device(function, like=None):
    """NumPy's `function` on device arrays, with only the arguments that CuPy's `like` takes."""

    def call(*args, **kwargs):
        if signature := signature_of(like):
            signature.bind(*args, **kwargs)
        result = function(*unwrap(args), **{k: unwrap(v) for k, v in kwargs.items()})
        is_array = isinstance(result, np.ndarray | np.generic)
        return DeviceArray(np.asarray(result)) if is_array else result

    return call


def empty(shape, dtype=float):
    memory = np.empty(shape, dtype)
    memory.reshape(-1).view(np.uint8)[:] = 0xA5  # device memory is not cleared
    return DeviceArray(memory)


def asarray(values, dtype=None, order=None):
    values = unwrap(values) if isinstance(values, DeviceArray) else np.array(values)
    assert values.dtype.kind in "biufc", "CuPy holds only numbers"
    return DeviceArray(np.asarray(values, dtype, order))


class Generator:
    def __init__(self, seed):
        self.stream = np.random.default_rng(seed)

    def __getattr__(self, name):
        like = getattr(cupy.random.Generator, name)
        return functools.partial(on_device(getattr(np.random.Generator, name), like), self.stream)


class Device:
    def __init__(self, index):
        self.id = index

    @property
    def mem_info(self):
        return MEMORY - held[self.id], MEMORY

    def __enter__(self):
        current.outer = current_device(), getattr(current, "outer", None)
        current.device = self.id

    def __exit__(self, *error):
        current.device, current.outer = current.outer


class Event:
    def record(self):
        self.milliseconds = 1000 * time.perf_counter()

    def synchronize(self):
        pass


@functools.cache
def build(function, types):
    source = compiled.transpile(function, types)
    compiled.compile_for_sm_90(source)
    args = [
        f"{kind}(memory[{i}], shapes[{i}])"
        if isinstance(kind, _cuda_types.CArray)
        else f"*static_cast<{kind}*>(memory[{i}])"
        for i, kind in enumerate(types)
    ]
    program = f"""// {COMPILER}
        {Path(__file__).with_suffix(".hpp").read_text()}
        {re.sub(r"#include .cupy/.*", "", source.code)}
        extern "C" int launch(unsigned* grid, void** memory, long long** shapes) {{
            return run_grid(grid, [&] {{ {source.func_name}({", ".join(args)}); }});
        }}""".encode()
    library = LIBRARIES / f"kernel-{hashlib.sha256(program).hexdigest()[:16]}.so"
    if not library.exists():
        LIBRARIES.mkdir(exist_ok=True)
        with built_aside(library) as draft:
            subprocess.run([*COMPILER, "-xc++", "-", "-o", draft], input=program, check=True)
    return ctypes.CDLL(library).launch


def launch(kernel, grid, block, args):
    assert min(grid) >= 1
    assert grid[1] <= 65_535
    assert block[0] % 32 == 0
    types = tuple(map(compiled.type_of, unwrap(args)))
    values = [np.asarray(x, kind.dtype) for x, kind in zip(unwrap(args), types, strict=True)]
    with compiling:
        run = build(kernel._func, types)
    shapes = [np.array(value.shape, np.int64) for value in values]
    pointers = [
        (ctypes.c_void_p * len(args))(*(a.ctypes.data for a in x)) for x in (values, shapes)
    ]
    fault = FAULTS[run((ctypes.c_uint * 3)(*grid, *block), *pointers)]
    assert not fault, f"{kernel._func.__name__}: {fault}"
    launched.add((kernel._func.__name__, current_device()))


def install(monkeypatch, gpus=2):
    properties = {"name": b"emulator", "multiProcessorCount": 2, "maxThreadsPerMultiProcessor": 128}
    for own, other, names in (cupy, np, ARRAY_FUNCTIONS), (cupy.fft, np.fft, ("rfft", "irfft")):
        for name in names:
            monkeypatch.setattr(own, name, on_device(getattr(other, name), getattr(own, name)))
    monkeypatch.setattr(cupy, "empty", empty)
    monkeypatch.setattr(cupy, "asarray", asarray)
    monkeypatch.setattr(cupy, "asnumpy", lambda x: x.get() if hasattr(x, "get") else np.asarray(x))
    monkeypatch.setattr(cupy, "get_default_memory_pool", lambda: SimpleNamespace(free_bytes=int))
    monkeypatch.setattr(cupy.random, "default_rng", Generator)
    monkeypatch.setattr(cupy.cuda, "Device", Device)
    monkeypatch.setattr(cupy.cuda, "Event", Event)
    monkeypatch.setattr(cupy.cuda, "get_elapsed_time", lambda a, b: b.milliseconds - a.milliseconds)
    monkeypatch.setattr(cupy.cuda.runtime, "getDeviceCount", lambda: gpus)
    monkeypatch.setattr(cupy.cuda.runtime, "getDeviceProperties", lambda index: properties)
    monkeypatch.setattr(_interface._JitRawKernel, "__call__", launch)
