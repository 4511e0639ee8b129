"""The GPU path against the CPU's: in emulation, and on a real GPU where there is one."""

import importlib
import pkgutil

import numpy as np
import pandas as pd
import pytest

import gpuburst as gb
from gpuburst import kernels
from gpuburst.analyses.word_tests import TESTS
from gpuburst.api.checks import CHECKS
from gpuburst.engine.devices import Cpu
from gpuburst.kernels.compiler import Kernel


@pytest.mark.parametrize("name", CHECKS)
def test_kernels_agree_with_numba_and_numpy(gpu, name):
    with gpu:
        found, expected = CHECKS[name](gpu)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(found, CHECKS[name](Cpu())[0])


def test_doctor_launches_every_kernel_on_every_gpu(emulated):
    emulated.launched.clear()
    assert gb.doctor().is_healthy
    modules = [
        importlib.import_module(f"{kernels.__name__}.{module.name}")
        for module in pkgutil.iter_modules(kernels.__path__)
    ]
    names = {n for m in modules for n, value in vars(m).items() if isinstance(value, Kernel)}
    assert emulated.launched == {(name, device) for name in names for device in (0, 1)}


def test_doctor_reports_a_gpu_that_computes_nothing(emulated, monkeypatch):
    monkeypatch.setattr(emulated._interface._JitRawKernel, "__call__", lambda *args: None)
    table = gb.doctor().table
    assert (table["result"] == "ok").tolist() == (table["device"] == "cpu").tolist()


@pytest.mark.parametrize("lengths", [[900] * 24, [300] * 12 + [900] * 12], ids=["alike", "guarded"])
def test_compare_gives_the_same_table(gpu, corpus_of, lengths):
    counts = np.random.default_rng(0).poisson(np.geomspace(0.1, 9, 25)[:, None], (25, 24))
    counts[0, :12] += 9
    corpus = corpus_of(counts, lengths, "a" * 12 + "b" * 12)
    on_gpu, on_cpu = (gb.compare(corpus, by="group", min_count=1, device=d) for d in ("gpu", "cpu"))
    assert on_gpu.settings["device"].startswith("gpu:0")
    assert on_gpu.table["resamples"].max() > 9_999
    pd.testing.assert_frame_equal(on_gpu.table, on_cpu.table)


def test_every_test_and_burstiness_agree(gpu):
    random = np.random.default_rng(0)
    texts = [[f"w{n}" for n in random.zipf(1.6, 60) % 40] for _ in range(8)]
    exact = [name for name in TESTS if name != "iat-weibull"]

    def tables(device):
        options = {"by": list("aaabbbbb"), "resamples": 300, "min_count": 1, "device": device}
        return [
            gb.compare(texts, test=exact, alpha=0.9, **options).table,
            gb.compare(texts, correction="max-t", **options).table,
            gb.compare(
                texts, statistic=lambda a, b, axis: a.max(axis) - b.max(axis), **options
            ).table,
            gb.burstiness(texts, device=device).table,
            gb.compare(texts, test="iat-weibull", **options)
            .table.set_index("word")
            .sort_index()[["p"]],
            gb.burstiness(texts, threshold_length=30, alpha=0.2, device=device).table[
                ["threshold_weibull"]
            ],
        ]

    # Weibull draws use floats, which the devices may round differently.
    for on_gpu, on_cpu, error in zip(
        tables("gpu"), tables("cpu"), [0, 0, 0, 0, 0.01, 1], strict=True
    ):
        pd.testing.assert_frame_equal(on_gpu, on_cpu, rtol=1e-6, atol=error, check_exact=False)


@pytest.mark.parametrize("window", [30, 5000])
def test_scan_gives_the_same_table(gpu, genome_of, window):
    random = np.random.default_rng(0)
    is_strong = random.random(1_500_000) < np.repeat(random.beta(3, 3, 1500), 1000)
    bases = "".join(np.where(is_strong, "G", "A"))
    genome = genome_of({"a": bases[:70_001] + "NN" + bases[70_001:], "b": bases[:9000]})
    on_gpu, on_cpu = (gb.scan(genome, event="G", window=window, device=d) for d in ("gpu", "cpu"))
    assert len(on_cpu.table) > 20
    pd.testing.assert_frame_equal(on_gpu.table, on_cpu.table)


def test_primitives_return_device_arrays(gpu):
    random = np.random.default_rng(0)
    flags, values, in_a = random.integers(0, 2, 200_000), random.random((3, 9)), np.arange(9) < 4
    with gpu:
        counts = gb.window_counts(gpu.put(flags), 70, step=3)
        differences = gb.resample(gpu.put(values), in_a, resamples=2000)
        assert hasattr(counts, "__cuda_array_interface__")
        np.testing.assert_array_equal(gpu.get(counts), gb.window_counts(flags, 70, step=3))
        expected = gb.resample(values, in_a, resamples=2000)
        np.testing.assert_allclose(gpu.get(differences), expected, atol=1e-14)


def test_devices_can_be_chosen(emulated, genome_of):
    genome = genome_of({"a": "ACGT" * 50})

    def used(device):
        return gb.scan(genome, event="A", window=9, device=device).settings["device"]

    assert used("auto") == used("gpu") == "gpu:0 (emulator), gpu:1 (emulator)"
    assert used("gpu:1") == "gpu:1 (emulator)"
    with pytest.raises(gb.GpuburstError, match="not there"):
        used("gpu:2")
