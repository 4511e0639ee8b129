"""Stands in for the driver, so that the package's whole GPU path runs without a GPU.

CuPy translates each kernel as it would for a launch. NVRTC compiles that CUDA C for sm_90, and g++
compiles it to run here. A host array on the device, or one device's array on another, is an error.
"""

import ctypes
import functools
import re
import subprocess
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import cupy
import numpy as np
from cupy._core import core
from cupy.cuda import compiler
from cupyx.jit import _compile, _cuda_typerules, _cuda_types, _interface

import gpuburst.kernels.cuda  # noqa: F401 - it must see the real CuPy, before `install`

ARRAY_FUNCTIONS = ("zeros", "cumsum", "packbits", "where", "log", "partition")
SM_90 = "-arch=sm_90", "cubin"
current = threading.local()
compiling = threading.Lock()
launched = set()  # of (kernel's function, device)


def current_device():
    return getattr(current, "device", None)


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    __cuda_array_interface__ = None

    def __init__(self, memory):
        assert current_device() is not None, "device memory was made outside `with device:`"
        self.memory = memory
        self.device = SimpleNamespace(id=current_device())

    def __array__(self, *args, **kwargs):
        raise TypeError("a device array was used as a host array")

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        return on_device(getattr(ufunc, method))(*args, **kwargs)

    def __getattr__(self, name):
        getattr(cupy.ndarray, name)
        value = getattr(self.memory, name)
        return on_device(lambda _, *a, **k: value(*a, **k), self) if callable(value) else value

    def __getitem__(self, index):
        return on_device(np.ndarray.__getitem__)(self, index)

    def __setitem__(self, index, value):
        on_device(np.ndarray.__setitem__)(self, index, value)

    def __len__(self):
        return len(self.memory)

    def __bool__(self):
        return bool(self.memory)


def unwrap(value):
    if isinstance(value, DeviceArray):
        assert value.device.id == current_device(), "an array was used away from its device"
        return value.memory
    assert not isinstance(value, np.ndarray | list), "a host array was handed to the device"
    return tuple(map(unwrap, value)) if isinstance(value, tuple) else value


def on_device(function, *bound):
    def call(*args, **kwargs):
        result = function(*unwrap((*bound, *args)), **{k: unwrap(v) for k, v in kwargs.items()})
        is_array = isinstance(result, np.ndarray | np.generic)
        return DeviceArray(np.asarray(result)) if is_array else result

    return call


def empty(shape, dtype):
    memory = np.empty(shape, dtype)
    memory.reshape(-1).view(np.uint8)[:] = 0xA5  # device memory is not cleared
    return DeviceArray(memory)


def asarray(values, dtype=None, order=None):
    values = unwrap(values) if isinstance(values, DeviceArray) else np.array(values)
    return DeviceArray(np.asarray(values, dtype, order))


class Device:
    mem_info = (1 << 20, 1 << 20)  # little enough that work must be cut to fit

    def __init__(self, index):
        self.index, self.outer = index, []

    def __enter__(self):
        self.outer.append(current_device())
        current.device = self.index

    def __exit__(self, *error):
        current.device = self.outer.pop()


def compile_for_sm_90(source):
    """As CuPy does for a launch, up to where it would hand the code to the driver."""
    cubins = []

    class Module(cupy.cuda.function.Module):
        load = cubins.append

    with (
        mock.patch.object(compiler, "_get_arch_for_options_for_nvrtc", return_value=SM_90),
        mock.patch.object(compiler, "function", SimpleNamespace(Module=Module)),
    ):
        core.compile_with_cache(source.code, source.options, arch="90")
    assert source.func_name.encode() in cubins[0]


@functools.cache
def build(function, types):
    source = _compile.transpile(
        function, ['extern "C"', "__global__"], "numpy", types, _cuda_types.void
    )
    compile_for_sm_90(source)
    args = [
        f"{kind}(memory[{i}], shapes[{i}])"
        if isinstance(kind, _cuda_types.CArray)
        else f"*static_cast<{kind}*>(memory[{i}])"
        for i, kind in enumerate(types)
    ]
    program = f"""
        {Path(__file__).with_suffix(".hpp").read_text()}
        {re.sub(r"#include .cupy/.*", "", source.code)}
        extern "C" int launch(unsigned* grid, void** memory, long long** shapes) {{
            return run_grid(grid, [&] {{ {source.func_name}({", ".join(args)}); }});
        }}"""
    checks = ["-fsanitize=shift-exponent,signed-integer-overflow", "-fno-sanitize-recover"]
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/kernel.so"
        command = ["g++", "-std=c++17", "-O1", *checks, "-shared", "-fPIC", "-xc++", "-"]
        subprocess.run([*command, "-o", library], input=program.encode(), check=True)
        return ctypes.CDLL(library).launch


def launch(kernel, grid, block, args):
    assert min(grid) >= 1
    assert grid[1] <= 65_535
    values, types = [], []
    for value in unwrap(args):
        if isinstance(value, np.ndarray):
            assert value.flags.c_contiguous
            types.append(_cuda_types.CArray(value.dtype, value.ndim, True, True))
        else:
            types.append(_cuda_typerules.get_ctype_from_scalar("numpy", value))
        values.append(np.asarray(value, types[-1].dtype))
    with compiling:
        run = build(kernel._func, tuple(types))
    shapes = [np.array(value.shape, np.int64) for value in values]
    pointers = [
        (ctypes.c_void_p * len(args))(*(a.ctypes.data for a in x)) for x in (values, shapes)
    ]
    assert run((ctypes.c_uint * 3)(*grid, *block), *pointers) == 0, "an index was out of bounds"
    launched.add((kernel._func.__name__, current_device()))


def install(monkeypatch, gpus=2):
    properties = {"name": b"emulator", "multiProcessorCount": 2, "maxThreadsPerMultiProcessor": 128}
    for name in ARRAY_FUNCTIONS:
        monkeypatch.setattr(cupy, name, on_device(getattr(np, name)))
    monkeypatch.setenv("CUPY_CACHE_IN_MEMORY", "1")
    monkeypatch.setattr(cupy, "empty", empty)
    monkeypatch.setattr(cupy, "asarray", asarray)
    monkeypatch.setattr(cupy, "asnumpy", lambda array: array.memory.copy())
    monkeypatch.setattr(cupy, "get_default_memory_pool", lambda: SimpleNamespace(free_bytes=int))
    monkeypatch.setattr(cupy.cuda, "Device", Device)
    monkeypatch.setattr(cupy.cuda.runtime, "getDeviceCount", lambda: gpus)
    monkeypatch.setattr(cupy.cuda.runtime, "getDeviceProperties", lambda index: properties)
    monkeypatch.setattr(_interface._JitRawKernel, "__call__", launch)
