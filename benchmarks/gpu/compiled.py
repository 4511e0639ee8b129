"""What the compiler makes of each kernel for an H100. It needs no GPU."""

import io
import re
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import cupy
import numpy as np
from cupy._core import core
from cupy.cuda import compiler
from cupyx.jit import _compile, _cuda_typerules, _cuda_types

from gpuburst.api.checks import CHECKS
from gpuburst.engine.devices import Cpu
from gpuburst.kernels.compiler import Kernel
from gpuburst.kernels.cuda import translate

REPORTED = (r"Used (\d+) registers", r"(\d+) bytes spill stores", r"(\d+) bytes stack frame")
INSTRUCTIONS = (
    r"[a-z]",
    r"(?!ld|st|mov|selp)\S+\.f64",
    r"(div|rem)\.[su]64",
    r"(ld|st|atom|red)\.global",
)


def type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        return _cuda_types.CArray(value.dtype, value.ndim, True, True)
    assert np.isscalar(value)
    return _cuda_typerules.get_ctype_from_scalar("numpy", value)


def transpile(function: Any, types: tuple[Any, ...]) -> Any:
    attributes = ['extern "C"', "__global__"]
    return _compile.transpile(function, attributes, "numpy", types, _cuda_types.void)


def compile_for_sm_90(source: Any, *options: str, form: str = "cubin", log: Any = None) -> bytes:
    """As CuPy does for a launch, up to where it would hand the code to the driver."""
    codes: list[bytes] = []

    class Module(cupy.cuda.function.Module):
        load = codes.append

    target = {"cubin": "-arch=sm_90", "ptx": "-arch=compute_90"}[form], form
    with (
        mock.patch.object(compiler, "_get_arch_for_options_for_nvrtc", return_value=target),
        mock.patch.object(compiler, "function", SimpleNamespace(Module=Module)),
    ):
        core.compile_with_cache(source.code, source.options + options, arch="90", log_stream=log)
    assert source.func_name.encode() in codes[0]
    return codes[0]


class _Listener(Cpu):
    """Has its work cut as for a GPU, and notes the types of each launch."""

    cache, threads = 0, 256

    def __init__(self) -> None:
        self.forms: dict[Kernel, set[tuple[Any, ...]]] = {}

    def launch(self, kernel: Kernel, *args: Any, **grid: int) -> None:
        self.forms.setdefault(kernel, set()).add(tuple(map(type_of, args)))
        super().launch(kernel, *args)


def measure(kernel: Kernel, types: tuple[Any, ...]) -> list[int]:
    """The figures of `REPORTED` from the assembler, and the counts of `INSTRUCTIONS` in the PTX."""
    source, log = transpile(translate(kernel.function)._func, types), io.StringIO()
    # Code from a cache comes with no log.
    with mock.patch.dict("os.environ", CUPY_CACHE_IN_MEMORY="1"):
        compile_for_sm_90(source, "--ptxas-options=-v", "--no-cache", log=log)
    ptx = compile_for_sm_90(source, form="ptx").decode()
    return [
        *(max(map(int, re.findall(pattern, log.getvalue()))) for pattern in REPORTED),
        *(len(re.findall(rf"^\t(@\S+ )?{each}", ptx, re.MULTILINE)) for each in INSTRUCTIONS),
    ]


def listing() -> Iterator[list[Any]]:
    """A row for each kernel that the checks launch, with the worst figures among its forms."""
    listener = _Listener()
    for check in CHECKS.values():
        check(listener)
    for kernel, forms in listener.forms.items():
        figures = np.max([measure(kernel, types) for types in forms], axis=0)
        yield [kernel.function.__name__, *figures.tolist()]
