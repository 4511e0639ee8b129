"""Runs the steps in a second process, which is replaced after a failure.

A bad access on a GPU spoils all later calls of its process, and a kernel that hangs cannot be
interrupted.
"""

import faulthandler
import functools
import multiprocessing
import re
import sys
import time
import traceback
import warnings
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import gpuburst as gb
from benchmarks.gpu.parts import parts
from gpuburst.engine.devices import Cpu, choose_gpus
from gpuburst.kernels.compiler import Device

LONGEST_STEP = 1 / 3  # of the whole time


@functools.cache
def _device(name: str, has_pool: bool) -> Device:
    warnings.simplefilter("ignore", gb.GpuburstWarning)
    if name == "emulator":
        sys.path.append(str(Path(__file__).parents[2] / "tests"))
        import emulator
        import pytest

        emulator.install(pytest.MonkeyPatch(), gpus=1)
    gpus = choose_gpus(name.replace("emulator", "gpu"))
    if gpus and not has_pool:
        gpus[0].xp.cuda.set_allocator(None)
    return gpus[0] if gpus else Cpu()


def _show(row: object) -> None:
    print(row if isinstance(row, str) else f"| {' | '.join(map(str, row))} |", flush=True)


def _run_step(options: Namespace, part: str, name: str, seconds: float) -> tuple[str, bool]:
    """What went wrong, if anything, and whether this process can go on."""
    faulthandler.enable()
    faulthandler.dump_traceback_later(seconds, exit=True)
    device = None
    try:
        device = _device("cpu" if part == "compiled" else options.device, not options.no_pool)
        for row in parts(options.device == "cpu")[part].steps[name](device, options.tiny):
            _show(row)
        return "", True
    except Exception as error:
        traceback.print_exc(-4)
        return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}", _works(device)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _works(device: Device | None) -> bool:
    """Without a device there is nothing that a new process would mend."""
    try:
        if device:
            with device:
                device.get(device.xp.zeros(1))
    except Exception:
        return False
    return True


def run(options: Namespace) -> int:
    """Returns the exit status."""
    started, allowed, failures = time.monotonic(), 60 * options.minutes, []
    new_process = functools.partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    process = new_process()
    for part in options.parts:
        steps, columns = parts(options.device == "cpu")[part]
        print(f"\n## {part}, from {time.monotonic() - started:.0f} s\n", flush=True)
        for row in [columns, ["---"] * len(columns)] if columns else ():
            _show(row)
        for name in filter(re.compile(options.only).search, steps):
            seconds = min(started + allowed - time.monotonic(), LONGEST_STEP * allowed)
            failure, can_go_on = "there was no time left", True
            try:
                if seconds > 0:
                    step = process.submit(_run_step, options, part, name, seconds)
                    failure, can_go_on = step.result()
            except BrokenProcessPool:
                failure, can_go_on = f"it crashed, or took over {seconds:.0f} s", False
            failures += [f"- {part}, {name}: {failure}"] * bool(failure)
            if not can_go_on:
                process.shutdown()
                process = new_process()
    process.shutdown()
    print(f"\n## Failed steps: {len(failures)}, after {time.monotonic() - started:.0f} s\n")
    print(*failures, sep="\n")
    return int(bool(failures))
