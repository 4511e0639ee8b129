"""The GPU path against the CPU's: in emulation, and on a real GPU where there is one."""

import importlib
import os
import pkgutil
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import gpuburst as gb
from benchmarks.gpu import verbs
from gpuburst import kernels
from gpuburst.api.checks import CHECKS
from gpuburst.engine import devices
from gpuburst.engine.devices import Cpu, Gpu
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Kernel
from gpuburst.kernels.grid import lane, sum_lanes, thread


def kernel_names():
    modules = [
        importlib.import_module(f"{kernels.__name__}.{module.name}")
        for module in pkgutil.iter_modules(kernels.__path__)
    ]
    return {name for m in modules for name, value in vars(m).items() if isinstance(value, Kernel)}


@pytest.mark.parametrize("name", CHECKS)
def test_kernels_agree_with_numba_and_numpy(gpu, name):
    with gpu:
        found, expected = CHECKS[name](gpu)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(found, CHECKS[name](Cpu())[0])


def test_doctor_launches_every_kernel_on_every_gpu(emulated):
    emulated.launched.clear()
    assert gb.doctor().is_healthy
    assert emulated.launched == {(name, device) for name in kernel_names() for device in (0, 1)}


def test_doctor_reports_a_gpu_that_computes_nothing(emulated, monkeypatch):
    monkeypatch.setattr(emulated._interface._JitRawKernel, "__call__", lambda *args: None)
    table = gb.doctor().table
    assert (table["result"] == "ok").tolist() == (table["device"] == "cpu").tolist()


@pytest.mark.parametrize("name", [name for name in verbs.VERBS if name not in verbs.STREAMED])
def test_verbs_give_what_the_cpu_does(gpu, name):
    verbs.check(name, "gpu")


@pytest.mark.parametrize("name", verbs.STREAMED)
def test_data_larger_than_the_device_streams_through_it(emulated, name):
    emulated.allocated.clear()
    verbs.check(name, "gpu:0")
    assert emulated.allocated[0] > emulated.MEMORY


def test_threads_share_a_gpu_that_has_room(emulated, monkeypatch):
    def meet(device, item):
        together.wait(60)  # breaks unless three tasks run at once
        return device.get(device.put(np.arange(3)) + item).tolist()

    monkeypatch.setattr(devices, "MOST_GPU_BYTES", emulated.MEMORY // 16)
    together, engine = threading.Barrier(3), Engine("gpu:0", workers=8, quiet=True)
    assert engine.map(meet, [0, 1, 2], "") == [[0, 1, 2], [1, 2, 3], [2, 3, 4]]
    assert len(engine.devices) == 1


def test_a_full_device_is_a_clear_error(emulated):
    with pytest.raises(gb.GpuburstError, match="ran out of memory"), (gpu := Gpu(0)):
        gpu.empty((emulated.MEMORY + 1,), np.uint8)


def test_devices_can_be_chosen(emulated, genome_of):
    genome = genome_of({"a": "ACGT" * 50})

    def used(device):
        return gb.scan(genome, event="A", window=9, device=device).settings["device"]

    assert used("auto") == used("gpu") == "gpu:0 (emulator), gpu:1 (emulator)"
    assert used("gpu:1") == "gpu:1 (emulator)"
    with pytest.raises(gb.GpuburstError, match="not there"):
        used("gpu:2")


@Kernel
def overreach(values):
    values[thread()] = 1


@Kernel
def part_ways(values):
    if lane() == 0:
        values[0] = sum_lanes(values[0])


@pytest.mark.parametrize(("kernel", "fault"), [(overreach, "bounds"), (part_ways, "some lanes")])
def test_the_emulator_catches_a_faulty_kernel(emulated, kernel, fault):
    with pytest.raises(AssertionError, match=fault), (gpu := Gpu(0)):
        gpu.launch(kernel, gpu.put(np.zeros(3)), threads=3)


def command(*arguments, **environment):
    run = [sys.executable, "-m", "benchmarks.gpu", "--tiny", "--minutes", "60", *arguments]
    options = {"cwd": Path(__file__).parents[1], "env": os.environ | environment}
    return subprocess.run(run, capture_output=True, encoding="utf-8", **options)


def test_the_command_times_and_lists_every_kernel(emulated):
    done = command("--device", "emulator")
    assert done.returncode == 0, done.stdout + done.stderr
    parts = dict(re.findall(r"## (\w+)(.*?)(?=\n##)", done.stdout, re.DOTALL))
    for part in "kernels", "compiled":
        assert set(re.findall(r"^\| ([a-z_]+) ", parts[part], re.MULTILINE)) == kernel_names()
    assert re.findall(r"^\| [a-z_]+ \| \d+ \| (\d+) \| (\d+)", parts["compiled"], re.MULTILINE) == [
        ("0", "0")
    ] * len(kernel_names()), "a kernel spills, or keeps an array in local memory"


def test_the_command_goes_on_after_a_failure():
    done = command("machine", "kernels", "--only", "machine|dealing", CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 1
    assert re.findall(r"^- (\w+, \w+): .*needs a GPU", done.stdout, re.MULTILINE) == [
        "machine, machine",
        "kernels, dealing",
    ]


def test_the_command_gives_the_floors_of_the_cpu():
    done = command("--device", "cpu", "--only", "scanning")
    assert re.search(r"\| scan_segments \|.* ms \| (bytes|operations) \| [\d.,]+× \|", done.stdout)
