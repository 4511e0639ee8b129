"""The devices found, and every kernel checked on each."""

import platform
from dataclasses import dataclass
from importlib import import_module

import numpy as np
import pandas as pd

from gpuburst.api.checks import CHECKS, Check
from gpuburst.engine.devices import Cpu, choose_gpus, find_gpus, usable_cpus
from gpuburst.kernels.compiler import Device

LIBRARIES = ("gpuburst", "numpy", "numba", "dask")


@dataclass(frozen=True, repr=False)
class Diagnosis:
    summary: list[str]
    table: pd.DataFrame  # one row for each device and check

    @property
    def is_healthy(self) -> bool:
        return bool((self.table["result"] == "ok").all())

    def __repr__(self) -> str:
        rows = [f"  {device:6} {check:34} {result}" for device, check, result in self.table.values]
        verdict = "All checks passed." if self.is_healthy else "Some checks FAILED."
        return "\n".join([*self.summary, "", *rows, "", verdict])


def _judge(check: Check, device: Device, on_cpu: list[np.ndarray]) -> str:
    try:
        with device:
            found, expected = check(device)
    except Exception as error:  # a broken driver or compiler is what the doctor is there to report
        return f"FAILED: {type(error).__name__}: {error}"
    if not np.array_equal(found, expected):
        return "FAILED: differs from NumPy"
    on_cpu.append(found)
    return "ok" if np.array_equal(found, on_cpu[0]) else "FAILED: differs from the CPU"


def doctor() -> Diagnosis:
    """Run every kernel on the CPU and on each GPU. All must agree, with NumPy too."""
    gpus = choose_gpus("auto")
    libraries = ", ".join(f"{name} {import_module(name).__version__}" for name in LIBRARIES)
    summary = [
        f"Python {platform.python_version()}, {libraries}",
        f"cpu: {platform.machine()}, {usable_cpus()} threads",
        *([gpu.name for gpu in gpus] or [f"No GPU: {find_gpus()[1]}."]),
    ]
    answers: dict[str, list[np.ndarray]] = {name: [] for name in CHECKS}
    devices: list[Device] = [Cpu(), *gpus]
    rows = [
        (device.name.split()[0], name, _judge(check, device, answers[name]))
        for device in devices
        for name, check in CHECKS.items()
    ]
    return Diagnosis(summary, pd.DataFrame(rows, columns=["device", "check", "result"]))
