"""The parts of the command. Each is a list of steps, and a step yields the rows of a table."""

import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import gpuburst as gb
from benchmarks.gpu import calls, cases, clock, sequence_cases, verbs, word_cases
from gpuburst.engine.devices import Cpu, usable_cpus
from gpuburst.kernels.compiler import Device

Step = Callable[[Device, bool], Iterator[Any]]  # of the device, and whether to use tiny inputs

LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "numba", "dask")
COMPILED_COLUMNS = (
    *("Kernel", "Registers", "Spilled bytes", "Local bytes"),
    *("Instructions", "In float64", "64-bit divisions", "Loads and stores"),
)


class Part(NamedTuple):
    steps: dict[str, Step]
    columns: tuple[str, ...] = ()  # none if its steps yield lines of text


def machine(device: Device, is_tiny: bool) -> Iterator[str]:
    names = LIBRARIES + ("cupy",) * (not isinstance(device, Cpu))
    libraries = ", ".join(f"{name} {import_module(name).__version__}" for name in names)
    yield f"Python {platform.python_version()}, {libraries}; {usable_cpus()} CPUs."
    size, operations = clock.limits(device, is_tiny)
    name = "One thread of the CPU" if isinstance(device, Cpu) else device.name
    yield f"{name} moves {size / 1e9:,.0f} GB/s and does {operations / 1e9:,.0f} G operations/s."


def doctor(device: Device, is_tiny: bool) -> Iterator[str]:
    table = gb.doctor().table
    failed = table[table["result"] != "ok"]
    yield from (f"{own}, {check}: {result[:300]}" for own, check, result in failed.values)
    yield f"{len(table) - len(failed)} of {len(table)} checks passed."
    assert failed.empty, "some checks failed"


def verb(name: str, device: Device, is_tiny: bool) -> Iterator[str]:
    verbs.check(name, device.name.split()[0])
    yield f"- {name}: as on the CPU"


def kernels(make: Callable[[bool], cases.Case], device: Device, is_tiny: bool) -> Iterator[Any]:
    return cases.measure(make(is_tiny), device, is_tiny)


def compiled(device: Device, is_tiny: bool) -> Iterator[Any]:
    from benchmarks.gpu.compiled import listing  # needs CuPy

    return listing()


def parts(is_cpu: bool) -> dict[str, Part]:
    jobs = (*word_cases.CASES, *sequence_cases.CASES)
    return {
        "machine": Part({"machine": machine}),
        "doctor": Part({"doctor": doctor}),
        "verbs": Part({name: partial(verb, name) for name in verbs.VERBS}),
        "kernels": Part(
            {job.__name__: partial(kernels, job) for job in jobs},
            cases.CPU_COLUMNS if is_cpu else cases.GPU_COLUMNS,
        ),
        "calls": Part({name: partial(calls.measure, name) for name in calls.CALLS}, calls.COLUMNS),
        "compiled": Part({"compiled": compiled}, COMPILED_COLUMNS),
    }
